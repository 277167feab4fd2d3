"""How `{{ value }}` is written in prose, in code and in a formula."""

import re
from typing import Any

from jinja2 import Undefined

from mabreport.core.errors import TextError
from mabreport.core.notation import exact, significant
from mabreport.report.markdown import markers
from mabreport.report.quotes import AgentView, Label, Rounded

_NUMBER = r"[−-]?\d[\d,]*(?:\.\d+)?(?:e[−+-]?\d+)?%?"
_QUANTITY = re.compile(rf"{_NUMBER}(?:\s±\s{_NUMBER})?")


def in_prose(value: Any) -> Any:
    """A long fraction is rounded, and a setting stays as it was typed."""
    if isinstance(value, Rounded | Undefined | str | AgentView):
        return value
    if isinstance(value, int | float):
        return exact(value) if isinstance(value, int) or float(f"{value:.9g}") == value else significant(value)
    if isinstance(value, list | tuple):
        return ", ".join(str(in_prose(item)) for item in value)
    if callable(value):
        raise TextError("that is a function, and needs brackets after it, as in regret().")
    raise TextError(f"that is {'empty' if value is None else 'not a number or text'}, so it cannot be written.")


def in_code(value: Any) -> str:
    """Code shows a label without Markdown's escapes. A backtick or a bar in it must not end the code."""
    if isinstance(value, list | tuple):
        return ", ".join(map(in_code, value))
    if isinstance(value, Label | AgentView):
        return _words(value).translate(markers.HIDE)
    return _without_markers(value, "code")


def in_formula(value: Any) -> str:
    """LaTeX that shows a number or a label as the prose would. Any other string is the author's own LaTeX."""
    if isinstance(value, list | tuple):
        return ", ".join(map(in_formula, value))
    if isinstance(value, Label | AgentView):
        return rf"\text{{{_words(value).translate(markers.HIDE)}}}"
    written = _without_markers(value, "a formula")
    if not _QUANTITY.fullmatch(written):
        return written
    latex = written.replace(",", "{,}").replace("%", r"\%").replace("\u00a0", "")
    if "e" in latex:
        return r"\ensuremath{" + re.sub(r"e\+?([−-]?)0*(\d+)", r"\\times 10^{\1\2}", latex) + "}"
    return f"{{{latex}}}"


def _words(value: Label | AgentView) -> str:
    """A label as the study has it. Printing it would escape it for Markdown."""
    return "".join(value.label if isinstance(value, AgentView) else value)


def _without_markers(value: Any, place: str) -> str:
    written = str(in_prose(value))
    if markers.HELD.search(written):
        mend = "To show the braces as typed, put {% raw %} and {% endraw %} around them."
        raise TextError(f"a figure, a table or a claim cannot stand inside {place}. {mend}")
    return written
