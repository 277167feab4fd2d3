"""How much room text takes. A browser picks its own font, so widths are those of a wide one, DejaVu Sans."""

import textwrap
import unicodedata
from functools import lru_cache

LINE_HEIGHT = 1.25
BOLD = 1.12
"""How much wider bold text is."""


def _character_width(char: str) -> float:
    if unicodedata.east_asian_width(char) in "WF" or char in "mwMW%@…":
        return 1.0
    if char in " fijlrtI.,:;'!|/()[]-":
        return 0.36
    return 0.8 if char.isupper() or char in "=+−×±<>#&~^" else 0.63


@lru_cache(maxsize=4096)
def width(text: str) -> float:
    """The width of the longest line, in units of the font's size."""
    return max(sum(map(_character_width, line)) for line in text.split("\n"))


def line_count(text: str) -> int:
    """An empty text has no lines."""
    return len(text.splitlines())


@lru_cache(maxsize=4096)
def wrapped(text: str, room: float, most_lines: int = 3) -> str:
    """The text in lines no wider than `room`, with each `name = value` whole if it can be.

    If that takes too many lines, the middle is left out, since labels mostly differ at their ends.
    """
    text = printable(text)
    if width(text) <= room:
        return text
    for columns in range(min(len(text), int(3 * room)), 1, -1):
        lines = [line.replace("\0", " ") for line in textwrap.wrap(text.replace(" = ", "\0=\0"), columns)]
        if len(lines) > most_lines:
            lines[most_lines - 1 :] = ["…" + text[-(columns - 1) :]]
        if width(result := "\n".join(lines)) <= room:
            return result
    return text


def printable(text: str) -> str:
    """The text on one line, without control characters, which neither XML nor a font has."""
    if text.isprintable():
        return text
    return "".join(" " if unicodedata.category(char) in ("Cc", "Cs", "Cn", "Zl", "Zp") else char for char in text)
