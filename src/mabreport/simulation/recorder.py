"""The compiled code that writes a block's state into a `Recording`."""

from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.packs import packs, where
from mabreport.lockstep.world import TrueArms, World
from mabreport.simulation import recording as r
from mabreport.simulation.moments import add_moments, moments_of
from mabreport.simulation.recording import Floats, Recording, pooled
from mabreport.simulation.settings import FEW_ARMS, Settings


@helper
def record(
    world: World, truth: TrueArms, block: Block, arms: Arms, pulled: Arms, settings: Settings, out: Recording
) -> None:
    """Record the step just played, which is on the grid."""
    mark, lanes, done = world.mark, block.lanes, block.first - out.episodes[0]
    mean_reward, best_share, step_best = block.draw, block.spare, block.top
    for pack in packs(lanes):
        mean_reward[pack], best_share[pack] = world.total[pack] / block.step, world.best_pulls[pack] / block.step
        step_best[pack] = where(world.mean[pack] == world.best_mean[pack], 1.0, 0.0)
    curves = (mean_reward, world.regret, best_share, world.reward, step_best)
    for curve in range(len(curves)):
        add_moments(out.curves[mark, curve], done, curves[curve], lanes)
    _record_arms(arms, pulled, lanes, settings, out.arms[mark], done, mark == 0)

    horizon, size = settings.horizons[mark], settings.episodes_per_batch
    batch, place = divmod(block.first, size)
    for lane in range(lanes if horizon >= 0 else 0):
        out.worst_regret[horizon] = max(out.worst_regret[horizon], world.worst_regret[lane])
        for curve, value in enumerate((mean_reward[lane], world.regret[lane], best_share[lane])):
            out.batches[batch, horizon, curve] += value
            if done + lane < len(out.kept):
                out.kept[done + lane, horizon, curve] = value
        batch, place = (batch, place + 1) if place + 1 < size else (batch + 1, 0)
    for lane in range(min(lanes, len(out.traces) - done)):
        out.traces[done + lane, 0, mark] = mean_reward[lane]
        for k in range(out.traces.shape[1] - 1):
            out.traces[done + lane, 1 + k, mark] = arms[k].estimate[lane]
    for k in range(len(arms) if block.first == 0 else 0):
        first = out.first[0, mark]
        first[r.ESTIMATE, k], first[r.PULLS, k] = arms[k].estimate[0], pulled[k].count[0]
        first[r.TOTAL, k], first[r.TRUE_MEAN, k] = pulled[k].total[0], truth[k].mean[0]
    for end in range(2):
        if block.step == (block.steps if end else 1):
            for lane in range(min(lanes, len(out.history_ends) - done)):
                for k in range(len(truth)):
                    out.history_ends[done + lane, end, k] = truth[k].mean[lane]

    if block.step == block.steps // 2:
        for pack in packs(lanes):
            world.total_at_half[pack] = world.total[pack]


@inlined
def _record_arms(
    arms: Arms, pulled: Arms, lanes: int, settings: Settings, moments: Floats, done: int, afresh: bool
) -> None:
    """Among many arms, most have not changed since the last recorded step, and their moments still stand."""
    latest = settings.arm_moments
    for k in range(len(arms)):
        if afresh or len(arms) <= FEW_ARMS or settings.changed[k]:
            latest[r.ESTIMATE, k, 0], latest[r.ESTIMATE, k, 1] = moments_of(arms[k].estimate, lanes)
            latest[r.PULLS, k, 0], latest[r.PULLS, k, 1] = moments_of(pulled[k].count, lanes)
            settings.changed[k] = False
    for row in range(len(moments)):
        for k in range(len(arms)):
            moments[row, k, 0], moments[row, k, 1] = pooled(
                done, moments[row, k, 0], moments[row, k, 1], lanes, latest[row, k, 0], latest[row, k, 1]
            )


@helper
def record_finals(world: World, truth: TrueArms, block: Block, pulled: Arms, out: Recording, done: int) -> None:
    """Record the episodes just ended, which follow `done` others of the shard."""
    for lanes in packs(block.lanes):
        block.draw[lanes] = (world.total[lanes] - world.total_at_half[lanes]) / (block.steps - block.steps // 2)
        block.spare[lanes] = world.total_of_means[lanes] / block.steps
    add_moments(out.finals[r.LATE_REWARD], done, block.draw, block.lanes)
    add_moments(out.finals[r.MEAN_PULLED], done, block.spare, block.lanes)
    for k in range(len(pulled)):
        for lanes in packs(block.lanes):
            block.draw[lanes] = (pulled[k].estimate[lanes] - truth[k].mean[lanes]) * pulled[k].count[lanes]
        add_moments(out.surplus[k], done, block.draw, block.lanes)


@helper
def record_history(world: World, block: Block, out: Recording) -> None:
    """Record the step just played, which is within the history."""
    done, step = block.first - out.episodes[0], block.step - 1
    for lane in range(min(block.lanes, len(out.history_arms) - done)):
        episode = done + lane
        out.history_arms[episode, step], out.history_rewards[episode, step] = world.arm[lane], world.reward[lane]
        if step < out.history_pulled_means.shape[1]:
            out.history_pulled_means[episode, step] = world.mean[lane]


@helper
def record_known(block: Block, arms: Arms, out: Recording) -> None:
    """Record how many rewards episode 0 can see as it is about to choose."""
    for k in range(len(arms)):
        out.history_known[0, block.step - 1] += arms[k].count[0]
