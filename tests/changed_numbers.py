"""Finds the measured numbers in the files of a results folder, and changes them one at a time."""

import re
from functools import partial

NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?")
NOT_MEASURED = re.compile(r"^(format|method)|episodes_needed|not_separated|usually_behind|tolerance")


def changes(name, text):
    """Each kind of number in the file, such as a column, with a function for each that gives the changed text."""
    kinds = {}
    find = _in_json if name.endswith(".json") else _in_csv if name.endswith(".csv") else _in_latex
    for kind, start, end, new in find(text):
        kinds.setdefault(kind, []).append(partial(_spliced, text, start, end, new))
    return kinds


def _spliced(text, start, end, new):
    return text[:start] + new + text[end:]


def _nudged(number):
    """By one if it is whole, and else by a part in a million."""
    return str(int(number) + 1) if number.lstrip("-").isdigit() else repr(float(number) * 1.000001 + 1e-9)


def _in_csv(text):
    for line in list(re.finditer(".+", text))[1:]:
        for column, cell in enumerate(re.finditer(r'(?:^|,)("[^"]*"|[^,]*)', line[0])):
            if NUMBER.fullmatch(cell[1]):
                yield column, line.start() + cell.start(1), line.start() + cell.end(1), _nudged(cell[1])


def _in_json(text):
    """The file has a value on each line, indented by its depth."""
    path = []
    for line in re.finditer(r'(?m)^( +)(?:"([^"]*)": )?(.*?),?$', text):
        path[len(line[1]) - 1 :] = [line[2] or ""]
        if NUMBER.fullmatch(line[3]) and not NOT_MEASURED.search(kind := ".".join(path)):
            yield kind, line.start(3), line.end(3), _nudged(line[3])


def _in_latex(text):
    """The last digit of each number in a value's fields, or in a table's cell that has no words."""
    for line in re.finditer(r"(?m)^(?:\\mabset\{.*/([a-z_]+)\d*/\d+\}\{\\mabfield(.*)|(?![%\\])(.*) \\\\)$", text):
        group = 2 if line[2] else 3
        is_heading = text[: line.start()].endswith("\\toprule\n")
        for column, cell in enumerate(re.finditer(r"[^&]+", line[group])):
            bare = re.sub(r"\\hphantom\{.*?\}|\\[a-z]+|n/a| to ", lambda found: "_" * len(found[0]), cell[0])
            for place, digit in enumerate(re.finditer(r"\d(?![\d.,]|\{,\})", bare)):
                if not is_heading and not re.search(r"[a-zA-Z[]", bare):
                    start = line.start(group) + cell.start() + digit.start()
                    yield (line[1], column, place), start, start + 1, str((int(digit[0]) + 2) % 10)
