"""Every file of a results folder."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mabreport.core.experiment import Json
from mabreport.report import latex
from mabreport.report.assembly import study_result
from mabreport.report.page import Page
from mabreport.report.quotes import Source
from mabreport.report.scope import Files
from mabreport.report.text import Text
from mabreport.results import summary
from mabreport.sections.view import StudyView

REPORT, VALUES = "report.html", "values.tex"


@dataclass(frozen=True)
class Rendered:
    summary: Json
    """The content of results.json."""
    files: Iterator[tuple[str, bytes]]
    """Every file of the results folder, made one at a time."""
    verdicts: str
    """The counts of checks and claims, in a line."""
    failures: list[str]
    """A line for each failed check and each claim that does not hold."""
    notes: list[str]
    """Other lines that the user should see."""


def results_folder(
    view: StudyView, overviews: Sequence[Files], details: Sequence[Files], citation: Json | None
) -> Rendered:
    """`overviews` goes by chapter, and `details` by run. A fault in the text or a template is raised at once."""
    page, source = Page(view, overviews, details), Source(view)
    text = Text(source, page) if view.study.text else None
    result = study_result(view, text.claims if text else [])
    written = summary.write_summary(result)
    report = page.html(written, text, citation)

    def files() -> Iterator[tuple[str, bytes]]:
        for scope in page.scopes:
            yield from scope.published_files()
        yield VALUES, latex.values_tex(source, result.digest)
        yield summary.SUMMARY, json.dumps(written, indent=1, ensure_ascii=False, allow_nan=False).encode() + b"\n"
        yield REPORT, report

    return Rendered(written, files(), summary.verdicts(result), summary.failures(result), summary.notes(result))
