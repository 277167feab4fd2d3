"""Dataclasses as JSON, and back. This happens only where a file is written or read."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_json

Record = TypeVar("Record")


def as_json(value: object) -> Any:
    """Plain dicts, lists and numbers, with None for whatever is not finite."""
    return json.loads(to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist()))


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def from_json(kind: type[Record], data: Any) -> Record:
    """The record of this type that `as_json` turned into `data`. Anything else is a ValueError."""
    record: Record = _adapter(kind).validate_python(data)
    return record
