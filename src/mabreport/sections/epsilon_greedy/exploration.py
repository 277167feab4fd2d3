"""Why some ε-greedy agents fall short of the long-run line."""

from collections.abc import Iterator
from functools import cached_property

from mabreport.core.notation import setting
from mabreport.exhibits.table import Table, numbers
from mabreport.sections import columns
from mabreport.sections.base import Section
from mabreport.sections.epsilon_greedy.line import LongRunNumbers, falling_short
from mabreport.sections.view import MOST_LISTED, EnvironmentView, RunView


class Exploration(Section[EnvironmentView]):
    name, title = "exploration", "Short of the line"

    @cached_property
    def short(self) -> dict[RunView, LongRunNumbers]:
        return falling_short(self.view.runs)

    @property
    def applies(self) -> bool:
        return bool(self.short)

    @property
    def has_findings(self) -> bool:
        return True

    @property
    def mentioned(self) -> list[RunView]:
        return [self.furthest, *list(self.short)[:MOST_LISTED]]

    @property
    def furthest(self) -> RunView:
        return max(self.short, key=lambda run: self.short[run].line - run.final.second_half_reward.mean)

    @property
    def locked_in(self) -> RunView | None:
        """A run that keeps the first arm to pay."""
        return next((run for run, theory in self.short.items() if theory.lock_in), None)

    def tables(self) -> Iterator[Table]:
        if (run := self.locked_in) and (theory := self.short[run].lock_in):
            yield Table(
                "lock_in",
                f"The arm that is kept: {run.label}",
                "Theory is for a long episode, and the observed values are means across episodes.",
                [
                    columns.arms(self.view.named),
                    numbers("True mean", self.view.experiment.environment.means or (), setting),
                    numbers("Chance to be kept, pᵢ/Σp", theory.kept, 3),
                    numbers("Share of pulls, observed", theory.share_of_pulls, 3),
                    columns.beside("Mean estimate, pᵢ²/Σp", theory.estimates, run.final.estimates),
                    columns.means("Mean estimate, observed", run.final.estimates),
                ],
            )
