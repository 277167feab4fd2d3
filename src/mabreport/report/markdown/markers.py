"""Characters that carry our own information through Jinja and Markdown. Unicode reserves them for such inner use."""

import html
import re

BRACE = "\ufdd0"
"""Stands for a `{` that Jinja must not see."""
ANCHOR = "\ufdd1"
"""Precedes each id of the author's, until the page's own ids are known."""
HELD = re.compile("\ufdd2(\\d+)\ufdd3")
LINE = re.compile("\ufdd4(\\d+)\ufdd5")
SPELT_OUT = re.compile(r"UNICODE(\d+)U")

_STAND_INS = {char: chr(0xFDE0 + index) for index, char in enumerate("\\{}$&#^_%~\"'`|")}
HIDE = str.maketrans(_STAND_INS)
"""For `str.translate`: replaces the characters that mean something in a formula, or that would end a piece of code."""
SHOW = str.maketrans({stand_in: char for char, stand_in in _STAND_INS.items()})
SHOW_IN_HTML = str.maketrans({stand_in: html.escape(char) for char, stand_in in _STAND_INS.items()})


def held(number: int) -> str:
    """Holds the place of a figure, a claim or a formula. `HELD` finds it."""
    return f"\ufdd2{number}\ufdd3"


def spelt_out(code_point: int) -> str:
    """Stands for a character where only letters and digits are allowed. `SPELT_OUT` finds it."""
    return f"UNICODE{code_point}U"


def line(number: int) -> str:
    """Says which line of the author's file what follows comes from. `LINE` finds it."""
    return f"\ufdd4{number}\ufdd5"
