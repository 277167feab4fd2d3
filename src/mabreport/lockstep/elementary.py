"""exp and log from IEEE arithmetic alone: unlike the C library's, they vectorise, and round alike everywhere.

Each takes a number or a pack.
"""

import math

import numpy as np

from mabreport.lockstep.jit import inlined
from mabreport.lockstep.packs import viewed, where

_LN2_HIGH = 0.6931471803691238  # ends in 21 zero bits, so its multiples are exact
_LN2_LOW = 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52  # adding it rounds to a whole number, which then stands in the low bits
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(14))
_ATANH_SERIES = tuple(2 / (2 * power + 1) for power in range(14))


@inlined
def _polynomial(c: tuple[float, ...], x: float) -> float:
    """Σ cᵢxⁱ for 14 coefficients, in pairs so that few operations wait for one another."""
    x2 = x * x
    x4 = x2 * x2
    low = (c[2] + c[3] * x) + x2 * ((c[4] + c[5] * x) + x2 * (c[6] + c[7] * x))
    high = (c[8] + c[9] * x) + x2 * ((c[10] + c[11] * x) + x2 * (c[12] + c[13] * x))
    return c[0] + (c[1] * x + (x2 * low + x4 * x4 * high))


@inlined
def exp(x: float) -> float:
    """eˣ for x ≤ 700; zero below -700."""
    shifted = x * (1 / _LN2_HIGH) + _ROUNDER
    twos = shifted - _ROUNDER
    scale = viewed((viewed(shifted, np.int64) + 1023) << 52, np.float64)
    value = _polynomial(_EXP_SERIES, x - twos * _LN2_HIGH - twos * _LN2_LOW) * scale
    power: float = where(x >= -700.0, value, 0.0)
    return power


@inlined
def log(x: float) -> float:
    """ln x for a positive, normal x. Finite at zero, so that 0·log(0) is 0."""
    bits = viewed(x * 1.0, np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa: float = viewed(bits - (exponent << 52), np.float64)
    twos: float = viewed(exponent + _ROUNDER_BITS, np.float64) - _ROUNDER
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    return twos * _LN2_HIGH + (ratio * _polynomial(_ATANH_SERIES, ratio * ratio) + twos * _LN2_LOW)
