"""The figure of single steps, which shows what a running mean smooths away."""

from dataclasses import replace
from typing import Any

import numpy as np

from mabreport.core.experiment import Experiment
from mabreport.exhibits.axes import data_range
from mabreport.exhibits.figure import Figure, Mark, Panel
from mabreport.sections import lines
from mabreport.sections.view import EnvironmentView, RunView, names

FIRST_STEPS = 100
"""Every run records each of them."""
STRETCHES = 100
SHARES = (-0.02, 1.02)


def per_step_figure(view: EnvironmentView) -> Figure:
    """The first steps one by one, and then the whole run in even stretches."""
    experiment, first = view.experiment, min(view.experiment.steps, FIRST_STEPS)
    steps, title, marks = experiment.grid[:first], f"Steps 1 to {first}", lines.change_marks(experiment, first)
    rewards = lines.lines(view, lambda run: (steps, run.arrays["step_reward"][:first]))
    on_best = lines.lines(view, lambda run: (steps, run.arrays["step_best"][:first]))
    reading = "The mean reward of each step alone, and the share of episodes that pull a best arm at that step."
    arms = experiment.environment
    if arms.late_rewards and max(arms.delay + 1, arms.batch) >= first:
        reading += f" Up to step {first} no reward is known, so the agents have learnt nothing yet."
    spike, spiking = _spike(lines.drawn(view), first)
    if spiking:
        reading += f" The ring marks a spike in the reward of {names(spiking)}."
    panels = [
        Panel("reward", "step", "reward at this step", rewards, title, marks=marks + spike),
        Panel("best_arm", "step", "share on the best arm", on_best, title, y_range=SHARES, marks=marks),
    ]
    if experiment.steps > first:
        panels += _whole_run(view)
        shared = data_range([series.y for panel in panels[::2] for series in panel.series], log=False, margin=0.08)
        panels[::2] = (replace(panel, y_range=shared) for panel in panels[::2])
        reading += " The whole run shows the same, with each point averaged over the steps since the one before."
    reading += lines.caption_end(view, bands=False)
    return Figure("per_step", "Each step by itself", reading, panels, shared_legend=True)


def _whole_run(view: EnvironmentView) -> list[Panel]:
    ends, marks, title = _stretch_ends(view.experiment), lines.change_marks(view.experiment), "The whole run"
    rewards = lines.lines(view, lambda run: (ends, _by_stretch(run, "mean_reward", ends)))
    on_best = lines.lines(view, lambda run: (ends, _by_stretch(run, "best_share", ends)))
    return [
        Panel("reward_by_stretch", "step", "reward per step", rewards, title, marks=marks),
        Panel("best_arm_by_stretch", "step", "share on the best arm", on_best, title, y_range=SHARES, marks=marks),
    ]


def _stretch_ends(experiment: Experiment) -> list[int]:
    """Recorded steps that are evenly spaced, and all of those from the first change of means on."""
    changes, ends = experiment.environment.changes, [0]
    for step in experiment.grid:
        after_change = changes and step >= changes[0].step - 1
        if step - ends[-1] >= experiment.steps / STRETCHES or after_change or step == experiment.steps:
            ends.append(step)
    return ends[1:]


def _by_stretch(run: RunView, running_mean: str, ends: list[int]) -> Any:
    totals = run.arrays[running_mean][np.searchsorted(run.experiment.grid, ends)] * ends
    return np.diff(totals, prepend=0) / np.diff(ends, prepend=0)


def _spike(runs: list[RunView], steps: int) -> tuple[tuple[Mark, ...], list[RunView]]:
    """A mark on the tallest early peak of reward, if there is one, and all the runs that peak at that step."""
    peaks = {(run, step): height for run in runs for step, height in _peaks(run, steps).items()}
    if not peaks:
        return (), []
    _, step = max(peaks, key=peaks.__getitem__)
    spiking = [run for run in runs if (run, step) in peaks]
    top = max(float(run.arrays["step_reward"][step - 1]) for run in spiking)
    return (Mark(f"spike at step {step}", step, top),), spiking


def _peaks(run: RunView, steps: int) -> dict[int, float]:
    """The steps whose reward stands clear of the noise, of the step before and of the second after, with the height."""
    reward, low, high = (run.arrays[f"step_reward{end}"][:steps] for end in ("", "_low", "_high"))
    heights = reward[1:-2] - np.maximum(reward[:-3], reward[3:])
    noise = np.median(high - low)  # the width of a 95% interval
    clear = (heights > 1.5 * noise) & (heights > np.ptp(reward) / 10)
    return {int(place) + 2: float(heights[place]) for place in np.flatnonzero(clear)}
