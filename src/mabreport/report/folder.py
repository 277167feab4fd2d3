"""Every file of a results folder."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mabreport.analysis.reduced import Reduced
from mabreport.core.experiment import Json
from mabreport.exhibits.figure import INDEX
from mabreport.report import latex
from mabreport.report.findings import Findings
from mabreport.report.page import Page
from mabreport.report.placing import Exhibits, Files
from mabreport.report.quotes import Source
from mabreport.report.text import Text
from mabreport.results.folder import REPORT, SUMMARY, summarise
from mabreport.study.model import Study


@dataclass(frozen=True)
class Parts:
    """What the earlier stages made."""

    study: Study
    reduced: Sequence[Reduced]
    comparison: Json
    overviews: Sequence[Files]
    """One for each of `stages.overview_scopes`."""
    details: Sequence[Files]


def results_folder(parts: Parts, citation: Json | None = None) -> tuple[Json, Iterator[tuple[str, bytes]]]:
    """The summary, and the files one at a time. A fault in the text or a template is raised before any of them."""
    study, source = parts.study, Source(parts.study, parts.reduced)
    summary, page = summarise(study, parts.reduced, parts.comparison), Page(study)
    found = Findings(summary)
    exhibits = Exhibits(found, parts.overviews[0], parts.details, page.macros)
    text = None if study.text is None else Text(source, exhibits)
    summary["claims"] = text.claims if text else []
    report = page.html(found, exhibits, text, citation)

    def files() -> Iterator[tuple[str, bytes]]:
        for scope in (exhibits.overview, *exhibits.details):
            yield from (
                (f"{scope.folder('figure')}/{name}", scope.files[name]) for name in scope.files if name != INDEX
            )
            yield from ((scope.table_file(table), table.csv()) for table in scope.tables.values())
        for key in latex.standard_keys(summary):
            source.quantity(*key)
        yield "values.tex", latex.values_tex(summary, source.quoted)
        yield SUMMARY, json.dumps(summary, indent=1, ensure_ascii=False, allow_nan=False).encode() + b"\n"
        yield REPORT, report

    return summary, files()
