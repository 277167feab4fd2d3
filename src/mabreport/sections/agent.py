"""One agent's figures. They colour by arm, and know nothing of the other agents."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mabreport.analysis.reduced import Arrays
from mabreport.core.experiment import Experiment
from mabreport.core.notation import counted
from mabreport.exhibits.axes import data_range
from mabreport.exhibits.figure import ARM_COLOURS, INK, Figure, Panel, Series, Style

NAIVE, REPAIRED = "Naive: np.std of float16", "Fixed: float64 accumulator"
SLATE = "#4a6079"


@dataclass(frozen=True)
class Subject:
    experiment: Experiment
    arrays: Arrays

    @cached_property
    def arms(self) -> list[int]:
        """Those that are drawn: the best ones, by episode 1's means at the last step."""
        return sorted(np.argsort(-self.arrays["first_mean"][-1], kind="stable")[: len(ARM_COLOURS)].tolist())

    @property
    def which_arms(self) -> str:
        total, whose = (
            self.experiment.environment.arms,
            "" if self.experiment.environment.fixed_means else " of episode 1",
        )
        return f" Of the {total:,} arms, the {len(self.arms)} best{whose} are drawn." if total > len(self.arms) else ""

    def by_arm(self, values: Any, spread: Any = None, style: Style = "line", name: str = "") -> list[Series]:
        lines = []
        for arm, colour in zip(self.arms, ARM_COLOURS, strict=False):
            y, label = values[:, arm], f"arm {arm} {name}".strip()
            low, high = (None, None) if spread is None else (y - 3 * spread[:, arm], y + 3 * spread[:, arm])
            lines.append(Series(label, self.experiment.grid, y, colour, style, low, high, legend=not name))
        return lines

    def true_means(self) -> list[Series]:
        return self.by_arm(self.arrays["first_mean"], style="dashed", name="true mean")

    def stds(self, quantity: Any, true_std: str) -> dict[str, tuple[str, Any]]:
        """Panel names with their titles and data: naive beside fixed, if the study demonstrates the fault."""
        if not self.experiment.float16_demo:
            return {"std": ("", self.arrays[true_std])}
        naive, repaired, _ = self.arrays["float16_stds"]
        return {"naive": (NAIVE, naive[quantity].T), "fixed": (REPAIRED, repaired[quantity].T)}


def one_episode(subject: Subject) -> Figure:
    arrays, steps = subject.arrays, subject.experiment.grid
    total = Series("total", steps, arrays["first_total"].sum(axis=1))
    mean_reward = Series("mean reward", steps, arrays["overlaid"][0], legend=False)
    estimates = subject.by_arm(arrays["first_estimate"]) + subject.true_means()
    return Figure(
        "one_episode",
        "One episode",
        "Episode 1, at the recorded steps. The arm in favour has the steepest lines of reward and pulls. "
        f"Dashed lines are the true means that the estimates aim at.{subject.which_arms}",
        [
            Panel("reward", "step", "cumulative reward", [total, *subject.by_arm(arrays["first_total"])]),
            Panel("pulls", "step", "pulls", subject.by_arm(arrays["first_pulls"])),
            Panel("mean_reward", "step", "mean reward", [mean_reward], log_x=True),
            Panel("estimates", "step", "estimate", estimates, log_x=True),
        ],
    )


def overlaid(subject: Subject) -> Figure:
    curves, steps = subject.arrays["overlaid"], subject.experiment.grid
    lines = [Series(f"episode {i + 1}", steps, curve, SLATE, "thin", legend=False) for i, curve in enumerate(curves)]
    return Figure(
        "overlaid",
        f"{counted(len(curves), 'episode')} overlaid",
        "Each line is one episode's reward so far, divided by the step.",
        [Panel("mean_reward", "step", "mean reward", lines, log_x=True)],
    )


def histograms(subject: Subject) -> Figure:
    arrays, panels = subject.arrays, []
    for step in subject.experiment.horizons:
        if f"bins_{step}" in arrays:
            bars = Series("share", arrays[f"bins_{step}"], arrays[f"shares_{step}"], SLATE, "bars", legend=False)
            panels.append(Panel(str(step), "mean reward", "share of episodes", [bars], f"Step {step:,}", small=True))
    reading = f"The mean reward of {counted(len(arrays['kept']), 'episode')}, on one horizontal scale."
    return Figure("histograms", "Distribution of mean reward", reading, panels, share_x=True)


def spread(subject: Subject) -> Figure:
    """The early band is so wide that on its scale the late one would be a line."""
    mean, steps = subject.arrays["mean_reward"], np.array(subject.experiment.grid)
    stds, late = subject.stds(0, "mean_reward_std"), steps >= steps[-1] ** 0.5
    edges = [(mean + sign * 3 * std)[late] for _, std in stds.values() for sign in (-1, 1)]
    y_range, panels = data_range([mean, *edges], log=False, margin=0.05), []
    for name, (title, std) in stds.items():
        band = Series("mean ± 3σ", steps, mean, INK, "line", mean - 3 * std, mean + 3 * std, legend=False)
        panels.append(Panel(name, "step", "mean reward", [band], title, log_x=True, y_range=y_range))
    reading = "The line is the mean across episodes. The band, ± 3σ, is their spread, not the mean's uncertainty."
    return Figure("spread", "Mean reward ± 3σ", f"{reading} Early on it may run off the scale.", panels)


def estimates(subject: Subject) -> Figure:
    known = subject.true_means() if subject.experiment.environment.fixed_means else []
    bands = subject.by_arm(subject.arrays["estimate"], subject.arrays["estimate_std"])
    return Figure(
        "estimates",
        "Estimates ± 3σ",
        "Each arm's estimate: its mean across episodes, and their spread."
        f"{' Dashed lines are the true means.' if known else ''}{subject.which_arms}",
        [Panel("bands", "step", "estimate", bands + known, log_x=True)],
    )


def estimates_std(subject: Subject) -> Figure:
    panels = [
        Panel(name, "step", "std of estimate", subject.by_arm(std), title, log_x=True, log_y=True)
        for name, (title, std) in subject.stds(slice(1, None), "estimate_std").items()
    ]
    reading = f"The spread of each arm's estimate across episodes, where it is above zero.{subject.which_arms}"
    return Figure("estimates_std", "Std of the estimates", reading, panels, share_y=True)


def agent_figures(experiment: Experiment, arrays: Arrays) -> Iterator[Figure]:
    subject = Subject(experiment, arrays)
    return (figure(subject) for figure in (one_episode, overlaid, histograms, spread, estimates, estimates_std))
