"""The opening of a study with several environments: who leads where, and regret across them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from mabreport.core.notation import listed
from mabreport.exhibits.figure import Figure, Panel, Series
from mabreport.exhibits.table import Column, Table, words
from mabreport.sections import columns, lines
from mabreport.sections.base import Section
from mabreport.sections.findings import mentioned_by, summary_table
from mabreport.sections.lead import Lead
from mabreport.sections.regret import DEFINITION
from mabreport.sections.sweeps import INTERVALS, is_number, regret_series, spans_decades
from mabreport.sections.view import MOST_LISTED, EnvironmentView, RunView, StudyView, names, quoted
from mabreport.study import naming

MOST_PANELS = 40
MOST_SWEEP_PANELS = 12
LONGEST_LIST = 120
"""Characters of environments' labels in one sentence."""


class Across(Section[StudyView]):
    name, title = "across", "Findings"

    @cached_property
    def leads(self) -> list[Lead]:
        return [Lead(view) for view in self.view.environments]

    @cached_property
    def _contested(self) -> list[Lead]:
        return [lead for lead in self.leads if len(lead.leaders) < len(lead.view.runs)]

    @property
    def without_a_contest(self) -> list[Lead]:
        """Where several agents all have the same regret."""
        return [lead for lead in self.leads if lead not in self._contested and lead.view.runs[1:]]

    @property
    def alone(self) -> list[Lead]:
        return [lead for lead in self.leads if not lead.view.runs[1:]]

    @property
    def loose(self) -> list[Lead]:
        """Where the leader's true regret could be far above its interval."""
        return [lead for lead in self.leads if lead.ceiling_matters]

    @property
    def proven(self) -> list[Lead]:
        """Where one agent is provably better on average than all others."""
        return [lead for lead in self._contested if lead not in self.undecided and lead.proven]

    @property
    def usual(self) -> list[Lead]:
        """Where one agent is ahead of all others, but of some only in most episodes."""
        return [lead for lead in self._contested if lead not in self.undecided and not lead.proven]

    def by_leader(self, leads: list[Lead]) -> list[list[Lead]]:
        """The leads of each agent, those of the most frequent leader first."""
        groups: dict[str, list[Lead]] = {}
        for lead in leads:
            groups.setdefault(lead.leader.label, []).append(lead)
        return sorted(groups.values(), key=len, reverse=True)

    @cached_property
    def undecided(self) -> list[Lead]:
        return [lead for lead in self._contested if lead.contenders[1:]]

    def where(self, leads: list[Lead], everywhere: str = "every environment") -> str:
        """Their environments, as a list in a sentence. Where that would be long, their number."""
        if len(leads) == len(self.leads):
            return everywhere
        labels = listed([quoted(lead.view.label) for lead in leads], MOST_LISTED)
        is_short = len(labels) <= LONGEST_LIST or not leads[1:]
        return labels if is_short else f"{len(leads)} of the {len(self.leads)} environments"

    @property
    def mentioned(self) -> list[RunView]:
        return [lead.leader for lead in self.leads] + [run for lead in self.leads for run in mentioned_by(lead)]

    def key_figure(self) -> Figure:
        for figure in self._by_swept_keys():
            return replace(figure, panels=figure.panels[:1], shared_legend=False)
        panel = self._regret_panel(
            "all", "environment", self.view.environments, [v.label for v in self.view.environments]
        )
        dots = [replace(series, style="dots") for series in panel.series if series.style != "dashed"]
        log = spans_decades([regret for series in dots for regret in series.y])
        reading = f"Each agent's regret at the last step. Lower is better. {INTERVALS}"
        return Figure("key", "Regret in each environment", reading, [replace(panel, series=dots, log_y=log)])

    def figures(self) -> Iterator[Figure]:
        yield self._small_multiples()
        yield from self._by_swept_keys()

    def tables(self) -> Iterator[Table]:
        yield from (self._agents_by_environments(), self._leaders())
        yield summary_table(self.view, "summary", "Each run at its last step")

    def _agents_by_environments(self) -> Table:
        def column(lead: Lead) -> Column:
            runs = {run.label: run for run in lead.view.runs}
            regrets = (runs[label].final.regret if label in runs else None for label in self.view.agents)
            rows = (list(self.view.agents).index(run.label) for run in lead.contenders)
            return columns.estimates(lead.view.label, regrets, rows)

        return Table(
            "regret",
            "Final regret, by agent and environment",
            "Bold marks each environment's lowest regret, and any that the data do not separate from it."
            + columns.interval_note(self.view),
            [words("Agent", self.view.agents), *map(column, self.leads)],
        )

    def _leaders(self) -> Table:
        def listing(runs: list[RunView]) -> str:
            return names(runs) if runs else "none"

        def proven(lead: Lead) -> str:
            return "all others" if lead.proven and lead.behind_on_average else listing(lead.behind_on_average)

        return Table(
            "leaders",
            "Who leads where",
            "Each other agent stands under the strongest reading that holds for the leader. "
            "“Most episodes” leaves out ties. "
            "Each environment's ranking has the counts, and the episodes that would settle the average.",
            [
                words("Environment", (lead.view.label for lead in self.leads)),
                words("Lowest regret", (names(lead.leaders) for lead in self.leads)),
                words("Better on average than", map(proven, self.leads)),
                words("Better in most episodes than", (listing(lead.behind_in_most_episodes) for lead in self.leads)),
                words("Not separated from", (listing(lead.not_separated) for lead in self.leads)),
            ],
        )

    def _small_multiples(self) -> Figure:
        views = self.view.environments
        panels = [
            Panel(
                view.named.id,
                "step",
                "regret",
                lines.curves(view, "regret", band=False),
                view.label,
                small=len(views) > 2,
                marks=lines.change_marks(view.experiment),
            )
            for view in views[:MOST_PANELS]
        ]
        cut = f" The first {MOST_PANELS} environments are drawn." if views[MOST_PANELS:] else ""
        reading = f"{DEFINITION} Each panel has its own scale.{cut}"
        return Figure("regret", "Regret in each environment", reading, panels, shared_legend=True)

    def _by_swept_keys(self) -> Iterator[Figure]:
        entries: dict[int, list[EnvironmentView]] = {}
        for view in self.view.environments:
            entries.setdefault(view.named.entry, []).append(view)
        keys = [(key, views) for views in entries.values() for key in views[0].named.swept if key != "pooled"]
        for place, (key, views) in enumerate(keys):
            earlier = [other for other, _ in keys[:place]].count(key)
            yield self._against(key, views, f"regret_by_{key}" + (f"_{earlier + 1}" if earlier else ""))

    def _against(self, key: str, views: list[EnvironmentView], name: str) -> Figure:
        """A panel for each combination of the entry's other swept keys."""
        groups: dict[str, list[EnvironmentView]] = {}
        for view in views:
            others = {other: value for other, value in view.named.swept.items() if other != key}
            groups.setdefault(naming.Caption("", others).text(naming.FEW_DIGITS + 2), []).append(view)
        panels = [
            replace(self._regret_panel(str(number), key, members, [v.named.swept[key] for v in members]), title=title)
            for number, (title, members) in enumerate(list(groups.items())[:MOST_SWEEP_PANELS], start=1)
        ]
        exact = any(series.style == "dashed" for panel in panels for series in panel.series)
        theory = " For explore-first, dots are simulated, and thin lines join the exact values." if exact else ""
        cut = f" Of {len(groups)} panels, the first {len(panels)} are drawn." if len(groups) > len(panels) else ""
        reading = f"Each agent's regret at the last step. Lower is better.{theory} {INTERVALS}{cut}"
        return Figure(name, f"Regret against {key}", reading, panels, share_y=True, shared_legend=len(panels) > 1)

    def _regret_panel(self, name: str, x_label: str, views: list[EnvironmentView], values: list[Any]) -> Panel:
        numeric = all(map(is_number, values))
        xs, drawn, series = values if numeric else list(range(len(values))), list(map(lines.drawn, views)), []
        for label in self.view.agents:
            places = {x: run for x, runs in zip(xs, drawn, strict=True) for run in runs if run.label == label}
            if places:
                runs = list(places.values())
                simulated = lines.styled(self.view, runs[0], regret_series(label, list(places), runs))
                if numeric and (exact := _exact_regret(label, places)):
                    series += [
                        replace(simulated, style="dots"),
                        replace(lines.styled(self.view, runs[0], exact), dashes=0),
                    ]
                else:
                    series.append(simulated)
        x_names = None if numeric else naming.value_texts(values)
        return Panel(name, x_label, "regret", series, log_x=numeric and spans_decades(values), x_names=x_names)


def _exact_regret(label: str, places: dict[float, RunView]) -> Series | None:
    """The expected regret at each x, where theory knows it."""
    from mabreport.analysis.theory.explore_first import expected_regret

    xs = sorted(places)
    if places[xs[0]].run.agent.policy != "explore_first":
        return None
    regrets = np.array([expected_regret(places[x].experiment, places[x].params["pulls"]) for x in xs], float)
    return Series(f"{label} (exact)", xs, regrets, style="dashed", legend=False) if np.isfinite(regrets).any() else None
