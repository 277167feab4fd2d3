"""One SFC64 generator per lane, keyed by the seed and the episode's number."""

from typing import Any

import numpy as np

from mabreport.lockstep.block import Stream
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.packs import Pack, viewed, where

U = np.uint64
_GOLDEN = U(0x9E3779B97F4A7C15)
_BITS_OF_ONE = U(0x3FF0000000000000)


@inlined
def _splitmix(key: np.uint64, index: int) -> np.uint64:
    """Output number `index` of the SplitMix64 sequence that starts at `key`."""
    z = key + U(index + 1) * _GOLDEN
    z = (z ^ (z >> U(30))) * U(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> U(27))) * U(0x94D049BB133111EB)
    return z ^ (z >> U(31))


@helper
def seed(stream: Stream, lane: int, key: np.uint64, episode: int) -> None:
    stream.a[lane] = _splitmix(key, 3 * episode)
    stream.b[lane] = _splitmix(key, 3 * episode + 1)
    stream.c[lane] = _splitmix(key, 3 * episode + 2)
    stream.counter[lane] = U(1)


@inlined
def raw(stream: Stream, lane: int | slice) -> Any:
    """The next 64 bits, as `numpy.random.SFC64` gives them from the same state."""
    b, c, counter = stream.b[lane], stream.c[lane], stream.counter[lane]
    bits = stream.a[lane] + b + counter
    stream.a[lane] = b ^ (b >> U(11))
    stream.b[lane] = c + (c << U(3))
    stream.c[lane] = ((c << U(24)) | (c >> U(40))) + bits
    stream.counter[lane] = counter + U(1)
    return bits


@inlined
def fraction(bits: Any) -> Any:
    """The top 52 bits, as a number in [0, 1)."""
    return viewed((bits >> U(12)) | _BITS_OF_ONE, np.float64) - 1.0


@inlined
def uniform(stream: Stream, lane: int | slice) -> Any:
    """The next number in [0, 1), for one lane or for a pack of them."""
    return fraction(raw(stream, lane))


@inlined
def uniform_where(mask: Pack, stream: Stream, lanes: slice) -> Pack:
    """As `uniform` in the lanes of the mask. The others get zero, and their streams stay where they are."""
    a, b, c, counter = stream.a[lanes], stream.b[lanes], stream.c[lanes], stream.counter[lanes]
    draw = uniform(stream, lanes)
    stream.a[lanes], stream.b[lanes] = where(mask, stream.a[lanes], a), where(mask, stream.b[lanes], b)
    stream.c[lanes], stream.counter[lanes] = where(mask, stream.c[lanes], c), where(mask, counter + 1, counter)
    return where(mask, draw, 0.0)
