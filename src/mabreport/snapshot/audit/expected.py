"""The files and values that a results folder should hold, as today's code makes them."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from mabreport import stages
from mabreport.analysis.estimate import Estimate
from mabreport.core.errors import TextError
from mabreport.exhibits.drawing import draw
from mabreport.report.page import Page
from mabreport.report.source import Source
from mabreport.sections.catalogue import chapters
from mabreport.sections.sweeps import Sweeps
from mabreport.sections.view import RunView, StudyView
from mabreport.simulation.recording import CURVES, Floats

_DECISIONS = ("wrong_pick", "simple_regret", "significant", "bias", "coverage")
_BY_ARM = ("estimate", "pulls", "bias", "coverage")


class Expected:
    """For a snapshot of this format. `curves_drawn` holds the headings of its figures of curves across agents."""

    has_the_data = True

    def __init__(self, view: StudyView, format: int, curves_drawn: Collection[str]) -> None:
        self.view, self.source, self.runs = view, Source(view), {run.run.id: run for run in view.runs}
        self._format, self._curves_drawn = format, curves_drawn

    @cached_property
    def overviews(self) -> list[dict[str, bytes]]:
        """Each chapter's drawn figures."""
        return [draw(chapter.figures(), pdf=False) for chapter in chapters(self._naming_the_same_agents())]

    @cached_property
    def details(self) -> list[dict[str, bytes]]:
        """The files of each run's own folder."""
        return [stages.plot(self.view.study, run.run, run.reduced) for run in self.view.runs]

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Every table, figure and run's file, by its path in the results folder."""
        scopes = Page(self.view, self.overviews, self.details).scopes
        files = {name: content for scope in scopes for name, content in scope.published_files()}
        return files | dict(self._sweeps_of_mean_reward() if self._format == 1 else ())

    def is_known(self, file: str, row: int, column: int) -> bool:
        """Whether this cell of one of `files` can be relied on."""
        return True

    def estimate(self, run: RunView, quantity: str, step: int) -> Estimate | None:
        """What values.tex means by this key, or None if that is not known."""
        name, arm = quantity.rstrip("0123456789"), re.search(r"\d*$", quantity)
        number, is_last = int(arm[0]) if arm and arm[0] else None, step == run.experiment.steps
        if name in ("regret_q", "regret_median") and is_last:
            quantile = run.final.regret_quantiles.get("50" if number is None else str(number))
            return None if quantile is None else Estimate(quantile, None)
        if (number is not None) != (name in _BY_ARM) or (number or 0) >= len(run.final.pulls):
            return None
        try:
            if name in _DECISIONS:
                return self.source.decision(run, name, number).estimate if is_last else None
            return self.source.curve(run, name, step, number).estimate if name in (*CURVES, *_BY_ARM) else None
        except TextError:
            return None

    def curves(self, file: str, heading: str) -> tuple[Sequence[int], list[Floats]]:
        """The recorded steps, and the curves of the run or arm that a figure's column names."""
        name = heading.removesuffix(" (low)").removesuffix(" (high)")
        folder, end = file.rpartition("/")[0], heading.removeprefix(name).strip(" ()")
        for run in self.view.runs:
            if folder == f"figures/{run.run.id}".rpartition("/")[0] and name.removeprefix("'") == run.label:
                return run.experiment.grid, [run.arrays[f"{curve}_{end}".rstrip("_")] for curve in CURVES]
        owner, named = self.runs.get(folder.removeprefix("agents/")), re.fullmatch(r"arm (\d+)( true mean)?", name)
        if not owner or not named or (arm := int(named[1])) >= len(owner.final.pulls):
            return [], []
        stds = {"low": -3, "": 0, "high": 3}[end]
        curve = owner.arrays["first_mean" if named[2] else "estimate"] + stds * owner.arrays["estimate_std"]
        return owner.experiment.grid, [curve[:, arm], owner.arrays["first_estimate"][:, arm]]

    def _naming_the_same_agents(self) -> StudyView:
        """Figures of many agents name those that the text names, and only named agents' curves have bands.

        Format 1 also chose otherwise which agents to draw at all.
        """
        view, ending = self.view, "" if self._format == 1 else " (low)"
        named = [run.index for run in view.runs if run.label + ending in self._curves_drawn]
        return StudyView(view.study, [run.reduced for run in view.runs], view.comparison, named)

    def _sweeps_of_mean_reward(self) -> Iterator[tuple[str, bytes]]:
        """In format 1, the figures of sweeps show mean reward where they now show regret."""
        reduced = []
        for run in self.view.runs:
            horizons = [replace(horizon, regret=horizon.mean_reward) for horizon in run.reduced.statistics.horizons]
            reduced.append(replace(run.reduced, statistics=replace(run.reduced.statistics, horizons=horizons)))
        section = Sweeps(StudyView(self.view.study, reduced, self.view.comparison).environments[0])
        for figure in filter(None, section.figures()):
            for panel in figure.panels if figure.name in section.by_name else ():
                series = [
                    replace(line, label="mean reward") if line.label == "regret" else line for line in panel.series
                ]
                yield f"figures/{figure.stem(panel)}.csv", replace(panel, series=series).csv()
