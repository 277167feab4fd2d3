"""One line for each agent, with the look that the agent keeps from figure to figure."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from mabreport.core.experiment import Experiment
from mabreport.exhibits.figure import AGENT_COLOURS, GREY, Mark, Series
from mabreport.sections.limits import names_every_agent
from mabreport.sections.view import EnvironmentView, RunView, StudyView, View

MOST_DRAWN = 40


@lru_cache(maxsize=1)
def _named(view: StudyView) -> dict[str, int]:
    """The agents that legends name, numbered: those that the report mentions, then others from across the ranking."""
    chosen = list(view.agents)
    if not names_every_agent(view.study):
        chosen = list(dict.fromkeys(view.runs[run].label for run in view.mentioned))[:MOST_DRAWN]
        others = [run.label for run in view.environments[0].ranked if run.label not in chosen]
        chosen += _evenly(others[::-1], len(AGENT_COLOURS) - len(chosen))
    return {label: number for number, label in enumerate(label for label in view.agents if label in chosen)}


def _evenly(items: Sequence[Any], count: int) -> list[Any]:
    return [items[round(place)] for place in np.linspace(0, len(items) - 1, min(max(count, 0), len(items)))]


def is_named(view: View, run: RunView) -> bool:
    return run.label in _named(view.whole)


def styled(view: View, run: RunView, series: Series) -> Series:
    """The series in the colour and dashes of this run's agent."""
    if not is_named(view, run):
        is_line = series.style in ("line", "fine")
        plain = replace(series, style="thin", low=None, high=None) if is_line else series
        return replace(plain, colour=GREY, legend=series.legend and "other agents")
    turn, place = divmod(_named(view.whole)[run.label], len(AGENT_COLOURS))
    return replace(series, colour=AGENT_COLOURS[place], dashes=(place + 4 * turn) % len(AGENT_COLOURS))


def drawn(view: EnvironmentView) -> list[RunView]:
    """The runs that figures draw, in the study's order."""
    named = [run for run in view.ranked if is_named(view, run)]
    chosen = {*named, *_evenly([run for run in view.ranked if run not in named], MOST_DRAWN - len(named))}
    return [run for run in view.runs if run in chosen]


def which_agents(view: EnvironmentView) -> str:
    """A sentence for a caption, if not every agent is named."""
    total, named, shown = len(view.runs), sum(is_named(view, run) for run in view.runs), len(drawn(view))
    grey = "the rest" if shown == total else f"{shown - named} of the rest"
    return f" {named} of the {total} agents are named, and {grey} are grey." if total > named else ""


def lines(view: EnvironmentView, points: Callable[[RunView], tuple[Any, Any]]) -> list[Series]:
    """One for each run, through the x and y that `points` gives."""
    return [styled(view, run, Series(run.label, *points(run))) for run in drawn(view)]


def curves(view: EnvironmentView, name: str, band: bool = True) -> list[Series]:
    """One of the recorded curves of each run, with the 95% interval of its mean drawn as a band, or not."""

    def curve(run: RunView) -> Series:
        line = Series(run.label, view.experiment.grid, run.arrays[name])
        low, high = (run.arrays[name + end] for end in ("_low", "_high"))
        return styled(view, run, replace(line, low=low, high=high) if band else replace(line, margins=(high - low) / 2))

    return list(map(curve, drawn(view)))


def change_marks(experiment: Experiment, last_step: int | None = None) -> tuple[Mark, ...]:
    """A vertical line at each change of means. The first alone is labelled."""
    steps = [change.step for change in experiment.environment.changes if change.step <= (last_step or experiment.steps)]
    return tuple(Mark("" if index else "means change", step) for index, step in enumerate(steps))


def caption_end(view: EnvironmentView, bands: bool = True) -> str:
    """What the caption of a figure of curves says about its bands, marks and grey lines."""
    band = " Bands are 95% t intervals of the mean, step by step." if bands and view.experiment.episodes > 1 else ""
    changes = " Vertical lines mark the changes of means." if view.experiment.environment.changes else ""
    return band + changes + which_agents(view)
