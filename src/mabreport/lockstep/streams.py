"""One SFC64 generator per lane, keyed by the seed and the episode's number."""

import numpy as np

from mabreport.lockstep.block import Stream
from mabreport.lockstep.jit import helper, inlined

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
def raw(stream: Stream, lane: int) -> np.uint64:
    """The next 64 bits, as `numpy.random.SFC64` gives them from the same state."""
    b, c, counter = stream.b[lane], stream.c[lane], stream.counter[lane]
    bits: np.uint64 = stream.a[lane] + b + counter
    stream.a[lane] = b ^ (b >> U(11))
    stream.b[lane] = c + (c << U(3))
    stream.c[lane] = ((c << U(24)) | (c >> U(40))) + bits
    stream.counter[lane] = counter + U(1)
    return bits


@inlined
def fraction(bits: np.uint64) -> float:
    """The top 52 bits, as a number in [0, 1)."""
    return U((bits >> U(12)) | _BITS_OF_ONE).view(np.float64) - 1.0


@inlined
def uniform(stream: Stream, lane: int) -> float:
    return fraction(raw(stream, lane))
