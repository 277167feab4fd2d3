"""The compiled code that writes a block's state into a `Recording`."""

from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper
from mabreport.lockstep.world import TrueArms, World
from mabreport.simulation import recording as r
from mabreport.simulation.moments import add_moments
from mabreport.simulation.recording import Recording
from mabreport.simulation.settings import Settings


@helper
def record(
    world: World, truth: TrueArms, block: Block, arms: Arms, pulled: Arms, settings: Settings, out: Recording
) -> None:
    """Record the step just played, which is on the grid."""
    mark, lanes, done = world.mark, block.lanes, block.first - out.episodes[0]
    mean_reward, best_share, step_best = block.draw, block.spare, block.top
    for lane in range(lanes):
        mean_reward[lane] = world.total[lane] / block.step
        best_share[lane] = world.best_pulls[lane] / block.step
        step_best[lane] = world.mean[lane] == world.best_mean[lane]
    curves = (mean_reward, world.regret, best_share, world.reward, step_best)
    for curve in range(len(curves)):
        add_moments(out.curves[mark, curve], done, curves[curve], lanes)
    for k in range(len(arms)):
        add_moments(out.arms[mark, r.ESTIMATE, k], done, arms[k].estimate, lanes)
        add_moments(out.arms[mark, r.PULLS, k], done, pulled[k].count, lanes)

    horizon = settings.horizons[mark]
    for lane in range(lanes if horizon >= 0 else 0):
        slot = (block.first + lane) // settings.episodes_per_batch
        out.worst_regret[horizon] = max(out.worst_regret[horizon], world.worst_regret[lane])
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
        first[r.ESTIMATE, k], first[r.PULLS, k] = arms[k].estimate[0], pulled[k].count[0]
        first[r.TOTAL, k], first[r.TRUE_MEAN, k] = pulled[k].total[0], truth[k].mean[0]
    for end in range(2):
        if block.step == (block.steps if end else 1):
            for lane in range(min(lanes, len(out.history_ends) - done)):
                for k in range(len(truth)):
                    out.history_ends[done + lane, end, k] = truth[k].mean[lane]

    if block.step == block.steps // 2:
        for lane in range(lanes):
            world.total_at_half[lane] = world.total[lane]


@helper
def record_finals(world: World, truth: TrueArms, block: Block, pulled: Arms, out: Recording, done: int) -> None:
    """Record the episodes just ended, which follow `done` others of the shard."""
    for lane in range(block.lanes):
        block.draw[lane] = (world.total[lane] - world.total_at_half[lane]) / (block.steps - block.steps // 2)
        block.spare[lane] = world.total_of_means[lane] / block.steps
    add_moments(out.finals[r.LATE_REWARD], done, block.draw, block.lanes)
    add_moments(out.finals[r.MEAN_PULLED], done, block.spare, block.lanes)
    for k in range(len(pulled)):
        for lane in range(block.lanes):
            block.draw[lane] = (pulled[k].estimate[lane] - truth[k].mean[lane]) * pulled[k].count[lane]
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
