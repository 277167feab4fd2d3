"""Results as Python programs see them, whether they were just simulated or read from files."""

import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np

from mabreport.core.errors import ResultsError
from mabreport.core.experiment import Json
from mabreport.core.notation import listed
from mabreport.results.curves import TABLES, Columns, read_table
from mabreport.results.model import FORMAT, StudyResult
from mabreport.results.summary import SUMMARY, failures, migrated, read_summary, write_summary

_SUMMARISED = ("regret", "mean_reward", "best_share")


class Results:
    """The numbers of a study.

    An agent goes by its label, its id or its place (from 0). In a study with several environments, `environment` is
    the label or id of one. Without it, a place counts runs, and a name must fit one run alone.
    """

    def __init__(self, result: StudyResult, table: Callable[[int, str], Columns]) -> None:
        self.result, self._table = result, table

    def __repr__(self) -> str:
        return f"<Results of {self.result.study['title']!r}>"

    @cached_property
    def summary(self) -> Json:
        """The content of results.json."""
        return write_summary(self.result)

    @property
    def holds(self) -> bool:
        """Whether no check and no claim has failed."""
        return not failures(self.result)

    def curves(self, agent: int | str, environment: str | None = None) -> Columns:
        """By recorded `step`: mean_reward, regret, best_share, step_reward, step_best; each with _std, _low, _high."""
        return self._table(self.run_index(agent, environment), "curves")

    def arms(self, agent: int | str, environment: str | None = None) -> Columns:
        """By `step` and `arm`: estimate, estimate_std, pulls and pulls_std."""
        run = self.run_index(agent, environment)
        arms = len(self.result.agents[run].final.pulls)
        grids = {name: column.reshape(-1, arms) for name, column in self._table(run, "arms").items()}
        return grids | {"step": grids["step"][:, 0], "arm": grids["arm"][0]}

    def episodes(self, agent: int | str, environment: str | None = None) -> Columns:
        """By `episode`, for the first 10,000: the final mean_reward, regret and best_share."""
        return self._table(self.run_index(agent, environment), "episodes")

    def table(self, name: str = "summary", environment: str | None = None) -> Columns:
        """A long table of all runs, which `pandas.DataFrame` takes as it is.

        `name` is summary, curves, arms or episodes. The columns `environment` and `agent` hold each row's labels.
        """
        if name not in ("summary", *TABLES):
            raise ResultsError(f"There is no table {name!r}. Use {listed(['summary', *TABLES], last='or')}.")
        parts = []
        for index in self._runs_in(environment):
            run, columns = (
                self.result.agents[index],
                self._finals(index) if name == "summary" else self._table(index, name),
            )
            rows = len(next(iter(columns.values())))
            labels = {"environment": self.result.environments[run.environment].label, "agent": run.label}
            parts.append({key: np.full(rows, label, object) for key, label in labels.items()} | columns)
        return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}

    def environment_index(self, environment: str) -> int:
        """The place of the environment with this label or id."""
        environments = self.result.environments
        for names in ([entry.label for entry in environments], [entry.id for entry in environments]):
            if environment in names:
                return names.index(environment)
        raise ResultsError(f"There is no environment {environment!r}. Use {self.environment_choices()}.")

    def environment_choices(self) -> str:
        return listed([repr(entry.label) for entry in self.result.environments], most=30, last="or")

    def _finals(self, index: int) -> Columns:
        final, row = self.result.agents[index].final, dict[str, float | None]()
        for name in _SUMMARISED:
            value = getattr(final, name)
            row |= {name: value.mean, f"{name}_std": value.std, f"{name}_low": value.ci[0], f"{name}_high": value.ci[1]}
        row |= {f"regret_q{level}": value for level, value in final.regret_quantiles.items()}
        return {name: np.array([value], float) for name, value in row.items()}

    def _runs_in(self, environment: str | None) -> list[int]:
        wanted = None if environment is None else self.environment_index(environment)
        return [index for index, run in enumerate(self.result.agents) if wanted in (None, run.environment)]

    def run_index(self, agent: int | str, environment: str | None = None) -> int:
        """The place of this agent's run in `summary["agents"]`."""
        runs = {index: self.result.agents[index] for index in self._runs_in(environment)}
        if not isinstance(agent, str) and -len(runs) <= agent < len(runs):
            return list(runs)[agent]
        by_label = [index for index, run in runs.items() if run.label == agent]
        found = by_label or [index for index, run in runs.items() if agent in (run.id, run.id.rpartition("/")[2])]
        if not found:
            labels = list(dict.fromkeys(run.label for run in runs.values()))
            raise ResultsError(f"There is no agent {agent!r}. The labels are {labels}.")
        if found[1:]:
            raise ResultsError(f"{agent!r} plays several environments. Add environment={self.environment_choices()}.")
        return found[0]


def too_new(path: Path, kind: str, found: int, known: int) -> ResultsError:
    return ResultsError(
        f"{path} has {kind} format {found}, newer than the {known} that this mabreport reads. Upgrade mabreport."
    )


def read_results(path: Path, read: Callable[[str], bytes]) -> Results:
    """Open the results at `path`, in any released format. `read` gives a file by its name in the results folder."""
    try:
        summary = json.loads(read(SUMMARY))
        if summary["format"] > FORMAT:
            raise too_new(path, "results", summary["format"], FORMAT)
        result = read_summary(summary := migrated(summary))
    except OSError as error:
        problem = f"{SUMMARY}: {error.strerror}"
        raise ResultsError(f"{path} is neither a results folder nor a snapshot: {problem}.") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ResultsError(f"{path}: {SUMMARY} is damaged ({' '.join(str(error).split())[:200]}).") from error

    def table(run: int, name: str) -> Columns:
        file = f"agents/{result.agents[run].id}/{name}.csv"
        try:
            return read_table(read(file))
        except (OSError, ValueError) as error:
            raise ResultsError(f"{path}: {file} cannot be read ({error}).") from error

    results = Results(result, table)
    results.summary = summary
    return results
