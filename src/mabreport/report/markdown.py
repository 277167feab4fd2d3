"""Markdown with formulas, as HTML in which nothing of the author's can run or be fetched."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from html import unescape
from typing import Any
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath.index import dollarmath_plugin
from mdit_py_plugins.footnote.index import footnote_plugin

from mabreport.core.errors import TextError

Slots = Mapping[str, Callable[[], str]]
"""HTML of our own, by the marker that holds its place in the Markdown."""

_MARKER = re.compile("\ue000\\w+\ue001")
_MATH_ATTRIBUTES = (
    "accent columnalign display displaystyle fence form linethickness lspace mathvariant maxsize minsize "
    "movablelimits rspace scriptlevel stretchy width"
)


class FormulaError(TextError):
    """Its argument is the formula."""


def marker(number: int, block: bool) -> str:
    return f"\ue000{'block' if block else 'inline'}{number}\ue001"


def escaped(text: str) -> str:
    """As Markdown that shows just this text."""
    return re.sub(r"[\\`*_\[\]<>&$|~#^]|^[-+=]|(?<=\d)[.)](?= )", r"\\\g<0>", text)


def mathml(formula: str, block: bool = False) -> Markup:
    """latex2mathml's own serialiser lets tags and links through, so its tree is cleaned and written here."""
    spelt_out = re.sub(r"\\arg(?![a-zA-Z])|\\arg(?=max|min)(\w{3})", r"\\operatorname{arg\1}", formula)
    try:
        root = convert_to_element(spelt_out, display="block" if block else "inline")
    except Exception as error:  # its errors share no base
        raise FormulaError(formula) from error
    for element in root.iter():
        element.text = unescape(element.text or "")
        element.attrib = {key: value for key, value in element.items() if key in _MATH_ATTRIBUTES.split()}
        if element.tag == "mi" and re.match(r"\\[a-zA-Z]", element.text):  # a command that it does not know
            raise FormulaError(formula)
        if element.tag in ("mi", "mo") and re.fullmatch("[a-z]{2,}", element.text):  # a function, such as ln
            element.tag, element.attrib = "mo", element.attrib | {"lspace": "0.15em", "rspace": "0.15em"}
    return Markup(ElementTree.tostring(root, "unicode", short_empty_elements=False))


@cache
def _parser() -> MarkdownIt:
    def text(_: Any, tokens: Sequence[Token], index: int, options: Any, slots: Slots) -> str:
        return _MARKER.sub(lambda match: slots.get(match[0], str)(), str(escape(tokens[index].content)))

    def formula(source: str, options: dict[str, Any]) -> str:
        return mathml(source, options["display_mode"])

    parser = MarkdownIt("js-default").disable("image").use(footnote_plugin, inline=False)
    parser.use(
        dollarmath_plugin,
        allow_labels=False,
        allow_space=False,
        allow_digits=False,
        double_inline=True,
        renderer=formula,
    )
    parser.add_render_rule("text", text)
    return parser


def inline(source: str) -> Markup:
    return Markup(_parser().renderInline(source))


def plain(source: str) -> str:
    """The words of one paragraph, without their markup."""
    words = (
        token.content or " " * token.type.endswith("break") for token in _parser().parseInline(source)[0].children or []
    )
    return " ".join("".join(char if char.isprintable() else " " for char in "".join(words)).split())


def split_title(source: str) -> tuple[str | None, list[Token]]:
    """An opening heading that has no equal is the title. The other headings are moved to start at h3."""
    tokens, title = _parser().parse(source), None
    levels = [int(token.tag[1]) for token in tokens if token.type == "heading_open"]
    if tokens and tokens[0].type == "heading_open" and all(level > levels[0] for level in levels[1:]):
        title, tokens, levels = plain(tokens[1].content), tokens[3:], levels[1:]
    for index, token in enumerate(tokens):
        if token.type.startswith("heading"):
            token.tag = f"h{min(int(token.tag[1]) - min(levels) + 3, 6)}"
        elif token.type == "inline" and _MARKER.fullmatch(token.content) and "block" in token.content:
            tokens[index - 1].hidden = tokens[index + 1].hidden = True  # a figure cannot stand inside a paragraph
    return title, tokens


def html(tokens: list[Token], slots: Slots) -> Markup:
    return Markup(_parser().renderer.render(tokens, _parser().options, dict(slots)))
