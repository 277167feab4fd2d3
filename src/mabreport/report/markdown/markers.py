"""Characters that carry our own information through Jinja and Markdown. Unicode reserves them for such inner use."""

import re

BRACE = "\ufdd0"
"""Stands for a `{` that Jinja must not see."""
ANCHOR = "\ufdd1"
"""Precedes each id of the author's, until the page's own ids are known."""
HELD = re.compile("\ufdd2(\\d+)\ufdd3")
LINE = re.compile("\ufdd4(\\d+)\ufdd5")

_SPECIAL = "\\{}$&#^_%~\"'`"
_STAND_INS = "".join(chr(0xFDE0 + index) for index in range(len(_SPECIAL)))
HIDE_FROM_LATEX = str.maketrans(_SPECIAL, _STAND_INS)
"""For `str.translate`: replaces the characters that LaTeX would read as commands."""
SHOW_IN_HTML = str.maketrans({**dict(zip(_STAND_INS, _SPECIAL, strict=True)), "&".translate(HIDE_FROM_LATEX): "&amp;"})


def held(number: int) -> str:
    """Holds the place of a figure, a claim or a formula. `HELD` finds it."""
    return f"\ufdd2{number}\ufdd3"


def line(number: int) -> str:
    """Says which line of the author's file what follows comes from. `LINE` finds it."""
    return f"\ufdd4{number}\ufdd5"
