"""The operations whose results in Numba may differ from Python's, and that no check can tell apart as they run.

Mostly that is because Numba has one type for Python's own numbers and NumPy's, which behave differently.
"""

import operator
from typing import Any

from numba import types

_WIDE = (types.int64, types.float64, types.complex128)
_ARITHMETIC = (operator.invert, operator.neg, operator.add, operator.iadd, operator.sub, operator.isub)


class Differs(Exception):
    """Its arguments are what the code does, and the file and line."""


def difference(function: Any, arguments: list[Any]) -> str | None:
    """What rules out compiling this operation on these types, if anything does."""
    narrow = [each for each in arguments if isinstance(each, types.Number) and types.unliteral(each) not in _WIDE]
    if function is round and len(arguments) > 1:
        return "rounds to a number of digits"
    if function in _ARITHMETIC and all(isinstance(each, types.Boolean) for each in arguments):
        return "does arithmetic on booleans"
    if narrow and getattr(function, "__module__", None) == "_operator":
        return f"does arithmetic on a {narrow[0]} number"
    return None
