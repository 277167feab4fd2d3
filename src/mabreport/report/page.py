"""report.html: each chapter's sections in turn, with their figures and tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from markupsafe import Markup

from mabreport.core.errors import TextError
from mabreport.core.experiment import Json
from mabreport.report.exhibits import Exhibits
from mabreport.report.markdown import mathml
from mabreport.report.provenance import Provenance
from mabreport.report.quotes import environment_named
from mabreport.report.sandbox import blaming
from mabreport.report.scope import Files, Scope
from mabreport.report.templates import Templates
from mabreport.report.text import Text
from mabreport.sections.across import Across
from mabreport.sections.catalogue import Chapter, chapters
from mabreport.sections.limits import MOST_WITH_FIGURES, draws_own_figures
from mabreport.sections.runs.section import arms_table
from mabreport.sections.view import EnvironmentView, RunView, StudyView, names
from mabreport.study.authors import full_name


@dataclass(frozen=True)
class Entry:
    """An item of the contents list. `NAME.html.j2` fills it."""

    name: str
    title: str

    @property
    def anchor(self) -> str:
        """The opening has one anchor, whichever section fills it."""
        return "findings" if self.name == Across.name else self.name


class Page:
    """`overviews` holds each chapter's drawn figures, and `details` each run's."""

    def __init__(self, view: StudyView, overviews: Sequence[Files], details: Sequence[Files]) -> None:
        self._view, self._chapters, self._templates = view, chapters(view), Templates(view.study)
        self._templates.jinja.filters |= {"full_name": full_name, "name": _set_apart, "names": _agent_names}
        self._templates.jinja.globals["math"] = mathml
        self._chapter_scopes = [_scope(*pair) for pair in zip(self._chapters, overviews, strict=True)]
        self._run_scopes = [
            Scope("run", files, [arms_table(run)], run.run.id, view.name(run))
            for run, files in zip(view.runs, details, strict=True)
        ]
        by_rank = sorted(view.runs, key=lambda run: run.standing.rank)
        self.scopes = [*self._chapter_scopes, *(self._run_scopes[run.index] for run in by_rank)]
        self._exhibits = Exhibits(self.scopes, lambda: self._templates["exhibits.html.j2"].module)

    def fetch(self, kind: str, name: str, owner: RunView | EnvironmentView | None) -> Callable[[], str]:
        """What gives the HTML of a figure or table of a run, an environment or the study, once its turn comes."""
        scope = self._scope_of(owner)
        if name not in self._exhibits.names(kind, scope):
            if isinstance(owner, RunView) and kind == "figure" and not draws_own_figures(self._view.study):
                raise TextError(
                    f"with several environments, agents have own figures only up to {MOST_WITH_FIGURES} runs."
                )
            if owner is None and any(name in self._exhibits.names(kind, other) for other in self._chapter_scopes):
                environment_named(self._view, None)
        return self._exhibits.fetch(kind, name, scope)

    def html(self, summary: Json, text: Text | None, citation: Json | None) -> bytes:
        """The page. Besides its own section, each template sees what is named here and in `_context`."""
        findings, *others = (Entry(section.name, section.title) for section in self._chapters[0].sections)
        contents = [findings, *([Entry("discussion", text.title or "Discussion")] if text else []), *others]
        contents += [Entry("provenance", "Provenance"), *([Entry("citation", "How to cite")] if citation else [])]
        shared = {
            "results": summary,
            "study": summary["study"],
            "text": text,
            "citation": citation,
            "contents": contents,
            "subheading": "h3",
            "stylesheet": self._templates.stylesheet,
            "exhibits": self._exhibits,
            "provenance": Provenance(self._view.study),
            "chapters": [self._context(chapter, chapter.view.environments[0]) for chapter in self._chapters[1:]],
        }
        with blaming(self._templates.files):
            page = self._templates["report.html.j2"].render(shared | self._context(self._chapters[0], None))
        self._templates.refuse_what_has_no_effect()
        return (text.placed_in(page) if text else page).encode() + b"\n"

    def _context(self, chapter: Chapter, home: EnvironmentView | None) -> dict[str, Any]:
        """The names whose meaning depends on the chapter. `home` is the environment of a nested one."""

        def place(kind: str, name: str, agent: RunView | None = None, environment: str | None = None) -> Markup:
            owner = agent or (home if environment is None else environment_named(self._view, environment))
            return Markup(self.fetch(kind, name, owner)())

        def available(kind: str, agent: RunView | None = None) -> list[str]:
            return self._exhibits.names(kind, self._scope_of(agent or home))

        return {
            "view": chapter.view if chapter.view.several else chapter.view.environments[0],
            "sections": {section.name: section for section in chapter.sections},
            "figure": partial(place, "figure"),
            "table": partial(place, "table"),
            "figures": partial(available, "figure"),
            "tables": partial(available, "table"),
            "prefix": f"{home.named.id}-" if home else "",
        }

    def _scope_of(self, owner: RunView | EnvironmentView | None) -> Scope:
        if isinstance(owner, RunView):
            return self._run_scopes[owner.index]
        return self._chapter_scopes[1 + owner.index if owner and self._view.several else 0]


def _scope(chapter: Chapter, files: Files) -> Scope:
    named = chapter.view.environments[0].named
    if chapter.is_nested:
        return Scope("environment", files, chapter.tables(), named.id, named.label)
    return Scope("study", files, chapter.tables())


def _set_apart(words: str) -> Markup:
    return Markup('<bdi class="name">{}</bdi>').format(words)


def _agent_names(runs: RunView | Sequence[RunView]) -> Markup:
    return _set_apart(names([runs] if isinstance(runs, RunView) else list(runs)))
