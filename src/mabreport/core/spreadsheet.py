"""CSV files in which text stays text."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any

_FORMULA_STARTS = tuple("=+-@\t\r＝＋－＠")


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    return None if value != value else value


def to_csv(columns: Mapping[str, Iterable[Any]]) -> bytes:
    """What a spreadsheet would run as a formula gets an apostrophe in front. NaN and None are left empty."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows(zip(*(map(_cell, column) for column in columns.values()), strict=True))
    return file.getvalue().encode()
