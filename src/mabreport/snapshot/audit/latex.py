"""The rounded numbers of values.tex and of the tables' .tex files."""

import re
from collections.abc import Sequence

from mabreport.core.notation import NONE, half_width
from mabreport.exhibits.latex import latex_text
from mabreport.report.folder import VALUES
from mabreport.report.latex import values_tex
from mabreport.report.source import Source
from mabreport.results.model import StudyResult
from mabreport.snapshot.audit.expected import Expected
from mabreport.snapshot.audit.outcomes import NUMBER, OTHER_RELEASE, UNKNOWN, Differs, Outcomes, Uncompared, is_rounding
from mabreport.snapshot.audit.tables import Grid

_VALUE = re.compile(r"\\mabset\{([^{}]*)/(\w+)/(\d{1,18})\}\{\\mabfield(.*)\}")
_NAME = re.compile(r"\\mabset\{([^{}]*)\}\{(.*)\}")
_FACT = re.compile(r"\\def\\mab(steps|episodes|seed|digest)\{(.*)\}")
_GROUP = r"\{((?:[^{}]|\{[^{}]*\})*)\}"
_WORDS_OF_A_VALUE = re.compile(r"\\pm|\\mbox\{ to \}|\\mathrm\{n/a\}|\\%|\\ |[-\d.,(){} ]")


def values(text: str, expected: Expected, stored: StudyResult, exact: bool) -> Outcomes:
    """Each value is held to the data by its key, so those that the author's text added are too."""
    standard = values_tex(Source(expected.view), stored.digest).decode().splitlines()
    names = {found[1]: found[2] for line in standard if (found := _NAME.fullmatch(line))}
    lines, known = text.splitlines(), set(standard)
    for line in lines:
        if value := _VALUE.fullmatch(line):
            yield from () if exact and line in known else _value(value, expected, exact)
        elif fact := _FACT.fullmatch(line):
            wanted = str(stored.digest if fact[1] == "digest" else stored.study[fact[1]])
            if fact[2].replace("{,}", "") != wanted:
                yield Differs(VALUES, f"\\mab{fact[1]}: {fact[2]} should be {wanted}")
        elif (name := _NAME.fullmatch(line)) and name[1] in names:
            if _letters(name[2]) != _letters(names[name[1]]):
                yield Differs(VALUES, f"{name[1]}: {name[2]} should be {names[name[1]]}")
        elif line not in known:
            unexpected = Differs(VALUES, f"no build writes the line {line[:60]!r}")
            yield unexpected if exact else Uncompared(f"the macros of {VALUES}", OTHER_RELEASE)
    missing = known - set(lines) if exact else ()
    if lost := [line for line in standard if line in missing and not _VALUE.fullmatch(line)]:
        yield Differs(VALUES, f"the line {lost[0][:60]!r} is missing")


def _letters(latex: str) -> str:
    """Releases spell some characters otherwise."""
    return re.sub(r"\\[a-zA-Z]+|[^\w.-]", "", latex)


def _value(line: re.Match[str], expected: Expected, exact: bool) -> Outcomes:
    run_id, quantity, step, fields = line.groups()
    key, run = f"{run_id}/{quantity}/{step}", expected.runs.get(run_id)
    true = expected.estimate(run, quantity, int(step)) if run else None
    if true is None:
        yield Differs(VALUES, f"the study has no {key}") if exact else Uncompared(f"{key} in {VALUES}", UNKNOWN)
        return
    parts = re.fullmatch(_GROUP * 5, fields)
    if not parts or _WORDS_OF_A_VALUE.sub("", fields):
        yield Differs(VALUES, f"{key} is not written as a value")
        return
    interval = (half_width(true.ci),) if r"\pm" in parts[2] else true.ci
    meanings = (true.mean,), interval, true.ci[:1], true.ci[1:], (true.std,)
    for part, numbers in zip(parts.groups(), meanings, strict=True):
        known = [number for number in numbers if number is not None]
        if (shown := _numbers(part)) and not _shows(part, shown, known) and (known or expected.has_the_data):
            yield Differs(VALUES, f"{key}: {part} should be {', '.join(f'{number:.6g}' for number in known) or NONE}")
            return


def table(file: str, text: str, data: Grid) -> Outcomes:
    """Each row is held to that row of the table's CSV file, which is compared in its turn."""
    rows = [line.removesuffix(r" \\").split(" & ") for line in text.splitlines() if line.endswith(r" \\")]
    if len(rows) != len(data.rows) + 1 or any(len(row) != len(rows[0]) for row in rows):
        yield Differs(file, "its rows are not those of its CSV file")
        return
    known = {_letters(latex_text(heading)): heading for heading in data.headings}
    for column, latex in enumerate(rows[0]):
        heading = known.get(_letters(latex))
        for line, (row, cells) in enumerate(zip(rows[1:], data.rows, strict=True), start=1):
            beside, shown = dict(zip(data.headings, cells, strict=True)), _numbers(row[column])
            if heading is None:
                yield from [Uncompared(f"numbers under {latex!r} in {file}", UNKNOWN)] if shown else []
            elif not _cell_fits(row[column], shown, heading, beside):
                yield Differs(file, f"row {line}, column {heading}: {row[column]} does not show {beside[heading]!r}")


def _cell_fits(latex: str, shown: list[str], heading: str, row: dict[str, float | str]) -> bool:
    value, low, high, std = (row.get(heading + ending) for ending in ("", " (low)", " (high)", " (std)"))
    if not isinstance(value, float):
        return _letters(latex_text(str(value))) in _letters(latex) if heading == "Agent" else bool(value or not shown)
    numbers = [value]
    if isinstance(low, float) and isinstance(high, float) and shown[1:]:
        numbers += [(high - low) / 2] if r"\pm" in latex else [low, high]
    elif isinstance(std, float):
        numbers.append(std)
    return _shows(latex, shown, numbers, upwards="upper bound" in heading)


def _numbers(latex: str) -> list[str]:
    plain = re.sub(r"\\hphantom\{[^{}]*\}|\\ensuremath|[{},]", "", latex)
    return NUMBER.findall(plain)


def _shows(latex: str, shown: list[str], numbers: Sequence[float], upwards: bool = False) -> bool:
    scale = 100 if r"\%" in latex else 1
    pairs = zip(shown, numbers, strict=False)
    return len(shown) == len(numbers) and all(is_rounding(text, scale * n, upwards) for text, n in pairs)
