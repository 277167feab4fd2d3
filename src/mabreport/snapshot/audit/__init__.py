"""Holds each file of a snapshot's results to the data, without running anything of the snapshot's.

`expected` makes the files anew. Where the snapshot has our report code, they must come out the same, words and
pictures included. Otherwise only numbers count: `summary`, `tables` and `latex` look each one up by what it stands
for, and say so where they cannot.
"""

import json
from functools import cached_property

from mabreport.core.errors import ResultsError
from mabreport.evaluation import Evaluation
from mabreport.report.folder import REPORT, VALUES
from mabreport.results.summary import SUMMARY
from mabreport.snapshot import bag, origin
from mabreport.snapshot.archive import Archive
from mabreport.snapshot.audit import latex, page, summary, tables
from mabreport.snapshot.audit.expected import Expected
from mabreport.snapshot.audit.outcomes import (
    OTHER_RELEASE,
    THE_REPORT,
    Differs,
    Outcome,
    Outcomes,
    Uncompared,
    same_text,
)
from mabreport.snapshot.audit.views import Repeated, from_the_data, names_fit
from mabreport.snapshot.citation import citation
from mabreport.snapshot.opening import results_in

_FLOAT16 = ("float16", "naive", "running_sum", "demo_", ".precision", REPORT)
"""What the place of a difference has in its name, if NumPy's way of summing float16 can cause it."""


class Audit:
    """A verified snapshot beside a fresh simulation of its study."""

    def __init__(self, snapshot: Archive, fresh: Evaluation) -> None:
        self._snapshot, self._fresh, self._frozen = snapshot, fresh, results_in(snapshot)
        self._stored, self._members = self._frozen.result, snapshot.within(bag.RESULTS)
        self._same_data = self._stored.digest == fresh.result.digest
        self._exact = self._same_data and origin.has_our_report_code(snapshot)

    def outcomes(self) -> list[Outcome]:
        """Each difference, and each thing that could not be compared."""
        try:
            found = [outcome for name in self._members for outcome in self.compare(name, self._read(name))]
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise ResultsError(f"{self._snapshot.path}: its results are damaged ({error!r:.200}).") from error
        if self._exact:
            wanted = [*self._expected.files, VALUES, REPORT]
            found += [Differs(name, "the file is missing") for name in wanted if name not in self._members]
        else:
            found.append(Uncompared(THE_REPORT, OTHER_RELEASE))
        if not self._same_data:
            why = "the stored data cannot be made again"
            found = [outcome for outcome in found if isinstance(outcome, Differs)]
            return [*found, *(Uncompared(what, why) for what in (THE_REPORT, "the pictures", "all other numbers"))]
        return self._allowing_for_numpy(found)

    def compare(self, name: str, content: bytes) -> Outcomes:
        """What is wrong with this content, as the file of this name in the results folder."""
        text = content.decode(errors="replace")
        if name == SUMMARY:
            yield from self._summary(text)
        elif name == VALUES:
            yield from latex.values(text, self._expected, self._stored, self._exact)
        elif name == REPORT:
            yield from self._report(text) if self._exact else ()
        elif self._exact and name in self._expected.files:
            yield from self._same_file(name, text)
        elif self._exact:
            yield Uncompared("the PDF figures") if name.endswith(".pdf") else Differs(name, "no build writes this file")
        elif name.endswith(".csv"):
            yield from tables.compare(name, text, self._expected)
        elif name.endswith(".tex") and (source := name.removesuffix(".tex") + ".csv") in self._members:
            yield from latex.table(name, text, tables.read(self._read(source).decode(errors="replace")))
        else:
            yield Uncompared("the pictures" if name.endswith((".svg", ".pdf")) else name, OTHER_RELEASE)

    def _read(self, name: str) -> bytes:
        return self._snapshot.read(self._members[name])

    @cached_property
    def _expected(self) -> Expected:
        figures = (name for name in self._members if name.startswith("figures/") and name.endswith(".csv"))
        headings = (tables.headings(self._read(name)) for name in figures)
        drawn = {heading.removeprefix("'") for row in headings if row[:1] == ["step"] for heading in row}
        if self._same_data:
            return Expected(from_the_data(self._fresh, self._stored), self._stored.format, drawn)
        return Repeated(self._fresh, self._frozen, drawn)

    def _same_versions(self, *packages: str) -> bool:
        return all(self._stored.versions.get(name) == self._fresh.result.versions[name] for name in packages)

    def _same_file(self, name: str, text: str) -> Outcomes:
        """A number of a CSV file is named by its line and column."""
        if anywhere := list(same_text(name, text, self._expected.files[name].decode())):
            cells = tables.compare(name, text, self._expected) if name.endswith(".csv") else ()
            yield from [cell for cell in cells if isinstance(cell, Differs)] or anywhere

    def _summary(self, text: str) -> Outcomes:
        stored = json.loads(text)
        yield from names_fit(self._stored, self._fresh.result)
        if self._same_data:
            same_checks = self._exact and self._same_versions("numpy", "scipy")
            yield from summary.compare(stored, self._fresh, self._exact, same_checks)
        else:
            yield from summary.same_parameters(stored, self._fresh)

    def _report(self, text: str) -> Outcomes:
        if self._stored.study.get("templates"):
            yield Uncompared(THE_REPORT, "its study has templates of its own")
            return
        about = json.loads(self._snapshot.read(bag.ABOUT))
        cited = citation(self._fresh.study.settings, about["id"], about["frozen"])
        as_stored = {key: self._frozen.summary[key] for key in summary.DESCRIPTIONS}
        yield from page.compare(text, self._expected, self._fresh.summary | as_stored, cited)

    def _allowing_for_numpy(self, found: list[Outcome]) -> list[Outcome]:
        """The naive float16 figures depend on NumPy's release, and a later one may mend the fault that they show."""
        places = {each: f"{each.file} {each.how}" for each in found if isinstance(each, Differs)}
        if self._same_versions("numpy") or not any(".precision.naive_std" in place for place in places.values()):
            return found
        excused = {each for each, place in places.items() if any(word in place for word in _FLOAT16)}
        why = "this release of NumPy sums float16 otherwise"
        return [
            *(each for each in found if each not in excused),
            *(Uncompared(what, why) for what in (THE_REPORT, "the float16 figures")),
        ]
