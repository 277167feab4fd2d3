"""Upper tails of the normal and Beta distributions, for compiled code."""

import math

from mabreport.lockstep.jit import helper


@helper
def normal_quantile(tail: float, start: float) -> float:
    """The z that a standard normal exceeds with chance `tail`. Newton's method climbs to it from `start` ≥ 0."""
    z, stride = start, 1.0
    while stride > 1e-9:
        stride = (0.5 * math.erfc(z / math.sqrt(2.0)) - tail) * math.sqrt(2.0 * math.pi) * math.exp(0.5 * z * z)
        z += stride
    return z


@helper
def beta_tail(a: float, b: float, log_odds: float) -> tuple[float, float]:
    """The chance that a Beta(a, b) variate exceeds the x with these log odds, and the term xᵃ(1 − x)ᵇ/B(a, b).

    Raising a by 1 adds term/a to the tail, and raising b by 1 takes term/b from it.
    """
    shared = math.log1p(math.exp(-abs(log_odds)))
    log_x, log_rest = min(log_odds, 0.0) - shared, min(-log_odds, 0.0) - shared
    term = math.exp(a * log_x + b * log_rest + math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b))
    rest = math.exp(log_rest)
    if rest < (b + 1.0) / (a + b + 2.0):  # the fraction converges quickly on this side of the mean
        return term / (b * _continued_fraction(b, a, rest)), term
    return 1.0 - term / (a * _continued_fraction(a, b, math.exp(log_x))), term


@helper
def _continued_fraction(a: float, b: float, x: float) -> float:
    """The incomplete beta function's 1 + d₁/(1 + d₂/(1 + …)), as the ratio of two recurrences."""
    earlier_top, earlier_bottom, value, m = 1.0, 0.0, 1.0, 0.0  # scaled so that the latest bottom is 1
    while True:
        odd = -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0))
        m += 1.0
        even = m * (b - m) * x / ((a + 2.0 * m - 1.0) * (a + 2.0 * m))
        top, bottom = value + odd * earlier_top, 1.0 + odd * earlier_bottom
        scale, previous = 1.0 / (bottom + even), value
        earlier_top, earlier_bottom, value = top * scale, bottom * scale, (top + even * value) * scale
        if not abs(value - previous) > 1e-13 * abs(value):
            return value
