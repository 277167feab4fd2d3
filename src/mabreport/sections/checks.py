"""What was checked, what was not, and why."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from mabreport.analysis.comparison import CheckMeaning
from mabreport.analysis.verdict import CheckResult, Verdict
from mabreport.core.notation import decimals, fixed
from mabreport.exhibits.table import Column, Table, verdicts, words
from mabreport.sections import columns
from mabreport.sections.base import Section
from mabreport.sections.view import RunView, StudyView


def _passed_subjects(run: RunView) -> set[str]:
    return {check.subject for check in run.checks if check.verdict == "pass"}


def what_was_checked(run: RunView) -> tuple[Verdict, str]:
    """The run's verdict as a whole, and a few words for it. It passes only if something checked its policy."""
    if any(check.verdict == "fail" for check in run.checks):
        return "fail", "✗ failed"
    passed = _passed_subjects(run)
    if "policy" in passed:
        return "pass", "✓ policy and environment" if "environment" in passed else "✓ policy only"
    return "not_applicable", "policy not checked"


@dataclass(frozen=True)
class Group:
    """The runs of which one thing is true of one check."""

    name: str
    check: CheckMeaning
    words: str
    runs: list[RunView]


class Checks(Section[StudyView]):
    name, title = "checks", "Checks"

    @cached_property
    def results(self) -> list[tuple[RunView, CheckResult]]:
        return [(run, check) for run in self.view.runs for check in run.checks]

    @property
    def failed(self) -> list[tuple[RunView, CheckResult]]:
        return [(run, check) for run, check in self.results if check.verdict == "fail"]

    @cached_property
    def applied(self) -> Counter[str]:
        """How many checks gave a verdict, by subject."""
        return Counter(check.subject for _, check in self.results if check.verdict != "not_applicable")

    @property
    def not_applied(self) -> int:
        return len(self.results) - self.applied.total()

    @property
    def unchecked(self) -> list[RunView]:
        """The runs whose policy nothing checked."""
        return [run for run in self.view.runs if what_was_checked(run)[0] == "not_applicable"]

    @property
    def risk(self) -> float:
        return self.view.comparison.false_alarm_risk

    def about(self, check: CheckResult) -> CheckMeaning:
        return self.view.comparison.meanings[check.name]

    @property
    def definitions(self) -> dict[str, dict[str, CheckMeaning]]:
        """Every check that concerns the study, by its subject and its name."""
        subjects = {check.name: check.subject for _, check in self.results}
        meanings = self.view.comparison.meanings.items()
        found = {
            subject: {name: meaning for name, meaning in meanings if subjects[name] == subject}
            for subject in ("policy", "environment", "bookkeeping")
        }
        return {subject: checks for subject, checks in found.items() if checks}

    def _grouped(self, statements: Iterator[tuple[RunView, CheckResult, str]]) -> list[Group]:
        groups: dict[tuple[str, str], Group] = {}
        for run, check, text in statements:
            groups.setdefault((check.name, text), Group(check.name, self.about(check), text, [])).runs.append(run)
        return list(groups.values())

    @property
    def reasons(self) -> dict[str, list[Group]]:
        """The checks that were not applied, by the reason."""
        unapplied = ((run, check, check.reason) for run, check in self.results if check.verdict == "not_applicable")
        reasons: dict[str, list[Group]] = {}
        for group in self._grouped(unapplied):
            reasons.setdefault(group.words, []).append(group)
        return reasons

    @property
    def coverage(self) -> list[Group]:
        """The data that each check of a policy looked at, where that is not all of it."""
        results = ((run, check) for run, check in self.results if check.subject == "policy")
        return self._grouped((run, check, check.covered) for run, check in results if check.covered)

    @property
    def not_reached(self) -> list[Group]:
        """The points at which behaviour changes that lie outside that data."""
        return self._grouped((run, check, point) for run, check in self.results for point in check.not_reached)

    def written(self, check: CheckResult, value: float | None) -> str:
        """One of a check's numbers, rounded by its tolerance."""
        return "" if value is None else fixed(value, decimals(check.tolerance, check.expected))

    def tables(self) -> Iterator[Table | None]:
        yield self._verdicts()
        yield self._every_check()

    def _verdicts(self) -> Table | None:
        applied = {check.name for _, check in self.results if check.verdict != "not_applicable"}
        matrix = [
            verdicts(about.title, (check.verdict if (check := run.check(name)) else None for run in self.view.runs))
            for name, about in self.view.comparison.meanings.items()
            if name in applied
        ]
        note = "A cell is empty where the check is about other agents." if any("" in c.cells for c in matrix) else ""
        return Table("verdicts", "Verdicts", note, [columns.agents(self.view), *matrix]) if matrix else None

    def _every_check(self) -> Table:
        checks = [check for _, check in self.results]

        def column(key: str) -> Column:
            values = [getattr(check, key) for check in checks]
            return Column(key.title(), list(map(self.written, checks, values)), {key.title(): values})

        return Table(
            "checks",
            "Every check",
            "A check of several values shows the one that uses most of its tolerance.",
            [
                columns.agents(self.view, [run for run, _ in self.results]),
                words("Check", (self.about(check).title for check in checks)),
                *map(column, ("expected", "observed", "tolerance")),
                verdicts("Verdict", (check.verdict for check in checks)),
                words("Reason", (check.reason for check in checks)),
            ],
        )
