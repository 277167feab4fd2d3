"""What the agents earn, and how often they pull a best arm."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mabreport.core.experiment import Experiment
from mabreport.exhibits.figure import Figure, Mark, Panel, Series
from mabreport.exhibits.table import Table, numbers
from mabreport.sections import columns, lines
from mabreport.sections.base import Section
from mabreport.sections.epsilon_greedy.line import LINE
from mabreport.sections.float16.demonstration import PRECISION
from mabreport.sections.view import EnvironmentView, RunView

ARMS_AS_COLUMNS = 5
FIRST_STEPS = 100
"""Every run records each of them."""
STRETCHES = 100
SHARES = (-0.02, 1.02)


class Reward(Section[EnvironmentView]):
    name, title = "results", "Reward"

    @property
    def shows_std(self) -> bool:
        """The float16 section has that figure, where there is one."""
        return not PRECISION.taken(self.view.runs)

    def figures(self) -> Iterator[Figure]:
        yield from (self._mean_reward(), self._per_step(), self._best_share())
        if self.shows_std:
            yield std_figure(self.view, {"std": ("", lines.curves(self.view, "mean_reward_std", band=False))})

    def tables(self) -> Iterator[Table]:
        yield from (self._one_episode(), self._all_episodes())

    def _mean_reward(self) -> Figure:
        view, steps = self.view, self.view.experiment.grid
        levels = []
        for run, long_run in LINE.taken(run for run in view.runs if lines.is_named(view, run)).items():
            level = Series(f"{run.label} (theory)", steps, [long_run.line] * len(steps), style="dashed", legend=False)
            levels.append(replace(lines.styled(view, run, level), dashes=0))
        theory = " Thin dashed lines are what ε-greedy would earn if it knew the best arm." if levels else ""
        curves, marks = lines.curves(view, "mean_reward"), lines.change_marks(view.experiment)
        return Figure(
            "mean_reward",
            "Mean reward",
            f"Reward so far divided by the step, averaged over episodes.{theory}{lines.caption_end(view)}",
            [Panel("all", "step", "mean reward", curves + levels, log_x=not marks, marks=marks)],
        )

    def _best_share(self) -> Figure:
        curves, marks = lines.curves(self.view, "best_share"), lines.change_marks(self.view.experiment)
        return Figure(
            "best_share",
            "Share of pulls on the best arm",
            f"Of all pulls so far, the share that went to an arm with the highest mean.{lines.caption_end(self.view)}",
            [Panel("all", "step", "share of pulls", curves, log_x=not marks, y_range=SHARES, marks=marks)],
        )

    def _per_step(self) -> Figure:
        view, experiment = self.view, self.view.experiment
        first = min(experiment.steps, FIRST_STEPS)
        steps, title, marks = experiment.grid[:first], f"Steps 1 to {first}", lines.change_marks(experiment, first)
        rewards = lines.lines(view, lambda run: (steps, run.arrays["step_reward"][:first]))
        on_best = lines.lines(view, lambda run: (steps, run.arrays["step_best"][:first]))
        spike = _spike(lines.drawn(view), first)
        panels = [
            Panel("reward", "step", "reward at this step", rewards, title, marks=marks + spike),
            Panel("best_arm", "step", "share on the best arm", on_best, title, y_range=SHARES, marks=marks),
        ]
        reading = "The reward of one step alone, and the share of episodes that pull a best arm at it. "
        reading += "Unlike a running mean, this shows brief events, and how fast each agent learns."
        if experiment.steps > first:
            ends, marks = _stretch_ends(experiment), lines.change_marks(experiment)
            rewards = lines.lines(view, lambda run: (ends, _by_stretch(run, "mean_reward", ends)))
            on_best = lines.lines(view, lambda run: (ends, _by_stretch(run, "best_share", ends)))
            title = "All steps, in stretches"
            panels += [
                Panel("reward_by_stretch", "step", "reward per step", rewards, title, marks=marks),
                Panel(
                    "best_arm_by_stretch", "step", "share on the best arm", on_best, title, y_range=SHARES, marks=marks
                ),
            ]
            reading += " For the whole run, each point is the average over the steps since the point before it."
        reading += lines.caption_end(view, bands=False)
        return Figure("per_step", "Each step by itself", reading, panels, shared_legend=True)

    def _arms_as_columns(self) -> dict[int, str]:
        arms = self.view.experiment.environment.arms
        return {arm: self.view.named.arm_name(arm) for arm in range(arms if arms <= ARMS_AS_COLUMNS else 0)}

    def _one_episode(self) -> Table:
        firsts, arms = [run.reduced.statistics.first_episode for run in self.view.runs], self._arms_as_columns().items()
        return Table(
            "one_episode",
            "One episode",
            "Episode 1 of each agent, at the last step. Luck plays a part.",
            [
                columns.agents(self.view),
                numbers("Total reward", (first.total_reward for first in firsts), 0 if self.view.rewards.whole else 2),
                numbers("Mean reward", (first.mean_reward for first in firsts), 4),
                *(numbers(f"Pulls, {name}", [first.pulls[arm] for first in firsts], 0) for arm, name in arms),
                *(numbers(f"Estimate, {name}", [first.estimates[arm] for first in firsts], 3) for arm, name in arms),
            ],
        )

    def _all_episodes(self) -> Table:
        finals, arms = [run.final for run in self.view.runs], self._arms_as_columns().items()
        return Table(
            "all_episodes",
            "All episodes",
            "The mean across episodes at the last step, and in brackets their std.",
            [
                columns.agents(self.view),
                columns.means_and_stds("Mean reward", [final.mean_reward for final in finals]),
                columns.means_and_stds("Regret", [final.regret for final in finals]),
                *(
                    columns.means_and_stds(f"Estimate, {name}", [f.estimates[arm] for f in finals])
                    for arm, name in arms
                ),
            ],
        )


def std_figure(view: EnvironmentView, stds: dict[str, tuple[str, list[Series]]]) -> Figure:
    """The std of mean reward, with a panel for each name, title and set of lines."""
    return Figure(
        "mean_reward_std",
        "Std of mean reward",
        "The spread across episodes, where it is above zero. If steps were independent, it would fall tenfold "
        f"for every hundredfold in steps.{lines.which_agents(view)}",
        [
            Panel(name, "step", "std of mean reward", series, title, True, True)
            for name, (title, series) in stds.items()
        ],
        share_y=True,
        shared_legend=len(stds) > 1,
    )


def _stretch_ends(experiment: Experiment) -> list[int]:
    """Recorded steps that are evenly spaced, and all of those from the first change of means on."""
    changes, ends = experiment.environment.changes, [0]
    for step in experiment.grid:
        after_change = changes and step >= changes[0].step - 1
        if step - ends[-1] >= experiment.steps / STRETCHES or after_change or step == experiment.steps:
            ends.append(step)
    return ends[1:]


def _by_stretch(run: RunView, running_mean: str, ends: list[int]) -> np.ndarray:
    totals = run.arrays[running_mean][np.searchsorted(run.experiment.grid, ends)] * ends
    return np.array(np.diff(totals, prepend=0) / np.diff(ends, prepend=0))


def _spike(runs: list[RunView], steps: int) -> tuple[Mark, ...]:
    """The tallest early peak of reward, if it stands clear of the noise and of the steps on both sides."""
    peaks = []
    for run in runs:
        reward, low, high = (run.arrays[f"step_reward{end}"][:steps] for end in ("", "_low", "_high"))
        heights = reward[1:-2] - np.maximum(reward[:-3], reward[3:])
        clear = (heights > 2 * (high - low)[1:-2]) & (heights > np.ptp(reward) / 10)
        peaks += [(heights[place], int(place) + 2, reward[place + 1], run.label) for place in np.flatnonzero(clear)]
    return tuple(Mark(f"{label}: spike at step {step}", step, float(y)) for _, step, y, label in sorted(peaks)[-1:])
