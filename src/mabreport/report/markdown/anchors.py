"""The ids in an author's text, and the links to them and to the rest of the page."""

import html
import re
from collections.abc import Callable
from difflib import get_close_matches
from itertools import count
from urllib.parse import unquote

from mabreport.core.errors import TextError
from mabreport.report.markdown.markers import ANCHOR


class Anchors:
    """The author's ids are written after `markers.ANCHOR`, and `placed_in` gives them their final names."""

    def __init__(self, fault: Callable[[int, str], TextError]) -> None:
        self._fault = fault
        self._own: set[str] = set()
        self._spellings: dict[str, str] = {}
        self._links_to_page: dict[str, int] = {}

    def add(self, name: str, line: int) -> str:
        """The id for an anchor that the author has named."""
        if name in self._own:
            raise self._fault(line, f"the anchor #{name} is already in use. Rename one of the two.")
        self._own.add(name)
        return ANCHOR + name

    def add_free(self, stem: str) -> str:
        """A new id, which is numbered if `stem` is taken."""
        name = next(name for n in count() if (name := f"{stem}-{n}" if n else stem) not in self._own)
        self._own.add(name)
        return ANCHOR + name

    def add_heading(self, words: str) -> str:
        """The id that GitHub gives a heading. Links may also spell it as Jupyter or pandoc does."""
        anchor = self.add_free(_slug(words) or "section")
        self._spellings.setdefault(_letters(words), anchor)
        self._spellings.setdefault(_letters(words).lstrip("0123456789"), anchor)
        return anchor

    def target(self, fragment: str, line: int) -> str:
        """The id that a link to `#fragment` leads to. Ask only once every anchor has been added."""
        name = unquote(fragment)
        if name in self._own:
            return ANCHOR + name
        self._links_to_page.setdefault(name, line)
        return ANCHOR * 2 + name

    def placed_in(self, page: str) -> str:
        """The whole page, where an id of the author's that the page has too is prefixed. A dead link is an error."""
        ours = {html.unescape(name) for name in re.findall(rf' id="([^"{ANCHOR}]*)"', page)} | {"", "top"}
        final = {}
        for name in sorted(self._own):
            final[ANCHOR + name] = name
            while final[ANCHOR + name] in ours or (final[ANCHOR + name] != name and final[ANCHOR + name] in self._own):
                final[ANCHOR + name] = f"text-{final[ANCHOR + name]}"
        for name, line in self._links_to_page.items():
            if name not in ours and _letters(name) not in self._spellings:
                close = get_close_matches(name, sorted(ours | self._own), 1)
                hint = f"Did you mean #{close[0]}?" if close else "Give a heading that anchor, as in ## Title {#name}."
                raise self._fault(line, f"the link to #{name} leads nowhere. {hint}")
            final[ANCHOR * 2 + name] = name if name in ours else final[self._spellings[_letters(name)]]
        return re.sub(
            rf'{ANCHOR}[^"<>]*(?=")', lambda found: html.escape(final.get(html.unescape(found[0]), found[0])), str(page)
        )


def _slug(words: str) -> str:
    return re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")


def _letters(words: str) -> str:
    return re.sub(r"[\W_]", "", words.lower())
