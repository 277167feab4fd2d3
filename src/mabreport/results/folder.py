"""The content of a results folder: the summary that is results.json, and each agent's tables."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mabreport.analysis.reduced import Reduced
from mabreport.core.errors import ResultsError
from mabreport.core.experiment import Experiment, Json
from mabreport.core.spreadsheet import to_csv
from mabreport.core.versions import versions
from mabreport.simulation.recording import CURVES, PAIRED
from mabreport.study.model import Study

FORMAT = 1
REPORT, SUMMARY = "report.html", "results.json"
Columns = dict[str, NDArray[Any]]
ARMS_AT_EVERY_STEP = 20
"""With more arms, tables by arm hold the horizons only."""


@dataclass(frozen=True)
class Results:
    """An agent is named by its place in the study (from 0), its label or its id."""

    summary: Json = field(repr=False)
    """The content of results.json."""
    _table: Callable[[int, str], Columns] = field(repr=False)

    def curves(self, agent: int | str) -> Columns:
        """By recorded `step`: mean_reward, regret, best_share, step_reward, step_best; each with _std, _low, _high."""
        return self._table(self._index(agent), "curves")

    def arms(self, agent: int | str) -> Columns:
        """By `step` and `arm`: estimate, estimate_std, pulls and pulls_std."""
        columns, arms = self._table(self._index(agent), "arms"), self.summary["study"]["environment"]["arms"]
        grids = {name: column.reshape(-1, arms) for name, column in columns.items()}
        return grids | {"step": grids["step"][:, 0], "arm": grids["arm"][0]}

    def episodes(self, agent: int | str) -> Columns:
        """By `episode`, for the first 10,000: the final mean_reward, regret and best_share."""
        return self._table(self._index(agent), "episodes")

    @property
    def holds(self) -> bool:
        """Whether no check and no claim has failed."""
        return not failures(self.summary)

    def _index(self, agent: int | str) -> int:
        agents = self.summary["agents"]
        for key in ("label", "id"):
            if agent in (names := [entry[key] for entry in agents]):
                return names.index(agent)
        if isinstance(agent, str) or not -len(agents) <= agent < len(agents):
            raise ResultsError(f"There is no agent {agent!r}. The labels are {[entry['label'] for entry in agents]}.")
        return agent % len(agents)


def failures(summary: Json) -> list[str]:
    """One line for each failed check and each claim that does not hold."""
    checks = [
        f"{agent['label']}: check {check['name']} is {check['reason']}: observed {check['observed']:.6g}, "
        f"expected {check['expected']:.6g} ± {check['tolerance']:.2g}"
        for agent in summary["agents"]
        for check in agent["checks"]
        if check["verdict"] == "fail"
    ]
    return checks + [f"claim not supported: {claim['sentence']}" for claim in summary["claims"] if not claim["holds"]]


def verdicts(summary: Json) -> str:
    """The counts of checks and claims, in a line."""
    checks = Counter(check["verdict"] for agent in summary["agents"] for check in agent["checks"])
    line = f"Checks: {checks['pass']} pass, {checks['fail']} fail, {checks['not_applicable']} do not apply."
    claims = [claim["holds"] for claim in summary["claims"]]
    return line + (f" Claims: {sum(claims)} of {len(claims)} supported." if claims else "")


def summarise(study: Study, reduced: Sequence[Reduced], comparison: Json) -> Json:
    """results.json, with the claims still to be filled in."""
    agents: list[Json] = [
        {"policy": run.agent.policy, "params": run.agent.params, "label": run.label, "id": run.id}
        | statistics.summary
        | {"checks": checks}
        for run, statistics, checks in zip(study.runs, reduced, comparison["checks"], strict=True)
    ]
    return {
        "format": FORMAT,
        "study": study.settings,
        "files": {name: hashlib.sha256(content).hexdigest() for name, content in sorted(study.files.items())},
        "digest": hashlib.sha256("".join(agent["digest"] for agent in agents).encode()).hexdigest(),
        "versions": versions(),
        "agents": agents,
        **{key: value for key, value in comparison.items() if key != "checks"},
        "claims": [],
    }


def agent_tables(experiment: Experiment, reduced: Reduced) -> dict[str, Columns]:
    """The CSV files of an agent's folder, by name and column."""
    arrays, grid, arms = reduced.arrays, np.array(experiment.grid), experiment.environment.arms
    rows = np.isin(grid, experiment.horizons) | (arms <= ARMS_AT_EVERY_STEP)
    by_arm = {"step": grid[rows].repeat(arms), "arm": np.tile(np.arange(arms), rows.sum())}
    by_arm |= {name: arrays[name][rows].ravel() for name in ("estimate", "estimate_std", "pulls", "pulls_std")}
    curves = {name + end: arrays[name + end] for name in CURVES for end in ("", "_std", "_low", "_high")}
    if experiment.float16_demo:
        for name, stds in zip(("naive_std", "float64_std", "true_std"), arrays["float16_stds"], strict=True):
            curves[f"demo_mean_reward_{name}"], by_arm[f"demo_estimate_{name}"] = stds[0], stds[1:].T[rows].ravel()
    finals = arrays["kept"][:, -1]
    episodes = {"episode": np.arange(1, len(finals) + 1)} | dict(zip(PAIRED, finals.T.copy(), strict=True))
    return {"curves": {"step": grid} | curves, "arms": by_arm, "episodes": episodes}


def agent_files(experiment: Experiment, reduced: Reduced) -> dict[str, bytes]:
    tables = agent_tables(experiment, reduced).items()
    return {
        f"{name}.csv": to_csv({key: column.tolist() for key, column in columns.items()}) for name, columns in tables
    }
