"""Reads YAML into lists, mappings and strings, and remembers each value's line.

Scalars stay text, because what `1e4`, `010` or `no` means depends on the key, and the schema knows that.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from mabreport.core.errors import StudyError
from mabreport.study import limits

Location = tuple[str | int, ...]
_NULLS = {"", "~", "null", "Null", "NULL"}
_ENVIRONMENT_KEYS = ("environment", "environments")


class Quoted(str):
    """A scalar that was typed in quotes. Where a key takes both numbers and text, it is text."""


@dataclass
class Document:
    """A study as it was typed, with the line of each value."""

    name: str
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)
    overridden: tuple[str, ...] = ()

    def place(self, location: Location) -> str:
        """The file, and the line of this value or of the nearest one that encloses it."""
        if location and location[0] in self.overridden:
            return "--config"
        known = (self.lines[location[:end]] for end in range(len(location), 0, -1) if location[:end] in self.lines)
        return f"{self.name}, line {line}" if (line := next(known, None)) else self.name

    def override(self, overrides: Mapping[str, Any]) -> None:
        """Replace top-level keys. A string is read as it would be in the file."""
        self.overridden = tuple(overrides)
        if not overrides.keys().isdisjoint(_ENVIRONMENT_KEYS):
            self.data = {key: value for key, value in self.data.items() if key not in _ENVIRONMENT_KEYS}
        self.data = self.data | {key: read_override(value) for key, value in overrides.items()}

    def error(self, location: Location, problem: str, remedy: str) -> StudyError:
        """An error that names the place and the key, then the problem, and on a second line how to fix it."""
        return StudyError(f"{self.place(location)}: {key_path(location)} {problem}.\n  {remedy}")

    def refuse_past(self, size: int, limit: int, unit: str) -> None:
        """Stop if the study as a whole is past a limit."""
        if size > limit:
            raise self.error((), f"has {size:,} {unit}, past the limit of {limit:,}", "Split it, or shrink it.")


def key_path(location: Location) -> str:
    """Such as `agents[0].epsilon`."""
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in location)
    return path.removeprefix(".") or "the study"


def read_limited(path: Path, limit: int) -> bytes:
    """A file's content, or a StudyError if it has more than `limit` bytes."""
    with path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise StudyError(f"{path}: the file is past the limit of {limit:,} bytes.")
    return content


def read_document(path: Path) -> Document:
    """The content of a YAML file, or a StudyError that says where it is malformed."""
    try:
        return _parsed(Document(str(path)), read_limited(path, limits.FILE_BYTES))
    except OSError as error:
        raise StudyError(f"{path}: cannot read the study: {error.strerror}.") from error


def read_override(value: Any) -> Any:
    """The value of one `--config KEY=VALUE`, read as in a file. Text with no bracket or quote in front stays whole."""
    if not isinstance(value, str) or isinstance(value, Quoted):
        return value
    if value.lstrip().startswith(("[", "{", "'", '"')):
        return _parsed(Document("--config"), value, ("the value",)).data
    return None if value.strip() in _NULLS else value


def _parsed(document: Document, content: bytes | str, location: Location = ()) -> Document:
    try:
        _Builder(document, YAML(typ="base", pure=True).parse(content)).build(location)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        if mark is None:
            raise StudyError(f"{document.name}: this is not plain Unicode text.\n  Save it as UTF-8.") from error
        raise StudyError(
            f"{document.name}, line {mark.line + 1}: this is not valid YAML: {getattr(error, 'problem', '')}.\n"
            "  Use plain spaces (no tabs or no-break spaces), close each bracket, and quote text that has a colon."
        ) from error
    return document


class _Builder:
    """Builds from the parser's events, so that it can stop at a limit before the harm is done."""

    def __init__(self, document: Document, stream: Iterator[Any]) -> None:
        self.document, self.stream = document, stream
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.values = 0

    def build(self, location: Location) -> None:
        for event in self.stream:
            if isinstance(event, events.NodeEvent) and (value := self._value(event, location)) is not None:
                if self.document.data is not None:
                    raise self.document.error((), "has a second YAML document", "Remove the line of dashes before it.")
                self.document.data = value

    def _value(self, event: Any, location: Location) -> Any:
        self.document.lines.setdefault(location, event.start_mark.line + 1)
        if len(location) > limits.NESTING:
            raise self.document.error(location, f"is nested past the limit of {limits.NESTING} levels", "Flatten it.")
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.document.error(location, f"is *{event.anchor}, which names no anchor", "Put text in quotes.")
            value, size = self.anchors[event.anchor]
            self._count(size, location)
            return value
        before = self.values
        self._count(1, location)
        if isinstance(event, events.ScalarEvent):
            value = Quoted(event.value) if event.style else None if event.value in _NULLS else event.value
        elif isinstance(event, events.SequenceStartEvent):
            value = self._sequence(location)
        else:
            value = self._mapping(location)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.values - before)
        return value

    def _count(self, size: int, location: Location) -> None:
        self.values += size
        if self.values > limits.VALUES:
            problem = f"takes the study past the limit of {limits.VALUES:,} values, with its aliases expanded"
            raise self.document.error(location, problem, "Make it smaller.")

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield event

    def _sequence(self, location: Location) -> list[Any]:
        members = [(event, self._value(event, (*location, index))) for index, event in enumerate(self._members())]
        if pair := _decimal_comma([event for event, _ in members]):
            one = f"{pair.replace(',', '.')}" + (
                f" or {pair.replace(',', '')}" if re.search(r"[1-9]\d*,\d{3}$", pair) else ""
            )
            remedy = f"Write {pair.replace(',', ', ')} for two values, or {one} for one."
            raise self.document.error(location, f"has {pair}, which could be one number or two", remedy)
        return [value for _, value in members]

    def _mapping(self, location: Location) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for event in self._members():
            if not isinstance(event, events.ScalarEvent):
                raise self.document.error(location, "has a key that is not a plain word", "Put text in quotes.")
            place = (*location, event.value)
            first, self.document.lines[place] = self.document.lines.get(place), event.start_mark.line + 1
            if event.value in mapping:
                raise self.document.error(place, f"is given twice, first on line {first}", "Keep one of the two.")
            mapping[event.value] = self._value(next(self.stream), place)
        if isinstance(mapping.get("<<"), dict):
            return {**mapping.pop("<<"), **mapping}
        return mapping


def _decimal_comma(members: list[Any]) -> str | None:
    """Two whole numbers with a bare comma between them, unless the list can only be read as `[1,5,10]` is."""
    if not all(isinstance(event, events.ScalarEvent) and not event.style for event in members):
        return None
    tight = [(a.value, b.value) for a, b in pairwise(members) if b.start_mark.index == a.end_mark.index + 1]
    doubtful = [pair for a, b in tight if re.fullmatch(r"[-−+]?\d+,\d+([eE][-+]?\d+| ?%)?", pair := f"{a},{b}")]
    if len(members) > 2 and len(tight) == len(members) - 1:
        has_point = any("." in event.value for event in members)
        rising = all(re.fullmatch(r"-?\d{1,18},[1-9]\d{0,17}", f"{a},{b}") and int(a) < int(b) for a, b in tight)
        if has_point or rising:
            return None
    return doubtful[0] if doubtful else None
