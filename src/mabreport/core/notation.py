"""How numbers and lists are written for people."""

import math
from collections.abc import Sequence

NONE = "n/a"


def _signed(text: str) -> str:
    """With a true minus sign, and none on a value that rounds to zero."""
    return text.replace("-", "−", 1) if text.startswith("-") and text.strip("-0.,") else text.removeprefix("-")


def exact(value: float | bool | None) -> str:
    """A setting, with all of its digits."""
    if value is None or isinstance(value, bool):
        return {None: "none", True: "true", False: "false"}[value]
    return _signed(f"{int(value):,}" if value == int(value) and abs(value) < 1e15 else repr(value))


def decimals(uncertainty: float | None, value: float | None = None) -> int:
    """Enough decimals for two digits of the uncertainty; without one, for four digits of the value."""
    if uncertainty and uncertainty > 1e-13 * abs(value or 0):
        return min(max(1 - math.floor(math.log10(uncertainty)), 0), 12)
    return min(max(3 - math.floor(math.log10(abs(value))), 0), 12) if value else 0


def fixed(value: float | None, places: int) -> str:
    return NONE if value is None or not math.isfinite(value) else _signed(f"{value:,.{places}f}")


def significant(value: float | None, digits: int = 3) -> str:
    """So many significant digits, though never fewer than the whole part has."""
    if not value or not math.isfinite(value):
        return fixed(value, 0)
    if abs(value) < 1e-7:
        return _signed(f"{value:.{digits - 1}e}")
    return fixed(value, max(digits - 1 - math.floor(math.log10(abs(float(f"{value:.{digits}g}")))), 0))


def setting(value: float) -> str:
    """As it was typed, unless it is a long fraction, which is cut to four significant digits."""
    return exact(value) if float(f"{value:.9g}") == value else significant(value, 4)


def rounded_up(bound: float | None) -> str:
    """An upper bound to three significant digits, which rounding never lowers."""
    if not bound:
        return fixed(bound, 0)
    places = min(max(2 - math.floor(math.log10(abs(bound))), 0), 12)
    return fixed(math.ceil(round(bound * 10**places, 6)) / 10**places, places)


def trimmed(value: float, places: int) -> str:
    """Rounded, without zeros at the end."""
    return fixed(value, places).rstrip("0").rstrip(".") if places else fixed(value, 0)


def percent(share: float | None, places: int = 1) -> str:
    return NONE if share is None else f"{fixed(100 * share, places)}%"


def interval(ci: Sequence[float | None] | None, places: int) -> str:
    return NONE if not ci or ci[0] is None else f"{fixed(ci[0], places)} to {fixed(ci[1], places)}"


def half_width(ci: Sequence[float | None] | None) -> float | None:
    return None if not ci or ci[0] is None or ci[1] is None else (ci[1] - ci[0]) / 2


def plus_minus(mean: float, ci: Sequence[float | None] | None, places: int | None = None) -> str:
    """A mean with the half-width of its interval, if it has one."""
    margin = half_width(ci)
    places = decimals(margin, mean) if places is None else places
    return fixed(mean, places) + ("" if margin is None else f"\u00a0±\u00a0{fixed(margin, places)}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = 8, last: str = "and") -> str:
    """'a, b and c', cut short after `most` items. Semicolons part items that have commas of their own."""
    items = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if len(items) > most else list(items)
    if any(", " in item for item in items) and len(items) > 2:
        return f"{'; '.join(items[:-1])}; {last} {items[-1]}"
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
