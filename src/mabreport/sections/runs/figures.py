"""One run's figures. They colour by arm, and know nothing of the other runs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mabreport import rewards
from mabreport.analysis.reduced import Arrays
from mabreport.analysis.statistics import histogram
from mabreport.core.notation import counted
from mabreport.exhibits.axes import data_range
from mabreport.exhibits.figure import ARM_COLOURS, INK, SLATE, Figure, Panel, Series, Style
from mabreport.sections.float16.demonstration import naive_and_fixed
from mabreport.sections.lines import change_marks
from mabreport.simulation.recording import MEAN_REWARD
from mabreport.study.model import NamedEnvironment

HISTOGRAM_STEPS = (1, 10, 100, 1000)
MOST_BANDS = 5
"""With more arms, bands around their estimates would hide one another."""


class RunFigures:
    def __init__(self, environment: NamedEnvironment, arrays: Arrays) -> None:
        self._named, self._experiment, self._arrays = environment, environment.experiment, arrays
        self._steps, self._marks = self._experiment.grid, change_marks(self._experiment)
        # The arms that are drawn: the best ones, by episode 1's means at the last step.
        self._arms = sorted(np.argsort(-arrays["first_mean"][-1], kind="stable")[: len(ARM_COLOURS)].tolist())

    def __iter__(self) -> Iterator[Figure]:
        yield from (self._one_episode(), self._overlaid(), self._histograms())
        yield from (self._spread(), self._estimates(), self._estimates_std())

    @property
    def _which_arms(self) -> str:
        environment = self._experiment.environment
        whose = "" if environment.fixed_means else " of episode 1"
        drawn = f" Of the {environment.arms:,} arms, the {len(self._arms)} best{whose} are drawn."
        return drawn if environment.arms > len(self._arms) else ""

    def _by_arm(self, values: Any, std: Any = None, style: Style = "line") -> list[Series]:
        """A line for each arm, perhaps with a band of ± 3σ."""
        lines = []
        for number, (arm, colour) in enumerate(zip(self._arms, ARM_COLOURS, strict=False)):
            y = values[:, arm]
            low, high = (None, None) if std is None else (y - 3 * std[:, arm], y + 3 * std[:, arm])
            lines.append(Series(self._named.arm_name(arm), self._steps, y, colour, style, low, high, dashes=number))
        return lines

    def _true_means(self) -> list[Series]:
        lines = self._by_arm(self._arrays["first_mean"], style="dashed")
        return [replace(line, label=f"{line.label} true mean", legend=False, dashes=0) for line in lines]

    def _stds(self, quantity: int | slice, name: str) -> dict[str, tuple[str, Any]]:
        """Panels' names with their titles and data: naive beside fixed, if the study demonstrates the fault."""
        if self._experiment.float16_demo:
            return dict(naive_and_fixed(self._arrays, quantity))
        return {"std": ("", self._arrays[name])}

    def _over_steps(self, name: str, y_label: str, series: list[Series], log: bool = True, **more: Any) -> Panel:
        """Early steps get a log axis, unless the means change later."""
        return Panel(name, "step", y_label, series, log_x=log and not self._marks, marks=self._marks, **more)

    def _one_episode(self) -> Figure:
        arrays, levels = self._arrays, len(self._arms) <= MOST_BANDS
        total = Series("total", self._steps, arrays["first_total"].sum(axis=1))
        mean_reward = Series("mean reward", self._steps, arrays["overlaid"][0], legend=False)
        estimates = self._by_arm(arrays["first_estimate"]) + (self._true_means() if levels else [])
        truth = " Thin dashed lines are the true means that the estimates aim at." if levels else ""
        return Figure(
            "one_episode",
            "One episode",
            "Episode 1, at the recorded steps. The arm in favour has the steepest lines of reward and pulls."
            + truth
            + self._which_arms,
            [
                self._over_steps("reward", "cumulative reward", [total, *self._by_arm(arrays["first_total"])], False),
                self._over_steps("pulls", "pulls", self._by_arm(arrays["first_pulls"]), False),
                self._over_steps("mean_reward", "mean reward", [mean_reward]),
                self._over_steps("estimates", "estimate", estimates),
            ],
            shared_legend=True,
        )

    def _overlaid(self) -> Figure:
        curves = enumerate(self._arrays["overlaid"], start=1)
        lines = [Series(f"episode {number}", self._steps, y, SLATE, "thin", legend=False) for number, y in curves]
        reading = "Each line is one episode's reward so far, divided by the step."
        panel = self._over_steps("mean_reward", "mean reward", lines)
        return Figure("overlaid", f"{counted(len(lines), 'episode')} overlaid", reading, [panel])

    def _histograms(self) -> Figure:
        experiment, kept, panels = self._experiment, self._arrays["kept"][..., MEAN_REWARD], []
        for index, step in enumerate(experiment.horizons):
            if step in (*HISTOGRAM_STEPS, experiment.steps):
                lattice = 1 / step if rewards.of(experiment.environment).whole else 0.0
                bars = Series("share", *histogram(kept[:, index], np.ptp(kept), lattice), SLATE, "bars", legend=False)
                title = f"Step {step:,}"
                panels.append(Panel(str(step), "mean reward", "share of episodes", [bars], title, small=True))
        reading = f"The mean reward of {counted(len(kept), 'episode')}, on one horizontal scale."
        return Figure("histograms", "Distribution of mean reward", reading, panels, share_x=True)

    def _spread(self) -> Figure:
        """The early band is so wide that on its scale the late one would be a line."""
        mean, steps = self._arrays["mean_reward"], np.array(self._steps)
        stds, late = self._stds(0, "mean_reward_std"), steps >= steps[-1] ** 0.5
        edges = [(mean + sign * 3 * std)[late] for _, std in stds.values() for sign in (-1, 1)]
        y_range, panels = data_range([mean, *edges], log=False, margin=0.05), []
        for name, (title, std) in stds.items():
            band = Series("mean ± 3σ", steps, mean, INK, "line", mean - 3 * std, mean + 3 * std, legend=False)
            panels.append(self._over_steps(name, "mean reward", [band], title=title, y_range=y_range))
        reading = "The line is the mean across episodes. The band, ± 3σ, is their spread, not the mean's uncertainty."
        return Figure("spread", "Mean reward ± 3σ", f"{reading} Early on it may run off the scale.", panels)

    def _estimates(self) -> Figure:
        if len(self._arms) > MOST_BANDS:
            reading = "Each arm's estimate, averaged over episodes. The next figure has their spread."
            panel = self._over_steps("bands", "estimate", self._by_arm(self._arrays["estimate"]))
            return Figure("estimates", "Estimates", reading + self._which_arms, [panel])
        known = self._true_means() if self._experiment.environment.fixed_means else []
        bands = self._by_arm(self._arrays["estimate"], self._arrays["estimate_std"])
        reading = "Each arm's estimate: its mean across episodes, and their spread."
        reading += " Thin dashed lines are the true means." if known else ""
        return Figure("estimates", "Estimates ± 3σ", reading, [self._over_steps("bands", "estimate", bands + known)])

    def _estimates_std(self) -> Figure:
        panels = [
            self._over_steps(name, "std of estimate", self._by_arm(std), title=title, log_y=True)
            for name, (title, std) in self._stds(slice(1, None), "estimate_std").items()
        ]
        reading = f"The spread of each arm's estimate across episodes, where it is above zero.{self._which_arms}"
        return Figure(
            "estimates_std", "Std of the estimates", reading, panels, share_y=True, shared_legend=bool(panels[1:])
        )
