"""Cuts a text into prose, code, formulas, comments and Jinja tags, because braces mean something else in each."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import accumulate
from typing import NamedTuple

from mabreport.study.text.formulas import OPENER, SAME_PARAGRAPH, Formula, formula_at, line_before, starts_line

ATTRIBUTES = r"""\{ *(?:(?:[#.][\w:.-]+|-|[\w-]+=(?:"[^"\n]*"|[^\s{}]+)) *)++\}"""
"""As pandoc writes them after a heading or an image: `{#name .class width=50%}`."""
END_OF_RAW = re.compile(r"\{%[-+]?\s*endraw\s*[-+]?%\}")
START_OF_RAW = re.compile(r"\{%[-+]?\s*raw\s*-?%\}")

_ADDRESS = r"(?:https?://|\]\()[^\s{<`)]*\$[^\s{<`)]*"  # a dollar sign in it starts no formula
_MARKDOWN = rf"(?P<formula>{OPENER})|(?P<code>`+)|\\[^{{\n]|{_ADDRESS}"
_TEMPLATE = rf"{_MARKDOWN}|(?P<html><!--)|(?P<jinja>\{{[{{%]|(?!{ATTRIBUTES})\{{#)"
_IN_TAG = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|%\}|[{}]""", re.DOTALL)
_NEXT_BLOCK = r"\n[ \t>]*(?:(?:[-*+]|#+|\d+[.)]) |\||```|<!--)"


class Kind(Enum):
    PROSE = auto()
    CODE = auto()
    FORMULA = auto()
    MATH_FENCE = auto()
    COMMENT = auto()
    TAG = auto()
    UNCLOSED = auto()
    """The opener of a formula, comment or tag that has no end."""


class Piece(NamedTuple):
    kind: Kind
    start: int
    end: int
    formula: Formula | None = None
    raw: bool = False
    """Whether it lies between `{% raw %}` and `{% endraw %}`."""


def pieces(text: str, template: bool = True) -> Iterator[Piece]:
    """The whole text, piece by piece. Once it is filled in, it is no `template`, and has no tags or comments."""
    openers = re.compile(_TEMPLATE if template else _MARKDOWN, re.MULTILINE)
    outline, done, position, raw_until = text, 0, 0, 0
    blocks = _code_blocks(outline)
    while True:
        opener = openers.search(text, position, blocks[0].start if blocks else len(text))
        if opener:
            piece, position = _piece_at(text, opener, raw=opener.start() < raw_until), opener.end()
        elif blocks:
            piece = blocks.pop(0)
        else:
            yield Piece(Kind.PROSE, done, len(text))
            return
        if piece is None:
            continue
        yield Piece(Kind.PROSE, done, piece.start)
        yield piece._replace(raw=piece.start < raw_until)
        done = position = piece.end
        if piece.kind is Kind.UNCLOSED and text[piece.start] in "{<":  # the text cannot be rendered, so read no further
            position, blocks = len(text), []
        if piece.kind is Kind.TAG and START_OF_RAW.match(text, piece.start):
            raw_until = end.start() if (end := END_OF_RAW.search(text, done)) else 0
        if blocks and blocks[0].start < done:  # what looked like code was inside this piece
            outline = outline[: piece.start] + "x" * (piece.end - piece.start) + outline[piece.end :]
            blocks = [block for block in _code_blocks(outline) if block.start >= done]


def tag_end(text: str, start: int, limit: int) -> int | None:
    """The offset past the `{{ … }}` or `{% … %}` that starts here, if it closes before `limit`."""
    closer, depth = "}}" if text[start + 1] == "{" else "%}", 0
    for found in _IN_TAG.finditer(text, start + 2, limit):
        if depth == 0 and found[0][-1] == "}":
            return found.start() + 2 if text.startswith(closer, found.start(), limit) else None
        depth += {"{": 1, "}": -1, "%}": -1}.get(found[0], 0)
    return None


def _piece_at(text: str, opener: re.Match[str], raw: bool) -> Piece | None:
    start, unclosed = opener.start(), Piece(Kind.UNCLOSED, *opener.span())
    match opener.lastgroup:
        case "formula":
            if formula := formula_at(text, opener):
                return Piece(Kind.FORMULA, start, formula.end, formula)
            return unclosed if opener[0].startswith(("$$", r"\begin")) and starts_line(text, start) else None
        case "code":
            span = re.compile(rf"(?:(?!{_NEXT_BLOCK}){SAME_PARAGRAPH})+?(?<!`){opener[0]}(?!`)")
            return Piece(Kind.CODE, start, found.end()) if (found := span.match(text, opener.end())) else None
        case "html":
            if (close := text.find("-->", start + 2)) >= 0:
                return Piece(Kind.COMMENT, start, close + 3)
            return unclosed if starts_line(text, start) else None
        case "jinja" if not raw and opener[0] == "{#":
            # As in n_{#i}, a brace that closes on the same line shows that no comment was meant.
            found = re.compile(r"(?![^\s-](?:(?!#\}).)*(?<!#)\})(?s:.*?)#\}").match(text, opener.end())
            return Piece(Kind.COMMENT, start, found.end()) if found else unclosed
        case "jinja" if not raw:
            return Piece(Kind.TAG, start, end) if (end := tag_end(text, start, len(text))) else unclosed
    return None


def _code_blocks(text: str) -> list[Piece]:
    """Only a Markdown parser can tell code from a list's indented paragraph. Most texts need not load one."""
    if not re.search(r"```|~~~|    |\t", text):
        return []
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote.index import footnote_plugin

    parser = MarkdownIt("js-default").use(footnote_plugin, move_to_end=False).disable("inline")
    offsets = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    return [
        Piece(
            Kind.MATH_FENCE if token.info.strip() == "math" else Kind.CODE,
            offsets[token.map[0]],
            offsets[token.map[1]] - 1,
        )
        for token in parser.parse(text)
        if token.map and (token.type == "fence" or (token.type == "code_block" and not _is_jinja(token.content)))
    ]


def _is_jinja(indented: str) -> bool:
    """A tag or a comment that is indented for the eye is not meant as code."""
    return bool(re.match(r"\s*(\{#[\s-]|\{%-)", indented))


def unquoted(text: str, piece: Piece, latex: str) -> str:
    """A formula's LaTeX without the `>` that starts each of its lines in a block quote."""
    depth = re.split(r"[^\s>*+\d.-]", line_before(text, piece.start))[0].count(">")
    return re.sub(rf"\n(?:[ \t]*>){{0,{depth}}}", "\n", latex)
