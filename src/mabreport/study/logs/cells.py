"""Reads the numbers of a column, as programs and spreadsheets of any country write them."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from mabreport.rewards.base import LARGEST

LARGEST_COUNT = 10**15

_FLAGS = {"true": 1.0, "yes": 1.0, "t": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "f": 0.0, "n": 0.0}
_NUMBER = re.compile(
    r"""(?P<sign>[-+]?) (?P<before>[$€£¥₹]?) \s? (?P<late_sign>-?)
    (?=[.,]?\d) (?P<whole> [1-9]\d{0,2} (?P<grouping>[.,\s'’_]) \d{3} (?:(?P=grouping)\d{3})* | \d*)
    (?: (?!(?P=grouping)) (?P<point>[.,]) (?P<fraction>\d*) )?
    (?P<exponent> [eE][-+]?\d{1,3} )? \s? (?P<after>[$€£¥₹%]?)""",
    re.VERBOSE,
)
_TWO_READINGS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class CellError(Exception):
    """A cell that cannot be read. The message follows the words "`cell` in the column C"."""

    def __init__(self, cell: str, problem: str, remedy: str) -> None:
        self.cell, self.problem, self.remedy = cell, problem, remedy


class _Marks(NamedTuple):
    """Which of the point and the comma a column uses for what."""

    decimal: set[str]
    grouping: set[str]


def read_column(cells: Iterable[str], separator: str, counts: bool = False) -> dict[str, float]:
    """The value of each cell that is not blank. With `counts`, each must be a whole number, from zero up.

    1,234 and 1.234 can each be read in two ways. The column's other cells must show which is meant, except that a
    point is a decimal point in a file without semicolons or decimal commas.
    """
    values, doubtful, marks, units = dict[str, float](), dict[str, re.Match[str]](), _Marks(set(), set()), set[str]()
    for cell in dict.fromkeys(cells):
        if not (text := cell.strip().replace("−", "-")):
            continue
        if text.lower() in _FLAGS:
            values[cell] = _FLAGS[text.lower()]
            continue
        number = _NUMBER.fullmatch(text)
        if not number or (number["sign"] and number["late_sign"]):
            remedy = "Write a number, or true or false. Leave the cell blank if it is unknown."
            raise CellError(cell, "is not a number", remedy)
        units |= {number["before"], number["after"]} - {""}
        if len(units) > 1:
            raise CellError(cell, f"mixes {' and '.join(sorted(units))}", "Convert the column to one unit.")
        if not number["point"] and _TWO_READINGS.fullmatch(number["whole"]):
            doubtful[cell] = number
        else:
            values[cell] = _value(number)
            marks.decimal.add(number["point"] or "")
            marks.grouping.add(number["grouping"] or "")

    if separator != ";" and "," not in marks.decimal and "." not in marks.grouping:
        marks.decimal.add(".")
    if counts:  # 1,234 cannot be a count with decimals, but 1,000 can
        marks.grouping.update({n["grouping"] for n in doubtful.values() if n["whole"][-3:] != "000"} - marks.decimal)
    values |= {cell: _settled(cell, number, marks) for cell, number in doubtful.items()}
    for cell, value in values.items():
        if counts and not (value.is_integer() and 0 <= value <= LARGEST_COUNT):
            raise CellError(cell, "is not a count", "With `trials`, both columns hold whole numbers, from 0 up.")
        if not counts and abs(value) > LARGEST:
            raise CellError(cell, f"is past the limit of {LARGEST:,.0f} in size", "Check the column, or scale it down.")
    return values


def _settled(cell: str, number: re.Match[str], marks: _Marks) -> float:
    mark = number["grouping"]
    as_decimal, as_thousands = _value(number, number["whole"].replace(mark, ".")), _value(number)
    if mark in marks.grouping - marks.decimal:
        return as_thousands
    if marks.decimal - {""} == {mark} and mark not in marks.grouping:
        return as_decimal
    remedy = f"Write {as_thousands:g} for the second, or add a zero for the first, as in {number['whole']}0."
    raise CellError(cell, f"could be {as_decimal:g} or {as_thousands:g}", remedy)


def _value(number: re.Match[str], digits: str = "") -> float:
    whole = number["whole"].replace(number["grouping"] or " ", "")
    digits = digits or f"{whole}.{number['fraction'] or ''}"
    text = f"{number['sign']}{number['late_sign']}{digits}{number['exponent'] or ''}"
    return float(Decimal(text) / 100 if number["after"] == "%" else text) + 0.0
