"""What a snapshot's files are held to: the fresh data if the digest is the same, and else its own results.json."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from mabreport.analysis.comparison import CheckMeaning, Comparison
from mabreport.analysis.estimate import Estimate
from mabreport.analysis.reduced import Reduced
from mabreport.core.records import as_json, from_json
from mabreport.evaluation import Evaluation
from mabreport.results.access import Results
from mabreport.results.curves import Columns, write_table
from mabreport.results.model import RunResult, StudyResult
from mabreport.results.summary import SUMMARY
from mabreport.sections.view import RunView, StudyView
from mabreport.simulation.recording import CURVES, PAIRED
from mabreport.snapshot.audit import tables
from mabreport.snapshot.audit.expected import Expected
from mabreport.snapshot.audit.outcomes import Differs, Outcomes, Uncompared
from mabreport.study.model import Study

_ENDINGS = ("", "_std", "_low", "_high")


def from_the_data(fresh: Evaluation, stored: StudyResult) -> StudyView:
    """The fresh numbers under the snapshot's names and checks, which are compared where results.json has them."""
    return StudyView(_renamed(fresh.study, stored), fresh.reduced, _with_checks(fresh.compared, stored))


def names_fit(stored: StudyResult, fresh: StudyResult) -> Outcomes:
    """A release may round a label otherwise, or give an id another suffix. No name may pass to another run."""
    groups: list[tuple[Sequence[Any], Sequence[Any]]] = [(stored.agents, fresh.agents)]
    groups += [(stored.environments, fresh.environments)] if fresh.environments[1:] else []
    for olds, news in groups:
        for key, stem in (("label", tables.shortened), ("id", lambda name: name.partition("--")[0])):
            todays = [getattr(new, key) for new in news]
            for was, now in zip((getattr(old, key) for old in olds), todays, strict=True):
                if was != now and (was in todays or (stem(was) != stem(now) and stem(was) in map(stem, todays))):
                    yield Differs(SUMMARY, f"the {key} {was!r} stands on the numbers of {now!r}")
                elif stem(was) != stem(now):
                    yield Uncompared(f"the {key} {was!r}", "the study gives no such name")


def _renamed(study: Study, stored: StudyResult) -> Study:
    runs = [replace(run, label=old.label, id=old.id) for run, old in zip(study.runs, stored.agents, strict=True)]
    pairs = zip(study.environments, stored.environments, strict=True)
    environments = [replace(named, label=old.label, id=old.id) for named, old in pairs]
    return replace(study, runs=runs, environments=environments if environments[1:] else study.environments)


def _with_checks(comparison: Comparison, stored: StudyResult) -> Comparison:
    meanings = from_json(dict[str, CheckMeaning], stored.method["checks"])
    return replace(comparison, checks=[run.checks for run in stored.agents], meanings=meanings)


class Repeated(Expected):
    """What the files repeat of the snapshot's own results.json and curves.

    Today's data fill the gaps, so that every table can be made. To learn which cells are free of them, the files are
    made a second time with each stored number shifted: the cells that change are the ones that repeat it.
    """

    has_the_data = False

    def __init__(self, fresh: Evaluation, frozen: Results, curves_drawn: Collection[str], shift: bool = False) -> None:
        self._arguments = fresh, frozen, curves_drawn
        stored = from_json(StudyResult, _shifted(as_json(frozen.result))) if shift else frozen.result
        reduced = []
        for index, (run, today) in enumerate(zip(stored.agents, fresh.reduced, strict=True)):
            grid, curves = fresh.study.runs[index].experiment.grid, frozen.curves(index)
            curves = {name: 2 * column + 1 if shift else column for name, column in curves.items()}
            reduced.append(_as_stored(today, run, grid, curves if len(curves["step"]) == len(grid) else {}))
        rankings = [environment.ranking for environment in stored.environments]
        comparison = replace(fresh.compared, rankings=rankings, sweeps=stored.sweeps, published=stored.published)
        view = StudyView(_renamed(fresh.study, stored), reduced, _with_checks(comparison, stored))
        super().__init__(view, stored.format, curves_drawn)

    @cached_property
    def _contrast(self) -> "Repeated":
        return Repeated(*self._arguments, shift=True)

    @cached_property
    def details(self) -> list[dict[str, bytes]]:
        """A run's figures mix stored and fresh data, so only its curves are made."""
        names = [name + end for name in CURVES for end in _ENDINGS]
        return [
            {"curves.csv": write_table({"step": np.array(run.experiment.grid)} | {n: run.arrays[n] for n in names})}
            for run in self.view.runs
        ]

    def is_known(self, file: str, row: int, column: int) -> bool:
        """Whether this cell repeats a stored number."""
        ours, shifted = (tables.read(side.files.get(file, b"").decode()) for side in (self, self._contrast))
        alike = ours.headings == shifted.headings and len(ours.rows) == len(shifted.rows)
        return alike and ours.rows[row][column] != shifted.rows[row][column]

    def estimate(self, run: RunView, quantity: str, step: int) -> Estimate | None:
        other = self._contrast
        ours, shifted = (
            super().estimate(run, quantity, step),
            Expected.estimate(other, other.view.runs[run.index], quantity, step),
        )
        return ours if ours != shifted else None

    def curves(self, file: str, heading: str) -> tuple[Sequence[int], list[Any]]:
        return super().curves(file, heading) if file.startswith("figures/") else ([], [])


def _as_stored(today: Reduced, run: RunResult, grid: list[int], curves: Columns) -> Reduced:
    """Today's statistics and curves, with the snapshot's in their place where it has them."""
    final = replace(run.final, regret_quantiles=run.final.regret_quantiles or today.statistics.final.regret_quantiles)
    horizons = [*run.horizons[:-1], replace(run.horizons[-1], **{name: getattr(final, name) for name in PAIRED})]
    stored = {"final": final, "horizons": horizons, "first_episode": run.first_episode}
    statistics = replace(today.statistics, **stored, decision=run.decision or today.statistics.decision)  # type: ignore[arg-type]
    arrays = dict(today.arrays) | {n + end: curves[n + end].copy() for n in CURVES for end in _ENDINGS if curves}

    def put(name: str, place: Any, value: Estimate) -> None:
        for end, number in zip(_ENDINGS, (value.mean, value.std, *value.ci), strict=True):
            arrays[name + end][place] = np.nan if number is None else number

    for name, values in {"estimate": final.estimates, "pulls": final.pulls}.items():
        arrays |= {name + end: arrays[name + end].copy() for end in _ENDINGS}
        for arm, value in enumerate(values):
            put(name, (-1, arm), value)
    for horizon in horizons if curves else ():
        for name in PAIRED:
            put(name, grid.index(horizon.step), getattr(horizon, name))
    return replace(today, statistics=statistics, arrays=arrays)


def _shifted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shifted(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_shifted, value))
    return 2 * value + 1 if isinstance(value, float) else value
