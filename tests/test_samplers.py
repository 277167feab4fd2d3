"""The random numbers and elementary functions, against NumPy, SciPy and the C library."""

import math

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mabreport.lockstep import elementary
from mabreport.lockstep.block import BLOCK, LANES, allocate
from mabreport.lockstep.jit import compiled
from mabreport.lockstep.samplers import draw_gammas, draw_normals, gamma_constant
from mabreport.lockstep.streams import raw, seed

RECORD = numba.from_dtype(BLOCK)
pytestmark = pytest.mark.xdist_group("samplers")


def _draw(block, shape, bits, variates):
    for row in range(len(variates)):
        for lane in range(LANES):
            bits[row, lane] = raw(block.chance, lane) if shape < 0 else np.uint64(0)
            block.top[lane], block.spare[lane] = shape, gamma_constant(max(shape, 0.01))
        if shape > 0:
            draw_gammas(block.chance, block.top, block.spare)
        elif shape == 0:
            draw_normals(block.chance)
        for lane in range(LANES):
            variates[row, lane] = block.chance.gamma[lane] if shape else block.chance.normal[lane]


@pytest.fixture(scope="module")
def sample():
    """Gives the streams' first states, their raw bits, and gamma variates of this shape or else normal ones."""
    draw = compiled(_draw, numba.void(RECORD, numba.float64, numba.uint64[:, ::1], numba.float64[:, ::1]))

    def run(shape, rows):
        blocks = allocate(BLOCK, 1)
        blocks.chance.lanes = LANES
        with np.errstate(over="ignore"):
            for lane in range(LANES):
                seed(blocks[0].chance, lane, np.uint64(2), lane)
        states = np.array([blocks[0].chance[name] for name in ("a", "b", "c", "counter")]).T
        draw(blocks[0], shape, bits := np.empty((rows, LANES), np.uint64), variates := np.empty((rows, LANES)))
        return states, bits, variates.ravel()

    return run


def test_each_lane_gives_numpys_sfc64_stream(sample):
    states, bits, _ = sample(-1, 500)
    assert len(set(bits[0])) == LANES
    for state, stream in zip(states, bits.T, strict=True):
        reference = np.random.SFC64()
        reference.state = reference.state | {"state": {"state": state}}
        assert (reference.random_raw(len(stream)) == stream).all()


@pytest.mark.parametrize("shape", [0, 0.05, 0.5, 1, 2, 7.5, 5000])
def test_variates_have_their_distribution_out_to_the_tails(sample, shape):
    variates = sample(shape, 60_000)[2]
    tails = np.array([1e-5, 1e-4, 1e-3])
    levels = np.r_[0, tails, np.linspace(0.01, 0.99, 99), 1 - tails[::-1], 1]
    counts = np.histogram(variates, (stats.gamma(shape) if shape else stats.norm).ppf(levels))[0]
    assert stats.chisquare(counts, np.diff(levels) * len(variates)).pvalue > 1e-4


@given(st.floats(-700, 700), st.floats(1e-300, 1e300))
def test_exp_and_log_are_right_to_rounding(power, value):
    assert elementary.exp(power) == pytest.approx(math.exp(power), rel=1e-15, abs=0)
    assert elementary.log(value) == pytest.approx(math.log(value), rel=1e-15, abs=0)
