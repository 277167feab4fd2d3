"""The types of a study's values. Each reads what people type, and says how to fix what it cannot read."""

import datetime
import math
import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from mabreport.core.notation import exact
from mabreport.policies.base import LARGEST
from mabreport.study.reader import Quoted

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_DECIMAL = r"(?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})"
_PERCENTAGE = rf"([-+]?{_DECIMAL})\s?%"
_FRACTION = rf"([-+]?{_DECIMAL}) ?/ ?({_DECIMAL})"
_WITH_COMMAS = r"[-+]?\d+(,\d+)+(\.\d+)?([eE][-+]?\d+|\s?%)?"


def _plain(text: str) -> str:
    return text.strip().replace("−", "-")


def _number_in(text: str) -> int | float | None:
    """The number that this text spells, if it spells one."""
    text = _plain(text)
    if re.fullmatch(_WITH_COMMAS, text):
        raise ValueError("Write numbers without commas, as in 0.25 or 10000, and lists in brackets, as in [0, 25].")
    if percentage := re.fullmatch(_PERCENTAGE, text):
        return float(Fraction(percentage[1]) / 100)
    try:
        if fraction := re.fullmatch(_FRACTION, text):
            return float(Fraction(fraction[1]) / Fraction(fraction[2]))
        return int(text) if re.fullmatch(r"[-+]?[\d_]{1,40}", text) else float(text)
    except (ValueError, ZeroDivisionError):
        return None


def read_number(value: Any) -> int | float:
    """An int if it is written as one, and otherwise a finite float."""
    if isinstance(value, str) and (value := _number_in(value)) is None:
        raise ValueError("Give a number, such as 3, 0.25, 1e-4, 1/128 or 4%.")
    if isinstance(value, bool) or not isinstance(value, Real) or not -1e300 < float(value) < 1e300:
        raise ValueError("Give a finite number, such as 3, 0.25 or 1e-4.")
    return int(value) if isinstance(value, Integral) else float(value) + 0.0


def number(low: float = -LARGEST, high: float = LARGEST) -> Any:
    """The type of a float in this range."""

    def read(value: Any) -> float:
        if not low <= (parsed := read_number(value)) <= high:
            raise ValueError(f"Give a number from {exact(low)} to {exact(high)}.")
        return float(parsed)

    spelt = {"type": "string", "pattern": "[%/]"}
    described = WithJsonSchema({"anyOf": [{"type": "number", "minimum": low, "maximum": high}, spelt]})
    return Annotated[float, BeforeValidator(read), described]


def whole(low: float, high: float) -> Any:
    """The type of a whole number in this range."""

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


def _read_user_value(value: Any) -> Any:
    """A parameter of a user's policy: a number, a flag, null, text, or a list of these."""
    if value is None or isinstance(value, Quoted):
        return value if value is None else str(value)
    if isinstance(value, dict):
        raise ValueError("Give a number, true or false, null, text or a list.")
    if _is_list(value):
        return tuple(map(_read_user_value, value))
    if isinstance(value, str | bool | np.bool_) and str(value).lower() in _FLAGS:
        return _read_flag(value)
    if isinstance(value, str) and _number_in(value) is None:
        return value
    if abs(parsed := read_number(value)) > 2**53:
        raise ValueError("Give a number no larger than 2^53 in size.")
    return parsed


def digits_of(typed: str) -> tuple[float, float]:
    """The value of a number as it was typed, and half a unit of its last digit."""
    percentage = re.fullmatch(_PERCENTAGE, _plain(typed))
    digits = Decimal(percentage[1]).scaleb(-2) if percentage else Decimal(_plain(typed))
    return float(digits), float(Decimal("0.5").scaleb(int(digits.as_tuple().exponent)))


def _read_digits(value: Any) -> str:
    read_number(value)
    if "/" in str(value) or re.search(r"[eE][-+]?\d{3}", str(value)):
        raise ValueError("Give the digits that were published, as in 253.18 or 84.2%.")
    return _plain(str(value))


def _read_folder_name(name: str) -> str:
    if not re.fullmatch(r"\w([\w .+-]{0,60}\w)?", name):
        raise ValueError("Give a plain name such as pilot-2, not a path: up to 62 letters, digits, spaces and . + - _")
    return name


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or np.ndim(value) > 0


def read_line(value: Any) -> str:
    """A short text on one line."""
    if isinstance(value, dict | list | tuple) or value is None:
        raise ValueError("Give a line of text, in quotes if it has a colon or starts with a bracket.")
    text = re.sub(r"[ \t\r\n]+", " ", str(value)).strip()
    if not 0 < len(text) <= 500 or any(unicodedata.category(c) in {"Cc", "Cs"} or c in "\ufffe\uffff" for c in text):
        raise ValueError("Give 1 to 500 characters of text, without control characters.")
    return text


def _read_path(value: Any) -> str:
    """Unlike in a line of text, a run of spaces counts."""
    return read_line(value) and str(value).strip()


def _read_date(value: Any) -> str:
    try:
        return datetime.date.fromisoformat(str(value)).isoformat()
    except ValueError:
        raise ValueError("Give the year, month and day, as in 2026-03-31.") from None


def matching(pattern: str, prefix: str, remedy: str) -> Any:
    """An identifier, which may come pasted with the address of its resolver in front."""

    def read(text: str) -> str:
        if not re.fullmatch(pattern, bare := re.sub(f"(?i)^({prefix})", "", text)):
            raise ValueError(remedy)
        return bare

    return Annotated[Line, AfterValidator(read)]


def one_or_more(item: Any, most: int | None = None, empty: bool = False) -> Any:
    """A list, whose brackets may be left out around a single value."""

    def read(value: Any) -> list[Any]:
        values = list(value) if _is_list(value) else [value]
        if empty and value is None:
            return []
        if not values and not empty:
            raise ValueError("Give at least one value.")
        if most and len(values) > most:
            raise ValueError(f"That is {len(values):,} values, past the limit of {most:,}.")
        return values

    return Annotated[list[item], BeforeValidator(read, json_schema_input_type=item | list[item])]


def one_or_more_lists(item: Any, most: int) -> Any:
    """A list of lists, whose outer brackets may be left out around a single one."""

    def read(value: Any) -> list[Any]:
        return list(value) if _is_list(value) and any(map(_is_list, value)) else [value]

    inner = one_or_more(item, most)
    return Annotated[list[inner], BeforeValidator(read, json_schema_input_type=inner | list[list[item]])]  # type: ignore[valid-type]


def or_none(item: Any) -> Any:
    """The type of a value that may also be null, or the word none."""
    return Annotated[item | None, BeforeValidator(lambda value: None if value in ("none", "None") else value)]


Flag = Annotated[bool, BeforeValidator(_read_flag)]
Line = Annotated[str, BeforeValidator(read_line)]
FilePath = Annotated[str, BeforeValidator(_read_path)]
Date = Annotated[str, BeforeValidator(_read_date), WithJsonSchema({"type": "string", "format": "date"})]
Digits = Annotated[str, BeforeValidator(_read_digits), WithJsonSchema({"type": ["number", "string"]})]
FolderName = Annotated[Line, AfterValidator(_read_folder_name)]
UserValue = Annotated[Any, BeforeValidator(_read_user_value)]
