"""Parameter studies: regret against the values that an entry sweeps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mabreport.analysis.comparison import Sweep
from mabreport.core.notation import listed
from mabreport.exhibits.figure import AGENT_COLOURS, GREY, INK, Figure, Mark, Panel, Series
from mabreport.exhibits.table import Table, numbers, words
from mabreport.sections import columns, lines
from mabreport.sections.base import Section
from mabreport.sections.limits import draws_in_full
from mabreport.sections.view import EnvironmentView, RunView, names
from mabreport.study import naming

PANELS = 4
KEY_VALUES = 4
"""A study that is one sweep of at least so many values has that as its key figure."""
INTERVALS = "Bars are 95% t intervals, where they are wider than the dot."


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def spans_decades(values: Sequence[float]) -> bool:
    """Whether a log axis suits these values."""
    return min(values, default=0) > 0 and max(values) >= 30 * min(values)


def regret_series(label: str, xs: Sequence[float], runs: Sequence[RunView], step: int | None = None) -> Series:
    """The runs' regrets at a horizon or at the last step, joined in the order of x."""
    order = np.argsort(xs, kind="stable")
    regrets = [runs[place].at(step).regret if step else runs[place].final.regret for place in order]
    low, high = np.array([regret.ci for regret in regrets], float).T
    return Series(label, [xs[place] for place in order], [regret.mean for regret in regrets], INK, "joined", low, high)


def _told_apart(curves: list[tuple[Series, Series]], levels: list[Series]) -> list[Series]:
    """Each curve, which comes plain and in its best agent's look, and then the levels.

    A curve keeps that look unless it is grey or taken, as it can be among many agents.
    """
    series = list(levels)
    for number, (plain, styled) in enumerate(curves):
        free = [colour for colour in AGENT_COLOURS if all(line.colour != colour for line in series)]
        if styled.colour not in free and (free or styled.colour == GREY):
            styled = replace(plain, colour=(free or AGENT_COLOURS)[0], dashes=number % len(AGENT_COLOURS))
        series.insert(number, styled)
    return series


@dataclass(frozen=True)
class Layout:
    """How a sweep is drawn: the parameter with the most values runs along x, and the others make separate lines."""

    runs: list[RunView]

    @cached_property
    def _values(self) -> dict[str, list[Any]]:
        distinct = {key: {repr(run.params[key]): run.params[key] for run in self.runs} for key in self.runs[0].params}
        return {key: list(values.values()) for key, values in distinct.items() if len(values) > 1}

    @property
    def along(self) -> str:
        return max(self._values, key=lambda key: len(self._values[key]))

    @property
    def values(self) -> list[Any]:
        return self._values[self.along]

    @property
    def x_label(self) -> str:
        return naming.parameter_title(self.runs[0].run.agent, self.along)

    @property
    def title(self) -> str:
        return naming.policy_title(self.runs[0].run.agent)

    @property
    def x_names(self) -> list[str] | None:
        """If the values are not all numbers, x counts them."""
        return None if all(map(is_number, self.values)) else list(map(naming.value_text, self.values))

    def x(self, run: RunView) -> float:
        value = run.params[self.along]
        return list(map(repr, self.values)).index(repr(value)) if self.x_names else float(value)

    @property
    def lines(self) -> dict[str, list[RunView]]:
        """By the values of the other swept parameters."""
        others, grouped = [key for key in self._values if key != self.along], dict[str, list[RunView]]()
        for run in self.runs:
            grouped.setdefault(naming.settings_text(run.run.agent, others), []).append(run)
        return grouped


