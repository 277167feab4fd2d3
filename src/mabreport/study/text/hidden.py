"""Removes what an author does not mean to publish: front matter, `<!-- comments -->` and `{# comments #}`."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from mabreport.study.text.pieces import Kind, pieces

_FRONT_MATTER = re.compile(
    r"""---[ \t]*\n(?:\#.*\n)*["']?[\w -]+["']?:(?=\s)(?s:.*?)\n(?:---|\.\.\.)[ \t]*$"""
    r"|\+\+\+[ \t]*\n(?s:.*?)\n\+\+\+[ \t]*$",
    re.MULTILINE,
)
_HTML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_COMMENT_IN_FORMULA = re.compile(r"<!--.*?-->|\{#(?!\d)(?:(?!\{#).)*?(?<![\\{])#\}", re.DOTALL)


def without_hidden_parts(typed: str) -> tuple[str, tuple[int, ...]]:
    """The text that may be published, and for each of its lines, the line's number as it was typed."""
    text, numbers = typed, list(range(1, typed.count("\n") + 2))
    while spans := list(_hidden_spans(text)):  # a removal can join what surrounds it into another comment
        text, numbers = _cut(text, numbers, spans)
    return text, () if text == typed else tuple(numbers)


def _hidden_spans(text: str) -> Iterator[tuple[int, int]]:
    if front_matter := _FRONT_MATTER.match(text):
        yield front_matter.span()
    elif "<!--" in text or "{#" in text:
        for piece in pieces(text):
            if piece.kind is Kind.COMMENT:
                yield _with_trimmed_space(text, piece.start, piece.end)
            elif piece.kind in (Kind.TAG, Kind.FORMULA, Kind.MATH_FENCE):
                comment = _HTML_COMMENT if piece.kind is Kind.TAG or piece.raw else _COMMENT_IN_FORMULA
                yield from (found.span() for found in comment.finditer(text, piece.start, piece.end))


def _with_trimmed_space(text: str, start: int, end: int) -> tuple[int, int]:
    """Jinja's `{#-` and `-#}` also remove the white space beside them."""
    first = len(text[:start].rstrip()) if text.startswith("{#-", start) else start
    return first, len(text) - len(text[end:].lstrip()) if text.endswith("-#}", 0, end) else end


def _cut(text: str, numbers: list[int], spans: list[tuple[int, int]]) -> tuple[str, list[int]]:
    """A line that is joined from several takes the number of its first word."""
    starts, ends = [0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)]
    skipped = (text.count("\n", start, following) for start, following in pairwise(starts))
    lines, kept_numbers = [""], [numbers[0]]
    for start, end, index in zip(starts, ends, [0, *accumulate(skipped)], strict=True):
        first, *others = text[start:end].split("\n")
        if not lines[-1].strip():
            kept_numbers[-1] = numbers[index]
        lines[-1] += first
        lines += others
        kept_numbers += numbers[index + 1 : index + 1 + len(others)]
    return "\n".join(lines), kept_numbers
