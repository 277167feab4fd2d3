"""`[@key]` citations in author-year style, and the list of references. citeproc-py formats both."""

import re
from collections import defaultdict
from functools import cached_property
from string import ascii_lowercase
from types import SimpleNamespace
from typing import NamedTuple

from citeproc import Citation, CitationItem, CitationStylesBibliography, CitationStylesStyle, formatter  # type: ignore[import-untyped]
from citeproc.source.json import CiteProcJSON  # type: ignore[import-untyped]
from markupsafe import Markup, escape

from mabreport.core.experiment import Json
from mabreport.report.markdown.anchors import Anchors
from mabreport.report.markdown.bibtex import Library
from mabreport.study.text import Bibliography

_STYLE = "harvard-cite-them-right"
# citeproc-py's own HTML leaves names and titles unescaped. So it writes plain text, with these around italics.
_ITALIC, _UPRIGHT = "\ufdd6", "\ufdd7"
_FORMATTER = SimpleNamespace(**vars(formatter.plain) | {"Italic": lambda text: f"{_ITALIC}{text}{_UPRIGHT}"})


class _Formatted(NamedTuple):
    authors: Markup
    year: Markup
    reference: Markup


class Citations:
    """First `register` every citation, since two works of the same authors and year are told apart by a letter."""

    def __init__(self, bibliography: Bibliography) -> None:
        self.library = Library(bibliography)
        self._works: dict[str, Json] = {}
        self._anchors: dict[str, str] = {}

    def register(self, key: str, anchors: Anchors) -> None:
        """Note that a work is cited. An unknown one is a TextError."""
        if key not in self._works:
            self._works[key] = self.library.work(key)
            self._anchors[key] = anchors.add_free(f"ref-{key}")

    def link(self, key: str, shape: str) -> Markup:
        """A link to the work's reference. `shape` is its words, with `{authors}` and `{year}` to fill in."""
        shown = Markup(shape).format(**self._formatted[key]._asdict())
        return Markup('<a class="citation" href="#{}">{}</a>').format(self._anchors[key], shown)

    def references(self) -> str:
        """The cited works, in alphabetical order."""
        ordered = sorted(self._works, key=lambda key: self._formatted[key].reference.striptags().casefold())
        item = Markup('<li id="{}">{}</li>\n')
        items = "".join(item.format(self._anchors[key], self._formatted[key].reference) for key in ordered)
        return f'<ul class="references">\n{items}</ul>\n'

    @cached_property
    def _formatted(self) -> dict[str, _Formatted]:
        alike = defaultdict(list)
        for key, formatted in _format(self._works).items():
            alike[formatted.authors, formatted.year].append(key)
        lettered = {
            key: self._works[key] | {"year-suffix": letter}
            for keys in alike.values()
            if len(keys) > 1
            for key, letter in zip(keys, ascii_lowercase, strict=False)
        }
        return _format(self._works | lettered)


def _format(works: dict[str, Json]) -> dict[str, _Formatted]:
    source = CiteProcJSON([work | {"id": str(number)} for number, work in enumerate(works.values())])
    bibliography = CitationStylesBibliography(CitationStylesStyle(_STYLE, validate=False), source, _FORMATTER)
    formatted = {}
    for number, key in enumerate(works):
        bibliography.register(citation := Citation([item := CitationItem(str(number))]))
        authors, _, year = str(bibliography.cite(citation, None))[1:-1].rpartition(", ")
        reference = "".join(map(str, bibliography.style.render_bibliography([item])))
        formatted[key] = _Formatted(_html(authors), _html(year), _with_link(_html(reference)))
    return formatted


def _html(formatted: str) -> Markup:
    return Markup(str(escape(formatted)).replace(_ITALIC, "<i>").replace(_UPRIGHT, "</i>"))


def _with_link(reference: Markup) -> Markup:
    return Markup(re.sub(r"https?://[^\s<]*[^\s<.,]", r'<a href="\g<0>">\g<0></a>', str(reference)))
