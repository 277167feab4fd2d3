"""The compiled code that writes a block's state into a `Recording`."""

from mabreport.lockstep.block import LANES, Arms, Block, Row
from mabreport.lockstep.jit import helper, inlined
from mabreport.simulation import recording as r
from mabreport.simulation.recording import Floats, Recording, pooled

_PARTS = 8


@inlined
def _add_moments(moments: Floats, count: int, values: Row, block: Block) -> None:
    """Pool the lanes' values into the moments of `count` earlier episodes.

    Sums are taken about the first value, so that nothing cancels, and in a fixed order that vectorises.
    """
    origin, lanes = values[0], block.lanes
    parts = min(lanes, _PARTS + lanes // (LANES + 1))  # adds 0, but a loop of known length is not vectorised
    for part in range(parts):
        total = squares = 0.0
        for row in range(LANES // _PARTS):
            offset = values[row * _PARTS + part] - origin
            offset = offset if row * _PARTS + part < lanes else 0.0
            total, squares = total + offset, squares + offset * offset
        block.sums[part], block.squares[part] = total, squares
    total = squares = 0.0
    for part in range(parts):
        total, squares = total + block.sums[part], squares + block.squares[part]
    shift = total / lanes
    moments[0], moments[1] = pooled(
        count, moments[0], moments[1], lanes, origin + shift, max(squares - shift * total, 0.0)
    )


@helper
def record(block: Block, arms: Arms, out: Recording, horizon: int, batch: int) -> None:
    """Record the step just played. `horizon` is its place among the horizons, or -1."""
    mark, lanes, done = block.mark, block.lanes, block.first - out.episodes[0]
    mean_reward, best_share, step_best = block.draw, block.spare, block.top
    for lane in range(lanes):
        mean_reward[lane] = block.total[lane] / block.step
        best_share[lane] = block.best_pulls[lane] / block.step
        step_best[lane] = block.pulled_mean[lane] == block.best_mean[lane]
    curves = (mean_reward, block.regret, best_share, block.reward, step_best)
    for curve in range(len(curves)):
        _add_moments(out.curves[mark, curve], done, curves[curve], block)
    for k in range(len(arms)):
        _add_moments(out.arms[mark, r.ESTIMATE, k], done, arms[k].estimate, block)
        _add_moments(out.arms[mark, r.PULLS, k], done, arms[k].pulls, block)

    for lane in range(lanes if horizon >= 0 else 0):
        slot = (block.first + lane) // batch
        for curve in range(out.batches.shape[2]):
            out.batches[slot, horizon, curve] += curves[curve][lane]
            if done + lane < len(out.kept):
                out.kept[done + lane, horizon, curve] = curves[curve][lane]
    for lane in range(min(lanes, len(out.traces) - done)):
        out.traces[done + lane, 0, mark] = mean_reward[lane]
        for k in range(out.traces.shape[1] - 1):
            out.traces[done + lane, 1 + k, mark] = arms[k].estimate[lane]
    for k in range(len(arms) if block.first == 0 else 0):
        first = out.first[0, mark]
        first[r.ESTIMATE, k], first[r.PULLS, k] = arms[k].estimate[0], arms[k].pulls[0]
        first[r.TOTAL, k], first[r.TRUE_MEAN, k] = arms[k].total[0], arms[k].mean[0]

    if block.step == block.steps // 2:
        for lane in range(lanes):
            block.total_at_half[lane] = block.total[lane]
    if block.step == block.steps:
        _record_finals(block, arms, out, done)


@helper
def _record_finals(block: Block, arms: Arms, out: Recording, done: int) -> None:
    for lane in range(block.lanes):
        block.draw[lane] = (block.total[lane] - block.total_at_half[lane]) / (block.steps - block.steps // 2)
        block.spare[lane] = block.total_of_means[lane] / block.steps
    _add_moments(out.finals[r.LATE_REWARD], done, block.draw, block)
    _add_moments(out.finals[r.MEAN_PULLED], done, block.spare, block)
    for k in range(len(arms)):
        for lane in range(block.lanes):
            block.draw[lane] = (arms[k].estimate[lane] - arms[k].mean[lane]) * arms[k].pulls[lane]
        _add_moments(out.surplus[k], done, block.draw, block)
