"""Simulates a snapshot's study again, and compares."""

import math
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from mabreport.analysis.movement import moves
from mabreport.core.errors import MabreportError, ResultsError
from mabreport.core.experiment import Json
from mabreport.evaluation import evaluate_study
from mabreport.results.access import Results
from mabreport.simulation.shards import SHARD_EFFORT, effort
from mabreport.snapshot import bag
from mabreport.snapshot.archive import Archive
from mabreport.snapshot.differences import MOST_LISTED, changes, number_changes
from mabreport.snapshot.opening import results_in
from mabreport.study.load import load_study
from mabreport.study.model import Study

ROUNDING = 1e-9
"""Intervals come from SciPy, whose last digits may change between releases."""


def reproduce(snapshot: Archive, trust_policies: bool) -> tuple[bool, list[str]]:
    """Whether a verified snapshot's numbers came out again, and the lines that say how."""
    frozen, study = results_in(snapshot), _study_in(snapshot)
    if policies := sorted(
        {agent.policy for agent in study.agents if agent.source is not None} if not trust_policies else ()
    ):
        raise MabreportError(
            f"This snapshot has Python code of its author's: {', '.join(bag.STUDY + name for name in policies)}.\n"
            "  Read it, and if you trust it, run this again with --trust-policies."
        )
    fresh = _evaluated(study)
    before, after = frozen.summary, fresh.summary
    if [agent["params"] for agent in before["agents"]] != [agent["params"] for agent in after["agents"]]:
        return False, ["DIFFERENT: the snapshot's results are of other agents than its study has."]
    if before["digest"] == after["digest"]:
        if altered := list(_altered(frozen, fresh)):
            return False, [*altered[:MOST_LISTED], "DIFFERENT: the snapshot's numbers are not those of its own digest."]
        return True, [f"IDENTICAL: the same digest, {after['digest']}, and the same numbers."]
    cause = f"Likely cause: {_cause(before, after)}."
    if any(move.beyond_error for move in moves(before, after)):
        return False, [
            *number_changes(before, after),
            cause,
            "DIFFERENT: some numbers moved by more than sampling error.",
        ]
    return True, [
        *number_changes(before, after),
        cause,
        "WITHIN SAMPLING ERROR: another digest, but the numbers agree.",
    ]


def _study_in(snapshot: Archive) -> Study:
    """Its text and templates are never run, and nothing outside the snapshot is read."""
    with tempfile.TemporaryDirectory() as scratch:
        for name in filter(lambda name: name.startswith(bag.STUDY), snapshot.openers):
            (path := Path(scratch, name.removeprefix(bag.STUDY))).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(snapshot.read(name))
        study = load_study(Path(scratch, "study.yaml"), {"text": None, "templates": None})
    if not all(snapshot.has(bag.STUDY + name) for name in study.files):
        raise ResultsError(f"{snapshot.path}: its study names a policy file that the snapshot does not hold.")
    return study


def _evaluated(study: Study) -> Results:
    experiment = study.experiment
    print(f"Simulating {len(study.agents) * experiment.episodes * experiment.steps:,} agent-steps.", file=sys.stderr)
    if sum(effort(experiment, agent) for agent in study.agents) < SHARD_EFFORT:
        return evaluate_study(study)
    with ProcessPoolExecutor() as pool:
        return evaluate_study(study, pool.map)


def _rounded_alike(before: Any, after: Any) -> Any:
    """`after`, with `before`'s value wherever only rounding parts them."""
    if isinstance(before, dict) and isinstance(after, dict):
        return {key: _rounded_alike(value, after.get(key)) for key, value in before.items()}
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        return list(map(_rounded_alike, before, after))
    floats = isinstance(before, float) and isinstance(after, float)
    return before if floats and math.isclose(before, after, rel_tol=ROUNDING, abs_tol=1e-12) else after


def _altered(frozen: Results, fresh: Results) -> Iterator[str]:
    """The naive float16 figures are left out, since they depend on NumPy's release."""

    def numbers(summary: Json) -> Json:
        agents = [{key: agent[key] for key in ("final", "horizons", "first_episode")} for agent in summary["agents"]]
        return {"agents": agents, "ranking": summary["ranking"]}

    yield from changes(numbers(frozen.summary), _rounded_alike(numbers(frozen.summary), numbers(fresh.summary)))
    for index, agent in enumerate(frozen.summary["agents"]):
        for table in ("curves", "arms", "episodes"):
            before, after = (getattr(results, table)(index) for results in (frozen, fresh))
            for name in (name for name in before if name in after and not name.startswith("demo_")):
                alike = before[name].shape == after[name].shape
                if not alike or not np.allclose(before[name], after[name], ROUNDING, 1e-12, equal_nan=True):
                    yield f"agents/{agent['id']}/{table}.csv: the column {name} differs"


def _cause(before: Json, after: Json) -> str:
    moved = [name for name in ("engine", "numba", "numpy") if before["versions"].get(name) != after["versions"][name]]
    versions = ", ".join(
        f"{name} version ({before['versions'].get(name)} → {after['versions'][name]})" for name in moved
    )
    return (
        f"another {versions}"
        if moved
        else "a policy that computes otherwise on this machine, or results that this study did not make"
    )
