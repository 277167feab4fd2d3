"""The types of a study's values. Each reads what people type, and says how to mend what it cannot read."""

import datetime
import math
import re
import unicodedata
from decimal import Decimal
from numbers import Integral, Real
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from mabreport.core.notation import exact
from mabreport.policies.base import LARGEST

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def read_number(value: Any) -> int | float:
    """An int if it is written as one, and otherwise a finite float."""
    if isinstance(value, str):
        text = value.strip().replace("−", "-")
        if re.fullmatch(r"[-+]?\d+(,\d+)+", text):
            raise ValueError("Write numbers without commas, as in 0.25 or 10000, and lists in brackets, as in [0, 25].")
        try:
            value = int(text) if re.fullmatch(r"[-+]?[\d_]{1,40}", text) else float(text)
        except ValueError:
            raise ValueError("Give a number, such as 3, 0.25 or 1e-4.") from None
    if isinstance(value, bool) or not isinstance(value, Real) or not -1e300 < float(value) < 1e300:
        raise ValueError("Give a finite number, such as 3, 0.25 or 1e-4.")
    return int(value) if isinstance(value, Integral) else float(value) + 0.0


def number(low: float = -LARGEST, high: float = LARGEST) -> Any:
    def read(value: Any) -> float:
        if not low <= (parsed := read_number(value)) <= high:
            raise ValueError(f"Give a number from {exact(low)} to {exact(high)}.")
        return float(parsed)

    return Annotated[float, Field(ge=low, le=high), BeforeValidator(read)]


def whole(low: float, high: float) -> Any:
    def read(value: Any) -> int:
        if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", value):
            raise ValueError(f"That could be {math.floor(float(value))} or {value.replace('.', '')}: drop the point.")
        parsed = read_number(value)
        if parsed != int(parsed) or not low <= parsed <= high:
            raise ValueError(f"Give a whole number from {int(low):,} to the limit of {int(high):,}.")
        return int(Decimal(repr(parsed)))

    return Annotated[int, Field(ge=int(low), le=int(high)), BeforeValidator(read)]


def _read_flag(value: Any) -> bool:
    if not isinstance(value, str | bool | np.bool_) or str(value).lower() not in _FLAGS:
        raise ValueError("Give true or false.")
    return _FLAGS[str(value).lower()]


def _read_user_value(value: Any) -> int | float | bool:
    if isinstance(value, str | bool) and str(value).lower() in _FLAGS:
        return _read_flag(value)
    if abs(parsed := read_number(value)) > 2**53:
        raise ValueError("Give a number no larger than 2^53 in size.")
    return parsed


def _read_line(value: Any) -> str:
    if isinstance(value, dict | list | tuple) or value is None:
        raise ValueError("Give a line of text, in quotes if it has a colon or starts with a bracket.")
    text = re.sub(r"[ \t\r\n]+", " ", str(value)).strip()
    if not 0 < len(text) <= 500 or any(unicodedata.category(c) in {"Cc", "Cs"} or c in "\ufffe\uffff" for c in text):
        raise ValueError("Give 1 to 500 characters of text, without control characters.")
    return text


def _read_date(value: Any) -> str:
    try:
        return datetime.date.fromisoformat(str(value)).isoformat()
    except ValueError:
        raise ValueError("Give the year, month and day, as in 2026-03-31.") from None


def matching(pattern: str, prefix: str, mend: str) -> Any:
    """An identifier, which may come pasted with the address of its resolver in front."""

    def read(text: str) -> str:
        if not re.fullmatch(pattern, bare := re.sub(f"(?i)^({prefix})", "", text)):
            raise ValueError(mend)
        return bare

    return Annotated[Line, AfterValidator(read)]


def one_or_more(item: Any, most: int | None = None, empty: bool = False) -> Any:
    """A list, whose brackets may be left out around a single value."""

    def read(value: Any) -> list[Any]:
        values = list(value) if isinstance(value, list | tuple | range) or np.ndim(value) else [value]
        if empty and value is None:
            return []
        if not values and not empty:
            raise ValueError("Give at least one value.")
        if most and len(values) > most:
            raise ValueError(f"That is {len(values):,} values, past the limit of {most:,}.")
        return values

    return Annotated[list[item], BeforeValidator(read, json_schema_input_type=item | list[item])]


def or_none(item: Any) -> Any:
    return Annotated[item | None, BeforeValidator(lambda value: None if value in ("none", "None") else value)]


Flag = Annotated[bool, BeforeValidator(_read_flag)]
Line = Annotated[str, BeforeValidator(_read_line)]
Date = Annotated[str, BeforeValidator(_read_date), WithJsonSchema({"type": "string", "format": "date"})]
UserValue = Annotated[Any, BeforeValidator(_read_user_value), WithJsonSchema({"type": ["number", "boolean"]})]
