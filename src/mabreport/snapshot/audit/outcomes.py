"""What a comparison finds, and when two numbers or two texts count as the same."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import takewhile, zip_longest

ROUNDING = 1.1e-8
"""SciPy's last digits may change between its releases, and with them the ninth digit of a figure's data."""
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]\d\d\d?)?)")
THE_REPORT = "the report"
OTHER_RELEASE = "other code or templates made it"
UNKNOWN = "unknown to this release"


@dataclass(frozen=True)
class Differs:
    file: str
    how: str


@dataclass(frozen=True)
class Uncompared:
    what: str
    why: str = ""


Outcome = Differs | Uncompared
Outcomes = Iterator[Outcome]


def close(stored: float, true: float) -> bool:
    """Whether nothing but the last digits parts two numbers."""
    return math.isclose(stored, true, rel_tol=ROUNDING, abs_tol=1e-12) or (math.isnan(stored) and math.isnan(true))


def is_rounding(shown: str, true: float, upwards: bool = False) -> bool:
    """Whether `shown`, a match of `NUMBER`, is the true value to the digits that it has."""
    unit = float(f"1e{Decimal(shown).as_tuple().exponent}")
    middle = float(shown) - (unit / 2 if upwards else 0)
    return abs(middle - true) <= 0.500001 * unit + 1e-14 * abs(true)


def same_text(file: str, stored: str, true: str) -> Outcomes:
    """The first place where two texts differ by more than the last digits of a number."""
    if stored == true:
        return
    before = ""
    for index, (found, wanted) in enumerate(zip_longest(NUMBER.split(stored), NUMBER.split(true), fillvalue="")):
        is_number = index % 2 and found and wanted
        if found != wanted and not (is_number and close(float(found), float(wanted))):
            shared = 0 if is_number else len(list(takewhile(bool, map(str.__eq__, found, wanted))))
            context = (before + found[:shared])[-50:].rpartition("\n")[2]
            yield Differs(file, f"{found[shared:][:40]!r} should be {wanted[shared:][:40]!r}, after {context!r}")
            return
        before = before[-50:] + found
