"""The report of a snapshot that has our templates and report code.

The author's text is not run. It may place figures and tables, which shifts their numbers and leaves a pointer where
they would have stood. So each exhibit is compared by its anchor, wherever it stands, and the rest of the page apart.
"""

import re
from dataclasses import replace

from mabreport.core.experiment import Json
from mabreport.report.folder import REPORT
from mabreport.report.page import Page
from mabreport.sections.view import EnvironmentView, RunView, StudyView
from mabreport.snapshot.audit.expected import Expected
from mabreport.snapshot.audit.outcomes import Differs, Outcomes, Uncompared, same_text
from mabreport.snapshot.audit.summary import PRESENTATION

_EXHIBIT = re.compile(r'(?s)<figure id="((?:figure|table)-[^"]*)".*?</figure>')
_POINTER = re.compile(r'(?s)<p class="pointer">See <a class="label" href="#([^"]*)">.*?</p>')
_NUMBERING = re.compile(r'(<a class="label" href="#[^"]*">\w+) \d+')
_OF_THE_TEXT = re.compile(
    r'(?s)<li><a href="#discussion">.*?</li>\s*|<section id="discussion">.*?</section>\s*(?=<section id=")'
)
_FILES_TO_SAVE = re.compile(r'(?s)(<section id="provenance">.*?)<ol>.*?</ol>')
_FORMULA = re.compile(r"(?s)<math\b.*?</math>")


def compare(stored: str, expected: Expected, summary: Json, citation: Json) -> Outcomes:
    """`summary` is what results.json should hold."""
    true, spare = _rendered(expected, summary, citation)
    exhibits = {found[1]: found[0] for found in _EXHIBIT.finditer(true + spare)}
    for found in _EXHIBIT.finditer(stored):
        if found[1] in exhibits:
            unnumbered = (_NUMBERING.sub(r"\1", html) for html in (found[0], exhibits[found[1]]))
            yield from same_text(f"{REPORT}#{found[1]}", *unnumbered)
        else:
            yield Differs(REPORT, f"the study has no {found[1]}")
    has_text = bool(summary["study"].get("text"))
    yield from same_text(REPORT, _skeleton(_OF_THE_TEXT.sub("", stored, 2) if has_text else stored), _skeleton(true))
    if has_text or summary["claims"]:
        yield Uncompared("the author's text and its claims")


def _rendered(expected: Expected, summary: Json, citation: Json) -> tuple[str, str]:
    """The page without a text, and the exhibits that only a text would place."""
    view = expected.view
    study = replace(view.study, settings=view.study.settings | {key: summary["study"][key] for key in PRESENTATION})
    view = StudyView(study, [run.reduced for run in view.runs], view.comparison)
    page = Page(view, expected.overviews, expected.details)
    html = page.html(summary, None, citation).decode()
    owners: dict[tuple[str, str], RunView | EnvironmentView] = {("run", run.run.id): run for run in view.runs}
    owners |= {("environment", environment.named.id): environment for environment in view.environments}
    spare = [
        page.fetch(kind, name, owners.get((scope.level, scope.id)))()
        for scope in page.scopes
        for kind, names in (("figure", scope.figures), ("table", scope.tables))
        for name in names
    ]
    return html, "".join(spare)


def _skeleton(page: str) -> str:
    """With an anchor in place of each exhibit. Of a formula its numbers stay, as a library writes the rest."""
    page = _POINTER.sub(r"[\1]", _EXHIBIT.sub(r"[\1]", page))
    page = _FORMULA.sub(lambda formula: " ".join(re.findall(r"\d+", re.sub("<[^>]*>", "", formula[0]))), page)
    return re.sub(r"\s*\n\s*", "\n", _FILES_TO_SAVE.sub(r"\1", page))
