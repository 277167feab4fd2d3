"""Regret: its curves, the ranking, its values at the horizons, and its spread across episodes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from mabreport.analysis.gaps import Reading
from mabreport.analysis.reduced import QUANTILES
from mabreport.core.notation import half_width, significant
from mabreport.exhibits.figure import INK, Figure, Panel, Series
from mabreport.exhibits.table import Table, numbers, words
from mabreport.sections import columns, lines
from mabreport.sections.base import Section
from mabreport.sections.findings import CEILING_NOTE, ceilings
from mabreport.sections.lead import Lead
from mabreport.sections.view import EnvironmentView, RunView
from mabreport.simulation.recording import REGRET

DEFINITION = "Regret is the sum over steps of the best arm's mean less the chosen arm's. Lower is better."
AXES = "Each panel has the same curves. On the second, with log steps, logarithmic regret is a straight line."
SKEWED = 10
"""A worst episode that costs so many times the median, or the mean where the median is 0, is a finding."""


class Regret(Section[EnvironmentView]):
    name, title = "regret", "Regret"

    @property
    def lead(self) -> Lead:
        return Lead(self.view)

    def worst(self, run: RunView) -> float:
        """The largest final regret among the episodes that are kept one by one."""
        return float(run.arrays["kept"][:, -1, REGRET].max())

    @property
    def mentioned(self) -> list[RunView]:
        """The best run whose mean hides rare episodes that cost far more than the usual one."""
        usual = {run: run.final.regret_quantiles["50"] or run.final.regret.mean for run in self.view.ranked}
        skewed = (run for run, regret in usual.items() if self.worst(run) > SKEWED * regret > 0)
        return list(islice(skewed, 1))

    @property
    def has_findings(self) -> bool:
        return bool(self.mentioned)

    def key_figure(self) -> Figure:
        marks = lines.change_marks(self.view.experiment)
        panel = Panel("all", "step", "regret", lines.curves(self.view, "regret"), marks=marks)
        return Figure("regret", "Regret", DEFINITION + lines.caption_end(self.view), [panel])

    def figures(self) -> Iterator[Figure | None]:
        yield self._curves()
        yield self._boxes()

    def tables(self) -> Iterator[Table | None]:
        yield self._ranking()
        yield self._at_horizons()
        yield self._quantiles()

    def _curves(self) -> Figure:
        view, steps, note = self.view, self.view.experiment.grid, ""
        banded, bare = lines.curves(view, "regret"), lines.curves(view, "regret", band=False)
        if constant := view.lai_robbins:
            label = f"Lai–Robbins: {significant(constant, 4)} ln t"
            bound = Series(label, steps, constant * np.log(steps), INK, "dashed")
            banded, bare = [*banded, replace(bound, sets_range=False)], [*bare, bound]
            note = " The Lai–Robbins curve binds only as t grows without end, so an agent can lie below it."
        marks = lines.change_marks(view.experiment)
        return Figure(
            "regret",
            "Regret",
            f"{DEFINITION} {AXES}{lines.caption_end(view)}{note}",
            [
                Panel("linear", "step", "regret", banded, marks=marks),
                Panel("log_step", "step", "regret", banded, log_x=True, marks=marks),
                Panel("log", "step", "regret", bare, log_x=True, log_y=True, marks=marks),
            ],
            shared_legend=True,
        )

    def _boxes(self) -> Figure | None:
        if self.lead.episodes == 1:
            return None
        drawn = lines.drawn(self.view)
        runs, boxes = [run for run in self.view.ranked if run in drawn], []
        for place, run in enumerate(runs):
            low, first, median, third, high = ([run.final.regret_quantiles[str(level)]] for level in QUANTILES)
            box = Series(run.label, [place], median, style="boxes", low=low, high=high, quartiles=(first, third))
            boxes.append(
                lines.styled(self.view, run, replace(box, legend=False, margins=[half_width(run.final.regret.ci)]))
            )
        return Figure(
            "regret_distribution",
            "The spread of final regret",
            f"Over {self.lead.sample}. Each box holds the middle half of them, with a line at "
            "the median. The whiskers reach the 5% and 95% quantiles.",
            [Panel("all", "agent", "regret", boxes, x_names=[run.label for run in runs])],
        )

    def _reading(self, run: RunView) -> str:
        gap = run.standing.behind_leader
        if run.standing.rank == 1:
            return "lowest regret" if self.lead.proven else "lowest regret in this sample"
        ahead = f", though it did better {self.lead.tally(gap, -1)}" if run in self.lead.usually_ahead else ""
        if run.standing.reading == Reading.ON_AVERAGE:
            return f"behind on average{ahead}"
        needed = f"; about {gap.episodes_needed:,} episodes would settle the average" if gap.episodes_needed else ""
        if run.standing.reading == Reading.IN_MOST_EPISODES:
            return f"the leader did better {self.lead.tally(gap)}{needed}"
        return f"not separated{ahead and ' on average'}{ahead}{needed}"

    def _ranking(self) -> Table | None:
        runs, contenders = self.view.ranked, self.lead.contenders
        if len(runs) == 1:
            return None
        return Table(
            "ranking",
            "Agents ranked by regret",
            "The gap to the leader is taken episode by episode, and its intervals are corrected for all pairs of "
            f"agents. {CEILING_NOTE} So does “behind on average”.{columns.interval_note(self.view)}",
            [
                numbers("Rank", (run.standing.rank for run in runs), 0),
                columns.agents(self.view, runs),
                columns.estimates("Regret", (run.final.regret for run in runs), map(runs.index, contenders)),
                columns.estimates("Gap to the leader", [None, *(r.standing.behind_leader.estimate for r in runs[1:])]),
                words("Reading", map(self._reading, runs)),
                ceilings(runs),
            ],
            front=("Agent", "Regret", "Regret, upper bound", "Rank"),
        )

    def _at_horizons(self) -> Table:
        steps, runs = self.view.experiment.horizons, self.view.runs
        regrets = [columns.estimates(f"Step {step:,}", (run.at(step).regret for run in runs)) for step in steps]
        note = columns.interval_note(self.view).strip()
        latest_first = ("Agent", *(column.heading for column in reversed(regrets)))
        return Table("horizons", "Regret up to each horizon", note, [columns.agents(self.view), *regrets], latest_first)

    def _quantiles(self) -> Table:
        runs = self.view.ranked
        regrets = [run.final.regret for run in runs]
        quantiles = [
            columns.beside(
                "Median" if level == 50 else f"{level}%", (r.final.regret_quantiles[str(level)] for r in runs), regrets
            )
            for level in QUANTILES
        ]
        worst = columns.beside("Worst", map(self.worst, runs), regrets)
        return Table(
            "regret_quantiles",
            "Quantiles of final regret",
            f"Over {self.lead.sample}. A mean far above the median comes from a minority of bad episodes.",
            [columns.agents(self.view, runs), *quantiles, worst, columns.means("Mean", regrets)],
            front=("Agent", "Median", "Mean"),
        )
