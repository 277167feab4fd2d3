"""The decision: what someone would conclude from one episode's pulls, and how often they would be wrong."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from mabreport.analysis import reduced
from mabreport.analysis.estimate import Estimate, Rate
from mabreport.core.notation import setting
from mabreport.exhibits.figure import Figure, Panel, Series
from mabreport.exhibits.table import Column, Table, numbers, words
from mabreport.sections import columns, lines
from mabreport.sections.base import Section
from mabreport.sections.view import MOST_LISTED, EnvironmentView, RunView, View

LEVEL = 0.05
"""Of the usual test."""
RISK = 1e-3
"""That a report speaks of bias, or of too many false alarms, where there is none."""
FEWEST_EPISODES = 30
"""With fewer, no bias is reported."""
MOST_DESCRIBED = 4
MOST_ENVIRONMENTS = 2
"""The findings describe no more runs of an environment, and no more environments."""
MOST_ARM_ROWS = 2_000


def _of(run: RunView) -> reduced.Decision:
    return run.reduced.statistics.decision


def is_about_a_decision(view: EnvironmentView) -> bool:
    environment = view.experiment.environment
    return environment.arms > 1 and bool(environment.tallies or environment.late_rewards)


def has_equal_arms(view: EnvironmentView) -> bool:
    return len(set(view.experiment.environment.fixed_means or ())) == 1


@dataclass(frozen=True)
class Bias:
    run: RunView
    arm: str
    true_mean: float | None
    bias: Estimate
    coverage: Rate


def _clear_biases(view: EnvironmentView, run: RunView, bar: float) -> Iterator[Bias]:
    """Those of more than `bar` standard errors. A sample's spread may be too small, so theory's sets a floor."""
    means, pulled_in = view.experiment.environment.fixed_means, run.arrays["pulled_in"]
    variances = view.rewards.variance(np.array(means or run.arrays["first_mean"][-1]))
    for arm, (bias, coverage) in enumerate(zip(_of(run).bias or (), _of(run).coverage or (), strict=True)):
        if bias and bias.std and variances[arm] and pulled_in[arm] >= FEWEST_EPISODES:
            std = max(bias.std, math.sqrt(variances[arm] / max(run.final.pulls[arm].mean, 1)))
            if abs(bias.mean) > bar * std / math.sqrt(pulled_in[arm] - 1):
                yield Bias(run, view.named.arm_name(arm), means[arm] if means else None, bias, coverage)


def _dot(view: EnvironmentView, run: RunView, x: float, rate: Rate) -> Series:
    share, low, high = ([100 * (value or 0)] for value in (rate.mean, *rate.ci))
    return lines.styled(view, run, Series(run.label, [x], share, style="dots", low=low, high=high))


def _from_zero(highest: float) -> tuple[float, float]:
    """An axis that started at the lowest dot would make any difference look large."""
    top = 1.1 * highest or 1.0
    return -top / 50, top


class Decision(Section[View]):
    name, title = "decision", "The decision"
    level = LEVEL
    of = staticmethod(_of)

    @property
    def applies(self) -> bool:
        if self.view.several:
            return self.urgent or self.has_findings
        return self.view.environments[0].experiment.environment.arms > 1

    @property
    def urgent(self) -> bool:
        return any(map(is_about_a_decision, self.view.environments))

    @property
    def has_findings(self) -> bool:
        return bool(self.trade_offs or self.false_alarms or (self.urgent and self.worst_bias))

    @property
    def mentioned(self) -> list[RunView]:
        described = [run for _, runs in self.trade_offs for run in runs]
        return (
            [*described, *self.biased[:MOST_LISTED], *self.false_alarms[:MOST_DESCRIBED]] if self.has_findings else []
        )

    @property
    def control(self) -> str:
        """The first arm's name."""
        names = {view.named.arm_name(0) for view in self.view.environments}
        return names.pop() if len(names) == 1 else "each environment's first arm"

    @property
    def means_move(self) -> bool:
        return any(view.experiment.environment.means_move for view in self.view.environments)

    @property
    def has_tests(self) -> bool:
        return any(_of(run).significant for run in self.view.runs)

    @cached_property
    def _with_a_choice(self) -> list[EnvironmentView]:
        return [view for view in self.view.environments if not has_equal_arms(view)]

    @property
    def trade_offs(self) -> list[tuple[EnvironmentView, list[RunView]]]:
        """The runs that the findings describe: all of a few, or else the leader and the one that errs least."""

        def described(view: EnvironmentView) -> list[RunView]:
            surest = min(view.ranked, key=lambda run: _of(run).wrong_pick.mean)
            return view.runs if len(view.runs) <= MOST_DESCRIBED else list(dict.fromkeys([view.ranked[0], surest]))

        return [(view, described(view)) for view in self._decided[:MOST_ENVIRONMENTS]]

    @cached_property
    def _decided(self) -> list[EnvironmentView]:
        return list(filter(is_about_a_decision, self._with_a_choice))

    @property
    def has_more_trade_offs(self) -> bool:
        """Whether the table has runs that the findings pass over."""
        return sum(len(runs) for _, runs in self.trade_offs) < sum(len(view.runs) for view in self._decided)

    @cached_property
    def _biases(self) -> list[Bias]:
        """Those that are beyond chance."""
        count = sum(run.experiment.environment.arms for run in self.view.runs)
        bar = NormalDist().inv_cdf(1 - RISK / count / 2)
        return [bias for view in self.view.environments for run in view.runs for bias in _clear_biases(view, run, bar)]

    @property
    def biased(self) -> list[RunView]:
        return list(dict.fromkeys(bias.run for bias in self._biases))

    @property
    def worst_bias(self) -> Bias | None:
        return max(self._biases, key=lambda found: abs(found.bias.mean), default=None)

    @cached_property
    def false_alarms(self) -> list[RunView]:
        """The runs on equal arms whose test is significant more often than its level, by Chernoff's bound."""
        runs = [run for view in self.view.environments if has_equal_arms(view) for run in view.runs]

        def rate(run: RunView) -> float:
            return significant.mean if (significant := _of(run).significant) else 0.0

        def beyond_chance(run: RunView) -> bool:
            share = min(rate(run), 1 - 1e-12)
            divergence = share * math.log(share / LEVEL) + (1 - share) * math.log((1 - share) / (1 - LEVEL))
            return run.experiment.episodes * divergence > math.log(len(runs) / RISK)

        return sorted((run for run in runs if rate(run) > LEVEL and beyond_chance(run)), key=rate, reverse=True)

    def key_figure(self) -> Figure | None:
        return self._figure([self.trade_offs[0][0]]) if self.trade_offs else self._false_alarm_figure()

    def figures(self) -> Iterator[Figure | None]:
        yield self._figure(self._with_a_choice) if self._with_a_choice else self._false_alarm_figure()

    def tables(self) -> Iterator[Table]:
        yield self._by_agent()
        if self.has_tests:
            yield self._by_arm()

    def _figure(self, views: Sequence[EnvironmentView]) -> Figure:
        panels = []
        for view in views[: lines.MOST_DRAWN]:
            dots = [_dot(view, run, run.final.regret.mean, _of(run).wrong_pick) for run in lines.drawn(view)]
            title, small = view.label if self.view.several else "", len(views) > 2
            y_label = "wrong picks, %" if small else "wrong picks, % of episodes"
            across, up = _from_zero(max(dot.x[0] for dot in dots)), _from_zero(max(dot.high[0] for dot in dots))
            panels.append(Panel(view.named.id, "regret", y_label, dots, title, x_range=across, y_range=up, small=small))
        return Figure(
            "decision",
            "Regret against wrong picks",
            "Each dot is an agent. Further left loses less while the test runs, and lower is more often right about "
            "the best arm at its end. Bars are 95% intervals.",
            panels,
            shared_legend=len(panels) > 1,
        )

    def _false_alarm_figure(self) -> Figure | None:
        """For one environment of equal arms, where there is no regret and no wrong pick to draw."""
        view = self.view.environments[0]
        rates = {run: rate for run in lines.drawn(view) if (rate := _of(run).significant)}
        if self.view.several or self._with_a_choice or not rates:
            return None
        dots = [replace(_dot(view, run, row, rate), legend=False) for row, (run, rate) in enumerate(rates.items())]
        span, labels = _from_zero(max(100 * LEVEL, *(dot.high[0] for dot in dots))), [run.label for run in rates]
        return Figure(
            "decision",
            "False alarms",
            f"The arms are equal, so the usual test should be significant in at most {LEVEL:.0%} of episodes. "
            "Bars are 95% intervals.",
            [Panel("all", "agent", "false alarms, % of episodes", dots, x_names=labels, y_range=span)],
        )

    def _by_agent(self) -> Table:
        runs, decisions = self.view.runs, list(map(_of, self.view.runs))
        tests = [columns.estimates("Test is significant", (d.significant for d in decisions))] if self.has_tests else []
        equal = {run for view in self.view.environments if has_equal_arms(view) for run in view.runs}

        def unless_equal(column: Column) -> Column:
            return replace(column, cells=["" if run in equal else c for run, c in zip(runs, column.cells, strict=True)])

        note = " On equal arms no pick is wrong and nothing is lost, so those cells are empty." if equal else ""
        return Table(
            "decision",
            "The decision, by agent",
            "Percentages are of episodes, with an exact 95% interval in brackets."
            f"{columns.interval_note(self.view)}{note}",
            [
                columns.agents(self.view),
                unless_equal(columns.estimates("Wrong pick", (decision.wrong_pick for decision in decisions))),
                unless_equal(columns.estimates("Simple regret", (decision.simple_regret for decision in decisions))),
                *tests,
                unless_equal(columns.estimates("Regret", (run.final.regret for run in runs))),
            ],
        )

    def _by_arm(self) -> Table:
        rows = [
            (run, arm, bias, coverage)
            for run in self.view.runs
            for arm, (bias, coverage) in enumerate(zip(_of(run).bias or (), _of(run).coverage or (), strict=True))
        ]
        cut = f" The first {MOST_ARM_ROWS:,} rows stand here, and results.json has all." if rows[MOST_ARM_ROWS:] else ""
        runs, arms, biases, coverages = zip(*rows[:MOST_ARM_ROWS], strict=True)
        names = [run.environment.arm_name(arm) for run, arm in zip(runs, arms, strict=True)]
        fixed = (run.experiment.environment.fixed_means for run in runs)
        means = [means[arm] if means else None for means, arm in zip(fixed, arms, strict=True)]
        return Table(
            "decision_arms",
            "Each arm's bias and coverage",
            "The bias is the arm's sample mean less its true mean, over the episodes that pulled it. The coverage is "
            f"how often the usual 95% interval holds the true mean.{columns.interval_note(self.view)}{cut}",
            [
                columns.agents(self.view, runs),
                words("Arm", names),
                numbers("True mean", means, lambda mean: "drawn" if mean is None else setting(mean)),
                columns.estimates("Bias", biases),
                columns.estimates("Coverage", coverages),
            ],
            front=("Agent", "Arm", "Bias"),
        )
