"""Decides which braces are Jinja's. In prose all are; code and formulas have braces of their own."""

import re
from collections.abc import Collection, Iterator

from jinja2 import Environment, TemplateSyntaxError, nodes

from mabreport.report.markdown.markers import BRACE
from mabreport.report.markdown.reading import Fault
from mabreport.study.text.pieces import END_OF_RAW, START_OF_RAW, Kind, pieces, tag_end

FILTERS = {Kind.CODE: "in_code", Kind.FORMULA: "in_formula", Kind.MATH_FENCE: "in_formula"}
"""What a live value passes through in each kind of piece."""

_TAG = re.compile(r"(?s)(?P<open>\{[{%][-+]?)(?P<inside>.*?)(?P<close>-?[}%]\})")
_DEFINING = re.compile(r"(?s)\{%[-+]?\s*(?:(?:set|with)\b(.*?)[=%]|for\b(.*?)\bin\b|(?:macro|call)\b(.*?)%\})")
_BLOCKS = ("for", "if")
_UNCLOSED = {
    "{#": "{# starts a comment, which would hide what follows. To mean that, put a space after the # and end with #}.",
    "<!--": "<!-- starts a comment that is never closed. End it with -->.",
    "{{": "{{ is never closed. End it with }}, or put it in `code` to show it as typed.",
    "{%": "{% is never closed. End it with %}, or put it in `code` to show it as typed.",
}


class Braces:
    """Rewrites a text for Jinja, line for line. Each `{` that is not live is hidden as `markers.BRACE`."""

    def __init__(self, known: Collection[str], fault: Fault) -> None:
        self._known, self._fault = set(known), fault
        self._open_blocks: list[bool] = []
        """For each `for` and `if` that has not ended, whether it is live."""

    def template(self, markdown: str) -> str:
        """Faults name a line of `markdown`."""
        cut, parts = list(pieces(markdown)), []
        for piece in cut:
            if piece.kind is Kind.TAG:
                self._learn_names(markdown[piece.start : piece.end])
        for piece in cut:
            part = markdown[piece.start : piece.end]
            if piece.kind is Kind.UNCLOSED and part in _UNCLOSED:
                raise self._fault(markdown.count("\n", 0, piece.start) + 1, _UNCLOSED[part])
            if piece.kind is Kind.TAG:
                self._follow_blocks(part, live=True)
                parts.append(part)
            elif piece.kind in FILTERS and not piece.raw:
                parts += self._mixed(part, piece.kind)
                self._open_blocks = [live for live in self._open_blocks if live]
            else:
                parts.append(_hidden(part))
        return "".join(parts)

    def _mixed(self, part: str, kind: Kind) -> Iterator[str]:
        done = 0
        for start in (found.start() for found in re.finditer(r"(?=\{[{%])", part)):
            if start < done or not (end := tag_end(part, start, len(part))):
                continue
            if START_OF_RAW.match(part, start) and (end_of_raw := END_OF_RAW.search(part, end)):
                yield _hidden(part[done:start]) + part[start : end_of_raw.end()]
                done = end_of_raw.end()
            elif (tag := _TAG.fullmatch(part, start, end)) and self._is_live(tag, kind):
                filtered = f"{tag['open']} ({tag['inside']}) | {FILTERS[kind]} {tag['close']}"
                yield _hidden(part[done:start]) + (filtered if tag["open"][1] == "{" else tag[0])
                done = end
        yield _hidden(part[done:])

    def _is_live(self, tag: re.Match[str], kind: Kind) -> bool:
        inside = tag["inside"]
        if tag["open"][1] == "%":
            return self._is_live_statement(tag[0], inside.strip())
        if kind is Kind.CODE:
            return self._starts_with_known_name(inside)
        if inside.lstrip().startswith("{") or re.match(r"[^'\"]*\\", inside):  # as in x^{{{ n }}} and {{ \alpha }}
            return False
        # A misspelt name must give an error, and not be typeset.
        if (inside[:1] == inside[-1:] == " " and _parsed(inside)) or re.search(r"\w\(\)|[\w)]\.[a-z_]{3}", inside):
            return True
        # Equation editors write \frac{{a}}{{f(x)}}, which stays LaTeX unless the text knows every name in it.
        return bool(names := _names(inside)) and self._known.issuperset(names)

    def _is_live_statement(self, tag: str, inside: str) -> bool:
        keyword, _, rest = " ".join(inside.split()).partition(" ")
        if keyword in ("else", "elif", "endfor", "endif"):
            live = self._open_blocks[-1:] == [True]
        else:
            expression = {"if": rest, "for": rest.partition(" in ")[2], "set": rest.partition("=")[2]}.get(keyword, "")
            live = self._starts_with_known_name(expression)
        self._follow_blocks(tag, live)
        if live:
            self._learn_names(tag)
        return live

    def _follow_blocks(self, tag: str, live: bool) -> None:
        keyword = next(iter(re.findall(r"^\{%\W*(\w+)", tag)), "")
        if keyword in _BLOCKS:
            self._open_blocks.append(live)
        elif keyword.removeprefix("end") in _BLOCKS:
            del self._open_blocks[-1:]

    def _learn_names(self, tag: str) -> None:
        if found := _DEFINING.match(tag):
            self._known |= {*re.findall(r"[^\W\d]\w*", "".join(found.groups(""))), *["loop"] * bool(found[2])}

    def _starts_with_known_name(self, expression: str) -> bool:
        return next(iter(_names(expression)), None) in self._known


def _parsed(expression: str) -> nodes.Template | None:
    try:
        return Environment().parse("{{ " + expression + " }}")
    except (TemplateSyntaxError, RecursionError):
        return None


def _names(expression: str) -> list[str]:
    """The variables and functions that it uses. One that does not parse has none."""
    tree = _parsed(expression)
    return [node.name for node in tree.find_all(nodes.Name)] if tree else []


def _hidden(text: str) -> str:
    return text.replace("{", BRACE)
