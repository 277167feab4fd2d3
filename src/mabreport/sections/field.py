"""All agents together, and the colour that each keeps from figure to figure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mabreport.analysis.reduced import Arrays, Reduced
from mabreport.core.experiment import Json
from mabreport.exhibits.figure import AGENT_COLOURS, GREY, Series
from mabreport.study.model import Study

MOST_DRAWN = 40


@dataclass(frozen=True)
class Field:
    study: Study
    reduced: Sequence[Reduced]
    comparison: Json

    def _spanning(self, count: int) -> list[int]:
        """So many agents: the best of each entry first, then others from across the ranking."""
        order = [place["agent"] for place in self.comparison["ranking"]]
        leaders = {self.study.runs[agent].entry: agent for agent in reversed(order)}.values()
        chosen = sorted(leaders, key=order.index)[:count]
        rest = [agent for agent in reversed(order) if agent not in chosen]
        picks = np.linspace(0, len(rest) - 1, min(count - len(chosen), len(rest))).round().astype(int)
        return sorted(chosen + [rest[pick] for pick in picks])

    @cached_property
    def colours(self) -> dict[int, str]:
        """Of the agents that are named in legends."""
        return dict(zip(self._spanning(len(AGENT_COLOURS)), AGENT_COLOURS, strict=False))

    @cached_property
    def drawn(self) -> list[int]:
        others = [agent for agent in self._spanning(MOST_DRAWN) if agent not in self.colours]
        return [*self.colours, *others][:MOST_DRAWN]

    @property
    def which_agents(self) -> str:
        total, named = len(self.reduced), len(self.colours)
        grey = "the rest" if total == len(self.drawn) else f"{len(self.drawn) - named} of the rest"
        return f" {named} of the {total} agents are named, and {grey} are grey." if total > named else ""

    def label(self, agent: int) -> str:
        return self.study.runs[agent].label

    def lines(
        self, values: Callable[[Arrays], Sequence[Any]], x: Callable[[Arrays], Any] | None = None
    ) -> list[Series]:
        """One for each agent. `values` gives its y, and perhaps the low and high of a band."""
        lines = []
        for agent in self.drawn:
            arrays, label = self.reduced[agent].arrays, self.label(agent)
            xs, (y, *band) = x(arrays) if x else self.study.experiment.grid, values(arrays)
            if agent in self.colours:
                lines.append(Series(label, xs, y, self.colours[agent], "line", *band))
            else:
                lines.append(Series(label, xs, y, GREY, "thin", legend="other agents"))
        return lines

    def curves(self, name: str, band: bool = True) -> list[Series]:
        return self.lines(lambda arrays: [arrays[name + end] for end in (("", "_low", "_high") if band else ("",))])
