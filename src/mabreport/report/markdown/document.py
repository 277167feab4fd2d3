"""Turns a text's tokens into HTML: headings, formulas, images, links and citations."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from html import unescape
from typing import TYPE_CHECKING

from markdown_it.token import Token
from markupsafe import Markup, escape

from mabreport.core.errors import TextError
from mabreport.report.markdown import formulas, images
from mabreport.report.markdown.anchors import Anchors
from mabreport.report.markdown.markers import ANCHOR, SHOW_IN_HTML
from mabreport.report.markdown.parser import attributes, parser
from mabreport.report.markdown.reading import Fault, html_token, words
from mabreport.study.text import AuthorText
from mabreport.study.text.images import IMAGE_BYTES, is_local
from mabreport.study.text.pieces import ATTRIBUTES

if TYPE_CHECKING:
    from mabreport.report.markdown.citations import Citations

_FIT_FOR_A_TITLE = re.compile(r"text|text_special|emoji|code_inline|formula|(em|strong|s)_(open|close)")
_WIDTH = re.compile(r"([\d.]+)(%|px|cm|mm|in|pt|em)?")


class Document:
    """Every fault is raised on creation, but a dead link, which shows only once the whole page is known."""

    def __init__(self, tokens: list[Token], text: AuthorText, citations: "Citations | None", fault: Fault) -> None:
        self._tokens, self._text, self._fault, self._embedded = tokens, text, fault, 0
        self.anchors = Anchors(fault)
        self._name_anchors()
        has_title = self._move_headings()
        self._convert_formulas()
        for token in tokens:
            token.children = token.children and list(self._with_images(token.children))
        if citations:
            self._cite(citations)
        for link in self._all("link_open"):
            self._resolve(link)
        self.title = self._take_title() if has_title else None
        """The opening heading, if it stands above all the others."""

    def html(self) -> Markup:
        """Figures and tables take their numbers now, so ask when the page has reached the text."""
        for index, token in enumerate(self._tokens):
            for child in token.children or []:
                if child.type == "block":
                    child.type, child.content = "html_inline", str(child.meta["block"]())
                    self._tokens[index - 1].hidden = self._tokens[index + 1].hidden = True  # no <p> may hold a figure
        return Markup('<div class="text">\n{}</div>').format(_rendered(self._tokens))

    def _all(self, kind: str) -> list[Token]:
        return [token for block in self._tokens for token in (block, *(block.children or [])) if token.type == kind]

    @contextmanager
    def _blaming(self, token: Token) -> Iterator[None]:
        try:
            yield
        except TextError as error:
            raise self._fault(token.meta["line"], str(error)) from error

    def _name_anchors(self) -> None:
        """Those that the author names come first, so that a heading's own words never take such a name."""
        headings = [
            (token, self._tokens[i + 1]) for i, token in enumerate(self._tokens) if token.type == "heading_open"
        ]
        for heading, inline in headings:
            last = inline.children[-1] if inline.children else None
            if last and last.type == "text" and (found := re.search(rf"\s*({ATTRIBUTES})$", last.content)):
                last.content, heading.meta = last.content[: found.start()], heading.meta | attributes(found[1])
        for token in (*self._all("heading_open"), *self._all("image")):
            if "id" in token.meta:
                token.attrs["id"] = self.anchors.add(token.meta["id"], token.meta["line"])
        for token in self._all("anchor"):
            _become_html(token, Markup('<span id="{}"></span>').format(self.anchors.add_free(token.meta["id"])))
        for heading, inline in headings:
            if "id" not in heading.attrs:
                heading.attrs["id"] = self.anchors.add_heading(words(inline.children or []))

    def _move_headings(self) -> bool:
        """The section's own heading is an h2, so the text's start at h3. Returns whether the first is the title."""
        headings = self._all("heading_open")
        levels = [int(heading.tag[1]) for heading in headings]
        has_title = (
            bool(headings)
            and headings[0] is self._tokens[0]
            and all(level > levels[0] for level in levels[1:])
            and all(_FIT_FOR_A_TITLE.fullmatch(token.type) for token in self._tokens[1].children or [])
        )
        top = min(levels[has_title:], default=1)
        for token in (*headings, *self._all("heading_close")):
            token.tag = f"h{min(int(token.tag[1]) - top + 3, 6)}"
        return has_title

    def _take_title(self) -> Markup:
        heading, inline, _ = self._tokens[:3]
        self._tokens[:3] = [html_token(Markup('<span class="start" id="{}"></span>').format(heading.attrs["id"]), 0)]
        return _rendered([inline])

    def _convert_formulas(self) -> None:
        tokens = self._all("formula")
        try:
            converted = formulas.convert([token.meta["latex"] for token in tokens])
        except formulas.FormulaError as error:
            raise self._fault(tokens[error.index].meta["line"], str(error)) from error
        for token, html in zip(tokens, converted, strict=True):
            for label in re.findall(rf' id="{ANCHOR}([^"]*)"', html):
                self.anchors.add(unescape(label), token.meta["line"])
            if re.fullmatch(r"<math[^>]*></math>", html):  # it only defines macros
                html = ""
            _become_html(
                token, f'<span class="display">{html}</span>' if html and token.meta["latex"].display else html
            )

    def _with_images(self, tokens: list[Token]) -> Iterator[Token]:
        """A local image is embedded. A remote one becomes a link, or the words of the link that it is in."""
        in_link = False
        for token in tokens:
            in_link = token.type == "link_open" or (in_link and token.type != "link_close")
            if token.type == "emoji":
                token.type = "text"
            elif token.type == "image":
                address, alt = str(token.attrs["src"]), words(token.children or [])
                if is_local(address) or address.startswith(("data:", "attachment:")):
                    _become_html(token, self._image(token, address, alt))
                else:
                    shape = "<span{2}>{1}</span>" if in_link else '<a href="{0}"{2}>{1}</a>'
                    _become_html(token, Markup(shape).format(address, alt or address, _named(token, "id", "title")))
            yield token

    def _image(self, token: Token, address: str, alt: str) -> Markup:
        with self._blaming(token):
            source = images.embedded(address, self._text)
            self._embedded += len(source) * 3 // 4
            if self._embedded > 2 * IMAGE_BYTES:
                raise TextError(f"the images, counted each time that they are shown, pass {2 * IMAGE_BYTES:,} bytes.")
        sizes = {name: _WIDTH.fullmatch(token.meta.get(name, "")) for name in ("width", "height")}
        if style := ";".join(f"{name}:{size[1]}{size[2] or 'px'}" for name, size in sizes.items() if size):
            token.attrs["style"] = style
        return Markup('<img src="{}" alt="{}"{}>').format(source, alt, _named(token, "id", "title", "style"))

    def _cite(self, citations: "Citations") -> None:
        tokens = self._all("citation")
        for token in tokens:
            with self._blaming(token):
                citations.register(token.meta["key"], self.anchors)
        for token in tokens:
            _become_html(token, citations.link(token.meta["key"], token.meta["shape"]))
        if tokens:
            notes = next(iter(self._all("footnote_block_open")), None)
            end = self._tokens.index(notes) if notes else len(self._tokens)
            ends_with_heading = self._tokens[end - 1].type == "heading_close"  # as pandoc's authors leave it
            heading = (
                "" if ends_with_heading else f'<h3 id="{self.anchors.add_heading("References")}">References</h3>\n'
            )
            self._tokens.insert(end, html_token(heading + citations.references(), 0))

    def _resolve(self, link: Token) -> None:
        address = str(link.attrs["href"])
        if address.startswith("data:"):
            raise self._fault(link.meta["line"], "a link cannot hold a file. Write ![…](…) to show it as an image.")
        if address.startswith("#"):
            link.attrs["href"] = "#" + self.anchors.target(address[1:], link.meta["line"])


def _become_html(token: Token, html: str) -> None:
    token.type, token.content, token.children = "html_inline", str(html), None


def _named(token: Token, *names: str) -> Markup:
    """Those of these attributes that a token has, as HTML."""
    return Markup("".join(f' {name}="{escape(token.attrs[name])}"' for name in names if name in token.attrs))


def _rendered(tokens: list[Token]) -> Markup:
    return Markup(parser().renderer.render(tokens, parser().options, {}).translate(SHOW_IN_HTML))
