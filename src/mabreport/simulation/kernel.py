"""The lockstep kernel. A step is: move the means, choose, pay, deliver, observe.

It is compiled once. Whatever depends on the policy or the environment is a stage that it calls for a whole block.
`arms` holds what the agent knows, and `pulled` the same of every pull. Unless rewards are late they are one array.
"""

from collections.abc import Callable

import numpy as np

from mabreport.lockstep.block import Arms, Block, Row
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.packs import filled, packs, where
from mabreport.lockstep.streams import seed
from mabreport.lockstep.world import TrueArms, World
from mabreport.simulation.decisions import record_inference, record_pick
from mabreport.simulation.recorder import record, record_finals, record_history, record_known
from mabreport.simulation.recording import Floats, Recording
from mabreport.simulation.settings import FEW_ARMS, Settings

Stage = Callable[..., None]


def play(
    draw_means: Stage,
    drift: Stage,
    choose: Stage,
    pay: Stage,
    observe: Stage,
    world: World,
    truth: TrueArms,
    table: Floats,
    block: Block,
    arms: Arms,
    pulled: Arms,
    memory: Floats,
    rng: np.random.Generator,
    settings: Settings,
    out: Recording,
    budget: int,
) -> None:
    """Play on from where `block` stands, for `budget` steps or to the end of the shard."""
    for _ in range(budget):
        if block.first == out.episodes[1]:
            return
        block.step += 1
        if block.step == 1:
            _begin(world, truth, block, arms, pulled, settings, out.episodes[1] - block.first)
            draw_means(world, truth, settings.prior_first, settings.prior_second)
        elif settings.drift:
            drift(world, truth, 0.0, settings.drift)
        if block.step == 1 or settings.drift or block.step == settings.means_from[world.change]:
            _settle_means(world, truth, settings, block.step)

        if block.first == 0 and block.step <= out.history_known.shape[1]:
            record_known(block, arms, out)
        choose(block, arms, memory, rng)
        _look_up_means(world, truth, block, settings)
        pay(world, table)
        _account(world, truth, settings.binary)

        block.newly_known = 0
        known = block.step
        if settings.late:
            _hold_back(world, block, pulled, settings)
            known = settings.batch * (block.step // settings.batch) - settings.delay
        while block.known < known:
            _deliver(world, block, arms, settings)
            if settings.observes:
                observe(block, arms, memory, rng)

        done = block.first - out.episodes[0]
        if block.step <= out.history_arms.shape[1] and done < len(out.history_arms):
            record_history(world, block, out)
        if block.step == settings.grid[world.mark]:
            record(world, truth, block, arms, pulled, settings, out)
            world.mark += 1
        if block.step == block.steps:
            record_finals(world, truth, block, pulled, out, done)
            record_pick(world, truth, block, pulled, out, done)
            if not settings.means_move:
                record_inference(world, truth, block, pulled, settings.binary, settings.critical_z, out, done)
            block.first += block.lanes
            block.step = 0


@helper
def _begin(
    world: World, truth: TrueArms, block: Block, arms: Arms, pulled: Arms, settings: Settings, episodes: int
) -> None:
    """Set up a fresh episode in each lane."""
    block.lanes = world.lanes = block.chance.lanes = world.luck.lanes = min(settings.lanes, episodes)
    block.known = block.newly_known = world.mark = world.change = 0
    for lane in range(block.lanes):
        seed(world.luck, lane, settings.luck_key, block.first + lane)
        seed(block.chance, lane, settings.chance_key, block.first + lane)
    for lanes in packs(block.lanes):
        block.arm[lanes] = block.last_arm[lanes] = -1
        block.last_reward[lanes] = world.total[lanes] = world.total_at_half[lanes] = world.total_of_means[lanes] = 0.0
        world.regret[lanes] = world.worst_regret[lanes] = world.best_pulls[lanes] = 0.0
    for k in range(len(arms)):
        for lanes in packs(block.lanes):
            truth[k].mean[lanes] = truth[k].squares[lanes] = arms[k].score[lanes] = 0.0
            arms[k].count[lanes] = arms[k].total[lanes] = pulled[k].count[lanes] = pulled[k].total[lanes] = 0.0
            arms[k].estimate[lanes] = pulled[k].estimate[lanes] = settings.initial


@helper
def _settle_means(world: World, truth: TrueArms, settings: Settings, step: int) -> None:
    """Put in any means that are given for this step, and find the best and the worst."""
    given, least = step == settings.means_from[world.change], settings.least_mean
    for lanes in packs(world.lanes):
        best, worst = filled(-np.inf), filled(np.inf)
        for k in range(len(truth)):
            mean = filled(settings.means[world.change, k]) if given else truth[k].mean[lanes]
            truth[k].mean[lanes] = mean = where(mean < least, least, mean)
            best, worst = where(mean > best, mean, best), where(mean < worst, mean, worst)
        world.best_mean[lanes], world.worst_mean[lanes] = best, worst
    world.change += given


@inlined
def _look_up_means(world: World, truth: TrueArms, block: Block, settings: Settings) -> None:
    if len(truth) <= FEW_ARMS:
        for lanes in packs(world.lanes):
            chosen, mean = block.arm[lanes], truth[0].mean[lanes]
            for k in range(1, len(truth)):
                mean = where(chosen == k, truth[k].mean[lanes], mean)
            world.arm[lanes], world.mean[lanes] = chosen, mean
        return
    shared = world.change > 0 and not settings.drift  # then all lanes have the given means, which fit in the cache
    for lane in range(world.lanes):
        arm = np.uint64(block.arm[lane])
        world.arm[lane], world.mean[lane] = (
            arm,
            settings.means[world.change - 1, arm] if shared else truth[arm].mean[lane],
        )


@inlined
def _account(world: World, truth: TrueArms, binary: bool) -> None:
    """Add the latest pull to each episode's sums."""
    for lanes in packs(world.lanes):
        gap = world.best_mean[lanes] - world.mean[lanes]
        world.total[lanes] += world.reward[lanes]
        world.total_of_means[lanes] += world.mean[lanes]
        world.regret[lanes] += gap
        world.worst_regret[lanes] += world.best_mean[lanes] - world.worst_mean[lanes]
        world.best_pulls[lanes] += where(gap == 0.0, 1.0, 0.0)
    for lane in range(0 if binary else world.lanes):
        noise = world.reward[lane] - world.mean[lane]
        truth[np.uint64(world.arm[lane])].squares[lane] += noise * noise


@inlined
def _hold_back(world: World, block: Block, pulled: Arms, settings: Settings) -> None:
    """Count the latest pull, and keep its reward until it is due."""
    _tally(block, pulled, world.arm, world.reward, world.draw, world.spare, settings.changed, settings.step_size)
    slot = (block.step - 1) % len(settings.pending_arms)
    for lane in range(world.lanes):
        settings.pending_arms[slot, lane] = world.arm[lane]
        settings.pending_rewards[slot, lane] = world.reward[lane]


@inlined
def _deliver(world: World, block: Block, arms: Arms, settings: Settings) -> None:
    """Make the oldest unknown reward known."""
    if settings.late:
        slot = block.known % len(settings.pending_arms)
        for lane in range(block.lanes):
            block.last_arm[lane] = settings.pending_arms[slot, lane]
            block.last_reward[lane] = settings.pending_rewards[slot, lane]
    else:
        for lanes in packs(block.lanes):
            block.last_arm[lanes], block.last_reward[lanes] = world.arm[lanes], world.reward[lanes]
    counts, estimates = block.last_count, block.last_estimate
    _tally(block, arms, block.last_arm, block.last_reward, counts, estimates, settings.changed, settings.step_size)
    block.known += 1
    block.newly_known += 1


@helper
def _tally(
    block: Block, arms: Arms, which: Row, rewards: Row, counts: Row, estimates: Row, changed: Row, step_size: float
) -> None:
    """Add each lane's reward to its arm. `counts` and `estimates` get that arm's new ones."""
    if len(arms) > FEW_ARMS or step_size:
        for lane in range(block.lanes):
            arm, reward = arms[np.uint64(which[lane])], rewards[lane]
            count, total, estimate = arm.count[lane] + 1.0, arm.total[lane] + reward, arm.estimate[lane]
            estimate = estimate + step_size * (reward - estimate) if step_size else total / count
            arm.count[lane], arm.total[lane], arm.estimate[lane] = count, total, estimate
            counts[lane], estimates[lane], changed[np.uint64(which[lane])] = count, estimate, True
        return
    for lanes in packs(block.lanes):
        chosen, paid, new_counts, totals = which[lanes], rewards[lanes], filled(1.0), filled(0.0)
        for k in range(len(arms)):
            arm, hit = arms[k], chosen == k
            arm.count[lanes] += where(hit, 1.0, 0.0)
            arm.total[lanes] += where(hit, paid, 0.0)
            new_counts, totals = where(hit, arm.count[lanes], new_counts), where(hit, arm.total[lanes], totals)
        counts[lanes], estimates[lanes] = new_counts, totals / new_counts
    for lanes in packs(block.lanes):
        chosen, means = which[lanes], estimates[lanes]
        for k in range(len(arms)):
            arms[k].estimate[lanes] = where(chosen == k, means, arms[k].estimate[lanes])
