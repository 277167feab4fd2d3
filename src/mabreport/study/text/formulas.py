"""Finds where a formula ends, and tells formulas from prices and from escaped brackets."""

import re
from typing import NamedTuple

OPENER = (
    r"\$\$?|\\\\?[(\[]|\\begin\{[a-zA-Z]+\*?\}|\\(?:eq)?ref\{"
    r"|^\\(?:(?:re)?newcommand|providecommand|DeclareMathOperator)\b"
)
"""What may start a formula."""

SAME_PARAGRAPH = r"(?:[^\n]|\n(?![ \t>]*\n))"
"""Any character that does not end a paragraph."""

_TEXT = r"\\(?:text[a-z]*|[mh]box|tag)\{(?:[^{}]|\{[^{}]*\})*\}"  # it may hold dollar signs of its own
_COMMENT = r"(?s:<!--.*?-->|\{#\s.*?#\})"  # so may this
_IN_DOLLARS = re.compile(
    rf"((?:{_TEXT}|{_COMMENT}|\\.|(?![$`]|\n[ \t>]*(?:\||[-*+] .*\$)){SAME_PARAGRAPH})++)\$(?!\{{\{{)"
)
_IN_BACKTICKS = re.compile(r"`([^`]+)`\$")
_IN_DOUBLE_DOLLARS = re.compile(rf"((?:{_TEXT}|{_COMMENT}|\\.|[^$`]|\$(?!\$))++)\$\$", re.DOTALL)
_SIGN = re.compile(r"[\\^_=]")
_WORD = re.compile(r"[^\W\d_]{2}")


class Formula(NamedTuple):
    latex: str
    display: bool
    end: int
    """The offset just past it in the text."""


def formula_at(text: str, opener: re.Match[str]) -> Formula | None:
    """The formula that starts at this match of `OPENER`, if one does."""
    if opener[0] == "$":
        return _in_dollars(text, opener.end())
    if opener[0] == "$$":
        return _in_double_dollars(text, opener.end())
    if opener[0][-1] in "([":
        return _in_brackets(text, opener)
    if opener[0].startswith(r"\begin"):
        return _environment(text, opener)
    found = re.compile(r".*?\}" if opener[0].endswith("{") else r".*").match(text, opener.start())
    return Formula(found[0], False, found.end()) if found else None


def _in_dollars(text: str, start: int) -> Formula | None:
    found = _IN_BACKTICKS.match(text, start)
    if not found:
        found = _IN_DOLLARS.match(text, start)
        if not found or _is_prose(text[max(start - 2, 0) : start - 1], found[1], text[found.end() : found.end() + 2]):
            return None
    return Formula(found[1], False, found.end())


def _in_double_dollars(text: str, start: int) -> Formula | None:
    found = _IN_DOUBLE_DOLLARS.match(text, start)
    if not found or re.fullmatch(r"[,.]?( [a-z]{2,},?)* ", found[1]):  # from $$ to $$$
        return None
    spans_paragraphs = re.search(r"\n\s*\n", found[1])
    return None if spans_paragraphs and not _ends_line(text, found.end()) else Formula(found[1], True, found.end())


def _is_prose(before: str, between: str, after: str) -> bool:
    """Whether two dollar signs belong to prices or shell variables, given what stands before, between and after."""
    between = re.sub(r"\{\{ .*? \}\}", "0", between)  # a live value reads as the number that it will be
    has_signs, opens_another = bool(_SIGN.search(between)), bool(re.match(r"[^\W_]|\\", after))
    if before.isdigit() and not has_signs and not between.isalpha():  # 5$ or 6$
        return True
    if between[0].isdigit() and (after[:1].isdigit() or (opens_another and " " in between and not has_signs)):
        return True  # $5-$6, and $5 ($x$ more)
    if between[0].isdigit() and "\\" not in between and re.search(r"[^\W\d_]{2},? [^\W\d_]{2}", between):
        return True  # $5 here, and there 6$
    if between == between.strip():
        return False
    if opens_another and not (between[0].isspace() and between[-1].isspace() and has_signs):  # $5 or $6, $A and $B
        return True
    only_prices = not re.search(r"[^\W\d]", between) and bool(re.match(r" \d", after))  # $ 5 - $ 6
    return not has_signs and (bool(_WORD.search(between)) or only_prices or between.isspace())


def _in_brackets(text: str, opener: re.Match[str]) -> Formula | None:
    r"""`\(…\)` and `\[…\]`, which Jupyter writes with two backslashes. Markdown also writes a plain [1] as `\[1\]`."""
    display = opener[0].endswith("[")
    closer = re.escape(opener[0][:-1] + ("]" if display else ")"))
    found = re.compile(rf"((?:(?!{closer})(?:{_COMMENT}|\\.|(?!`){SAME_PARAGRAPH}))++){closer}").match(
        text, opener.end()
    )
    if not found:
        return None
    latex = found[1]
    if display:
        alone = starts_line(text, opener.start()) and _ends_line(text, found.end())
        is_formula = alone or latex != latex.strip() or bool(re.search(r"\\[a-zA-Z]|(?<!\\)[\^_]|[=+]|\w\(", latex))
    else:
        is_formula = bool(_SIGN.search(latex)) or not re.search(r"[a-z]{3} [a-z]{3}", latex)
    return Formula(latex, display, found.end()) if is_formula else None


def _environment(text: str, opener: re.Match[str]) -> Formula | None:
    depth, name = 0, re.escape(opener[0].removeprefix(r"\begin"))
    for edge in re.compile(rf"\\(begin|end){name}").finditer(text, opener.start()):
        depth += 1 if edge[1] == "begin" else -1
        if depth == 0:
            return Formula(text[opener.start() : edge.end()], True, edge.end())
    return None


def line_before(text: str, offset: int) -> str:
    """What precedes an offset on its line."""
    return text[text.rfind("\n", 0, offset) + 1 : offset]


def starts_line(text: str, offset: int) -> bool:
    """Whether only indentation and the marks of a block quote precede an offset on its line."""
    return not line_before(text, offset).strip(" \t>")


def _ends_line(text: str, offset: int) -> bool:
    return bool(re.compile(r"[ \t.,;]*$", re.MULTILINE).match(text, offset))