class Sweeps(Section[EnvironmentView]):
    name = "sweeps"

    @property
    def title(self) -> str:  # type: ignore[override]
        return "Parameter studies" if self.view.sweeps[1:] else "Parameter study"

    @property
    def applies(self) -> bool:
        return bool(self.view.sweeps)

    @cached_property
    def by_name(self) -> dict[str, Sweep]:
        """The name of each sweep's figure and table."""
        return {f"sweep_{n}" if n > 1 else "sweep": sweep for n, sweep in enumerate(self.view.sweeps, start=1)}

    def key_figure(self) -> Figure | None:
        sweeps = self.view.sweeps
        if len(sweeps) > 1 and (shared := self._on_shared_axes()):
            return shared
        if not KEY_VALUES <= len(sweeps[0].agents) == len(self.view.runs):
            return None
        figure = self._by_horizon("sweep", sweeps[0])
        return replace(figure, panels=figure.panels[-1:])

    def figures(self) -> Iterator[Figure | None]:
        yield self._on_shared_axes()
        yield from (self._by_horizon(name, sweep) for name, sweep in self.by_name.items())

    def tables(self) -> Iterator[Table]:
        return (self._best_values(name, sweep) for name, sweep in self.by_name.items())

    def _runs(self, indices: Sequence[int]) -> list[RunView]:
        return [self.view.whole.runs[index] for index in indices]

    def _by_horizon(self, name: str, sweep: Sweep) -> Figure:
        layout, experiment = Layout(self._runs(sweep.agents)), self.view.experiment
        drawn = list(layout.lines.items())[: len(AGENT_COLOURS)]
        half_alone = experiment.half not in experiment.extra_horizons and str(experiment.half).strip("0") != "1"
        horizons = [best for best in sweep.best if not (best.step == experiment.half and half_alone)]
        panels = []
        for best in (horizons[1:] or horizons)[-PANELS if draws_in_full(self.view.whole.study) else -1 :]:
            series = [
                regret_series(label or "regret", list(map(layout.x, runs)), runs, best.step) for label, runs in drawn
            ]
            if len(drawn) > 1:
                series = [replace(line, colour=AGENT_COLOURS[n], dashes=n) for n, line in enumerate(series)]
            (winner,) = self._runs([best.agent])
            value = naming.settings_text(winner.run.agent, [layout.along])
            all_tie = len({run.at(best.step).regret.mean for run in layout.runs}) == 1
            mark = Mark(f"lowest: {value}", layout.x(winner), winner.at(best.step).regret.mean)
            panel = Panel(
                str(best.step),
                layout.x_label,
                "regret",
                [replace(line, legend=len(drawn) > 1) for line in series],
                f"Up to step {best.step:,}",
                log_x=not layout.x_names and spans_decades(layout.values),
                x_names=layout.x_names,
                marks=(mark,) if not all_tie and any(winner in runs for _, runs in drawn) else (),
            )
            panels.append(panel)
        cut = (
            f" Of {len(layout.lines)} lines, the first {len(drawn)} are drawn."
            if layout.lines.keys() - dict(drawn)
            else ""
        )
        reading = f"Regret at each value. Lower is better, and the lowest of this sample is marked. {INTERVALS}{cut}"
        return Figure(name, f"{layout.title} by {layout.x_label}", reading, panels, shared_legend=len(drawn) > 1)

    def _on_shared_axes(self) -> Figure | None:
        """Every sweep of numbers as a curve, and every other agent as a level line."""
        layouts = [layout for sweep in self.view.sweeps if not (layout := Layout(self._runs(sweep.agents))).x_names]
        if not layouts or len(layouts[0].runs) == len(self.view.runs):
            return None
        positive = [value for layout in layouts for value in layout.values if value > 0]
        log, curves, placed = spans_decades(positive), [], set[RunView]()
        for layout in layouts:
            entry = self.view.whole.study.settings["agents"][layout.runs[0].run.entry]
            for others, members in layout.lines.items():
                if runs := [run for run in members if layout.x(run) > 0 or not log]:
                    label = f"{entry['label'] or layout.title} by {layout.x_label}" + (others and f", {others}")
                    curves.append(
                        (min(runs, key=self.view.ranked.index), regret_series(label, list(map(layout.x, runs)), runs))
                    )
                    placed.update(runs)
        ends = [min(min(curve.x) for _, curve in curves), max(max(curve.x) for _, curve in curves)]
        levels = [
            (run, Series(run.label, ends, [run.final.regret.mean] * 2, style="fine"))
            for run in lines.drawn(self.view)
            if run not in placed
        ]
        level_lines = [lines.styled(self.view, run, line) for run, line in levels]
        series = _told_apart([(line, lines.styled(self.view, run, line)) for run, line in curves], level_lines)
        x_label = listed(list(dict.fromkeys(layout.x_label for layout in layouts)), last="or")
        level_note = " A level line is an agent that has no place on the horizontal axis." if levels else ""
        return Figure(
            "parameters",
            "Final regret against each swept parameter",
            f"Each curve is one sweep, on axes that all share. Lower is better.{level_note} {INTERVALS}",
            [Panel("all", x_label, "regret", series, log_x=log)],
        )

    def _best_values(self, name: str, sweep: Sweep) -> Table:
        """After a single step every value is as good as another, so that horizon is left out."""
        rows = sweep.best[1:] or sweep.best
        winners = self._runs([best.agent for best in rows])
        horizons = [run.at(best.step) for run, best in zip(winners, rows, strict=True)]
        close = [[run for run in best.not_separated if run not in best.usually_behind] for best in rows]

        def listing(indices: Sequence[int]) -> str:
            return names(self._runs(indices)) if indices else "none"

        return Table(
            name,
            "The sweep's best value at each horizon",
            "Best means the lowest regret up to that step, in this sample. It is provably better on average than "
            f"every value that the last two columns do not name.{columns.interval_note(self.view)}",
            [
                numbers("Steps", (best.step for best in rows), 0),
                words("Best", (run.label for run in winners)),
                columns.estimates("Mean reward", (horizon.mean_reward for horizon in horizons)),
                columns.estimates("Regret", (horizon.regret for horizon in horizons)),
                words("Not separated from it", map(listing, close)),
                words("Behind only in most episodes", (listing(best.usually_behind) for best in rows)),
            ],
            front=("Steps", "Best", "Regret"),
        )
