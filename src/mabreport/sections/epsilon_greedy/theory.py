"""The theory section: ε-greedy's long-run line, with a word on the least regret that any policy can have."""

from collections.abc import Iterator
from functools import cached_property
from statistics import fmean

import numpy as np

from mabreport.core.experiment import Json
from mabreport.core.notation import decimals, exact, significant, trimmed
from mabreport.exhibits.figure import AGENT_COLOURS, INK, Figure, Panel, Series
from mabreport.exhibits.table import Table, numbers, verdicts
from mabreport.sections import columns
from mabreport.sections.base import Section
from mabreport.sections.epsilon_greedy.line import LINE, LongRunNumbers
from mabreport.sections.view import MOST_LISTED, EnvironmentView, RunView


class Theory(Section[EnvironmentView]):
    name, title = "theory", "Theory"

    @cached_property
    def long_run(self) -> dict[RunView, LongRunNumbers]:
        """Of the runs that play plain ε-greedy on fixed arms."""
        return LINE.taken(self.view.runs)

    @property
    def applies(self) -> bool:
        return bool(self.long_run or self.view.lai_robbins)

    def on_line(self, verdict: str) -> list[RunView]:
        return [run for run in self.long_run if (check := run.check("line")) and check.verdict == verdict]

    @property
    def has_findings(self) -> bool:
        return bool(self.on_line("pass") or self.on_line("fail"))

    @property
    def mentioned(self) -> list[RunView]:
        return self.on_line("fail")[:MOST_LISTED] + self.on_line("pass")[:MOST_LISTED]

    @cached_property
    def _means(self) -> tuple[float, ...]:
        return self.view.experiment.environment.fixed_means or ()

    @property
    def _fall(self) -> float:
        """Of the line, from ε = 0 to ε = 1."""
        best = max(self._means)
        return fmean(best - mean for mean in self._means)

    @property
    def line(self) -> dict[str, str]:
        """The terms of the long-run line, as they are written."""
        places = decimals(None, self._fall or fmean(self._means))
        best, fall = trimmed(max(self._means), places), trimmed(self._fall, places)
        formula = f"{best} − {fall}ε" if self._fall else best
        return {"best": best, "mean": trimmed(fmean(self._means), places), "formula": formula}

    def theory(self) -> Json:
        means = self._means
        line = {"intercept": max(means), "slope": -self._fall, "mean": fmean(means)} if means else None
        return {"line": line, "lai_robbins": self.view.lai_robbins}

    def key_figure(self) -> Figure | None:
        checked = self.on_line("pass") + self.on_line("fail")
        return self._figure() if len(checked) > 1 and len(self.long_run) == len(self.view.runs) else None

    def figures(self) -> Iterator[Figure]:
        if self.long_run:
            yield self._figure()

    def tables(self) -> Iterator[Table]:
        if self.long_run and self._fall:
            yield self._probabilities()
        if self.long_run:
            yield self._against_the_line()

    def _figure(self) -> Figure:
        by_initial: dict[float, list[RunView]] = {}
        for run in self.long_run:
            by_initial.setdefault(run.params["initial"], []).append(run)
        series = [Series("theory", [0.0, 1.0], [max(self._means), fmean(self._means)], INK, "dashed")]
        for number, (initial, runs) in enumerate(list(by_initial.items())[: len(AGENT_COLOURS)]):
            name, colour = f", initial = {exact(initial)}" if len(by_initial) > 1 else "", AGENT_COLOURS[number]
            epsilons, whole = [run.params["epsilon"] for run in runs], [run.final.mean_reward for run in runs]
            low, high = np.array([reward.ci for reward in whole], float).T
            late = [run.final.second_half_reward.mean for run in runs]
            series.append(Series(f"whole run{name}", epsilons, [r.mean for r in whole], colour, "dots", low, high))
            series.append(Series(f"second half{name}", epsilons, late, colour, "rings"))
        return Figure(
            "line",
            "Final mean reward against ε",
            f"The dashed line is the long-run theory, {self.line['formula']}. Dots are the whole run, and rings its "
            "second half. A mark well below the line is an agent that is still pulling a worse arm.",
            [Panel("all", "ε", "mean reward", series)],
        )

    def _probabilities(self) -> Table:
        theories = self.long_run.values()

        def chance(value: float) -> str:
            return significant(value, 4)

        return Table(
            "probabilities",
            "What ε-greedy pulls",
            "Tε/K is what exploration alone gives each arm. The observed pulls are per episode, averaged over the "
            "losing arms. They include the steps at which a losing arm looked best.",
            [
                columns.agents(self.view, list(self.long_run)),
                numbers("P(greedy arm)", (theory.greedy_arm_chance for theory in theories), chance),
                numbers("P(each other arm)", (theory.other_arm_chance for theory in theories), chance),
                numbers("Tε/K", (theory.exploring_pulls for theory in theories), significant),
                numbers("Pulls of a losing arm, observed", (theory.losing_arm_pulls for theory in theories), 1),
            ],
        )

    def _against_the_line(self) -> Table:
        runs, theories = list(self.long_run), self.long_run.values()
        whole, late = [run.final.mean_reward for run in runs], [run.final.second_half_reward for run in runs]
        checks = [run.check("line") for run in runs]
        return Table(
            "line",
            f"Mean reward against the line {self.line['formula']}",
            "The cost of learning is the line less the whole run's mean. The verdict is on the second half, which "
            f"must lie within the tolerance of the line.{columns.interval_note(self.view)}",
            [
                columns.agents(self.view, runs),
                columns.beside("Theory", (theory.line for theory in theories), late),
                columns.estimates("Whole run", whole),
                columns.beside("Cost of learning", (theory.cost_of_learning for theory in theories), whole),
                columns.estimates("Second half", late),
                columns.beside("Tolerance", (check.tolerance if check else None for check in checks), late),
                verdicts("Verdict", (check.verdict if check else None for check in checks)),
            ],
            front=("Agent", "Second half", "Theory"),
        )
