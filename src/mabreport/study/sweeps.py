"""Expands the entries of `agents:` and `environments:`, in which a list of values is a sweep."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from mabreport.core.experiment import Json
from mabreport.study.reader import Document, Location
from mabreport.study.schema import shown


@dataclass(frozen=True)
class Sweep:
    """One or more values for each key."""

    values: dict[str, list[Any]]

    @property
    def size(self) -> int:
        return math.prod(map(len, self.values.values()))

    @property
    def swept(self) -> list[str]:
        """The keys that have several values, in alphabetical order."""
        return sorted(key for key, values in self.values.items() if len(values) > 1)

    @property
    def settings(self) -> Json:
        """As a study file has it. A single value needs no brackets, unless it is a tuple that would read as a sweep."""
        bare = {key: one for key, (one, *others) in self.values.items() if not others and not isinstance(one, tuple)}
        return self.values | bare

    def __iter__(self) -> Iterator[Json]:
        """Each combination of values. Keys come in alphabetical order, and the last varies fastest."""
        keys = sorted(self.values)
        return (dict(zip(keys, values, strict=True)) for values in product(*map(self.values.__getitem__, keys)))


def read_sweep(values: dict[str, list[Any]], document: Document, location: Location) -> Sweep:
    """The sweep over an entry's validated values, none of which may repeat."""
    for key, options in values.items():
        if len(set(map(_hashable, options))) < len(options):
            raise document.error((*location, key), f"is {shown(options)}, which repeats a value", "Give each once.")
    return Sweep(values)


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list) else value
