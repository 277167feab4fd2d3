"""Finds the header of a CSV file, and hands out the rows below it in chunks."""

import codecs
import csv
import io
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from mabreport.core.errors import StudyError
from mabreport.core.notation import counted, listed
from mabreport.study.logs.model import log_error
from mabreport.study.schema import shown, suggest

SEPARATORS = ",;\t|"
HEAD_CHARACTERS = 500_000
HEAD_ROWS = 200
"""The header is looked for within so many characters and rows."""
CHUNK_CELLS = 2_000
"""Few enough that a chunk is gone before Python's garbage collector looks at it."""

Row = list[str]


def tidy(cell: str) -> str:
    """A name, without the differences that cannot be seen."""
    return unicodedata.normalize("NFC", " ".join(cell.replace("\ufeff", "").replace("\u200b", "").split()))


def folded(cell: str) -> str:
    """A name, in a form that is the same in any case or width of letters, and with or without a full stop."""
    return unicodedata.normalize("NFKC", tidy(cell)).casefold().rstrip(".")


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    header: Row
    header_line: int
    """The number of the header's last line, from 1."""

    def error(self, line: int | None, problem: str, remedy: str) -> StudyError:
        return log_error(self.path, line, problem, remedy)

    def column(self, heading: str) -> int:
        """The position of the column with this heading: as it is typed, or else in any case."""
        matching = ([i for i, cell in enumerate(self.header) if form(cell) == form(heading)] for form in (tidy, folded))
        first, *others = next(filter(None, matching))
        if others:
            raise self.error(self.header_line, f"two columns are called {shown(heading)}", "Rename one of them.")
        return first

    def chunks(self) -> Iterator[list[Row]]:
        """The rows below the header. Each has a cell for every heading, though all of them may be blank."""
        width = max(index for index, cell in enumerate(self.header) if cell.strip()) + 1
        length = None
        try:
            with self._reader() as reader:
                while chunk := list(islice(reader, max(CHUNK_CELLS // width, 10))):
                    if length != width or set(map(len, chunk)) != {width}:
                        chunk = [row for row in chunk if "".join(row).strip()]
                        length = length or next(map(len, chunk), None)
                        self._refuse_ragged(chunk, width, length)
                    yield chunk
        except csv.Error:
            self.line_of(lambda row: False)  # reads again, slowly enough to know the line

    def line_of(self, wanted: Callable[[Row], bool]) -> int | None:
        """The line on which the first such row starts."""
        line = self.header_line + 1
        try:
            with self._reader() as reader:
                for row in reader:
                    if "".join(row).strip() and wanted(row):
                        return line
                    line = self.header_line + reader.line_num + 1
        except csv.Error as error:
            remedy = 'Close each quotation mark just before a separator, and write one inside a cell as "".'
            raise self.error(line, f"this row is not valid CSV: {error}", remedy) from error
        return None

    @contextmanager
    def _reader(self) -> Iterator[Any]:
        with _opened(self.path) as file:
            yield _rows(islice(file, self.header_line, None), self.separator, strict=True)

    def _refuse_ragged(self, rows: list[Row], width: int, first_length: int | None) -> None:
        """A cell too few or too many shifts the columns. Empty ones at the end may stand, if they do from the start."""
        for row in rows:
            if len(row) < width or len(row) not in (width, first_length) or "".join(row[width:]).strip():
                problem = f"this row has {counted(len(row), 'cell')}, but the header has {width:,}"
                too_many = f"Put quotes around a cell with {self.separator!r} in it. Write numbers as in 1099.95."
                remedy = too_many if len(row) > width else "Complete the row, or remove it if it is a note."
                raise self.error(self.line_of(row.__eq__), problem, remedy)


def find_table(path: Path, headings: Sequence[str]) -> Table:
    """The table whose header is the first row that holds these headings, with whichever separator."""
    wanted, candidates = set(map(folded, headings)), _candidates(path)
    best = max(candidates, key=lambda table: len(wanted & set(map(folded, table.header))))
    missing = [heading for heading in headings if folded(heading) not in map(folded, best.header)]
    if not missing:
        return best
    table = best if len(missing) < len(headings) else _likeliest(candidates)
    known = list(filter(None, map(tidy, table.header)))
    hint = suggest(missing[0], known)
    remedy = f"{hint if hint.endswith('?') else ''} The columns there are {listed(list(map(shown, known)), most=30)}."
    raise table.error(table.header_line, f"no column is called {shown(missing[0])}", remedy.strip())


def headings_in(path: Path) -> list[str]:
    """The headings of the row that looks most like a header, for a user to choose from."""
    return list(filter(None, map(tidy, _likeliest(_candidates(path)).header)))


def _likeliest(candidates: list[Table]) -> Table:
    """The first row that is about as full as any. A header may lack the heading of a column of row numbers."""

    def fullness(table: Table) -> int:
        return sum(bool(cell.strip()) for cell in table.header[1:])

    return max(candidates, key=fullness)


def _candidates(path: Path) -> list[Table]:
    """Each of the file's first rows, split by each separator. Earlier rows come first, and then those of more cells."""
    with _opened(path) as file:
        head = file.read(HEAD_CHARACTERS)
    if "\0" in head:
        remedy = "Save it as CSV in UTF-8. A workbook or an archive cannot be read."
        raise log_error(path, None, "this is not a CSV file in UTF-8", remedy)
    if head.lstrip().lower().startswith(("<!doctype html", "<html", "<?xml", "<table")):
        raise log_error(path, None, "this is a web page, not a CSV file", "Download the raw file instead.")
    tables = []
    for separator in SEPARATORS:
        reader = _rows(io.StringIO(head, newline=""), separator, strict=False)
        with suppress(csv.Error):  # under the wrong separator, a cell can grow past the reader's limit
            for row in islice(filter(lambda row: "".join(row).strip(), reader), HEAD_ROWS):
                tables.append(Table(path, separator, row, reader.line_num))
    if not tables:
        raise log_error(path, None, "the file has no rows", "Give a CSV file with a header.")
    return sorted(tables, key=lambda table: (table.header_line, -len(table.header)))


def _opened(path: Path) -> TextIO:
    """Bytes that cannot be decoded pass, since they do no harm in the columns that are not read."""
    with path.open("rb") as file:
        if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):  # Excel's "Unicode text"
            return path.open(encoding="utf-16", errors="backslashreplace", newline="")
    return path.open(encoding="utf-8-sig", errors="surrogateescape", newline="")


def _rows(lines: Iterable[str], separator: str, strict: bool) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
