"""Other people's numbers beside ours."""

from collections.abc import Iterator

from mabreport.analysis.estimate import Estimate
from mabreport.analysis.published import Agreement
from mabreport.core.notation import decimals, fixed
from mabreport.exhibits.table import Column, Table, numbers, words
from mabreport.sections import columns
from mabreport.sections.base import Section
from mabreport.sections.view import RunView, StudyView

QUANTITIES = {"regret": "regret", "mean_reward": "mean reward", "best_share": "share of pulls on a best arm"}
VERDICTS = {"agrees": "✓ agrees", "differs": "✗ differs"}


class Published(Section[StudyView]):
    name, title = "published", "Published values"
    quantities = QUANTITIES

    @property
    def values(self) -> list[Agreement]:
        return self.view.comparison.published

    @property
    def differing(self) -> list[Agreement]:
        return [value for value in self.values if value.verdict == "differs"]

    @property
    def untested(self) -> list[Agreement]:
        """One episode has no sampling error to judge a difference by."""
        return [value for value in self.values if value.tolerance is None]

    @property
    def applies(self) -> bool:
        return bool(self.values)

    @property
    def has_findings(self) -> bool:
        return True

    @property
    def urgent(self) -> bool:
        return bool(self.differing)

    @property
    def mentioned(self) -> list[RunView]:
        return list(map(self.run, self.differing))

    def run(self, value: Agreement) -> RunView:
        return self.view.runs[value.agent]

    def ours(self, value: Agreement) -> Estimate:
        return Estimate(value.observed, None, value.ci)

    def theirs(self, value: Agreement) -> str:
        """With the digits that it was typed with."""
        rounding = self.view.study.published[self.values.index(value)].rounding
        return fixed(value.value, max(decimals(2.5 * rounding) - 1, 0) if rounding else decimals(None, value.value))

    def tables(self) -> Iterator[Table]:
        values, ours = self.values, list(map(self.ours, self.values))
        verdicts = ["cannot tell" if value.tolerance is None else VERDICTS[value.verdict] for value in values]
        yield Table(
            "published",
            "Published values beside ours",
            f"Two values agree if they are no further apart than the tolerance.{columns.interval_note(self.view)}",
            [
                columns.agents(self.view, list(map(self.run, values))),
                Column("Published", list(map(self.theirs, values)), {"Published": [value.value for value in values]}),
                columns.estimates("Ours", ours),
                Column("Verdict", verdicts, {"Verdict": [value.verdict for value in values]}, "words"),
                columns.beside("Tolerance", (value.tolerance for value in values), ours),
                words("Quantity", (QUANTITIES[value.quantity] for value in values)),
                numbers("Step", (value.step for value in values), 0),
                words("Source", (value.source for value in values)),
            ],
        )
