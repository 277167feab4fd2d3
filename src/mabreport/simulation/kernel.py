"""The lockstep kernel. A step is: move the means, choose, pay, deliver, observe.

It is compiled once. Whatever depends on the policy or the environment is a stage that it calls for a whole block.
`arms` holds what the agent knows, and `pulled` the same of every pull. Unless rewards are late they are one array.
"""

from collections.abc import Callable

import numpy as np

from mabreport.lockstep.block import Arms, Block, Row
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.streams import seed
from mabreport.lockstep.world import TrueArms, World
from mabreport.simulation.recorder import record, record_history
from mabreport.simulation.recording import Floats, Recording
from mabreport.simulation.settings import Settings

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

        choose(block, arms, memory, rng)
        _look_up_means(world, truth, block)
        pay(world, table)
        _account(world, truth, settings.binary)

        block.newly_known = 0
        known = block.step
        if settings.late:
            _tally(pulled, world.arm, world.reward, world.spare, world.lanes, settings.step_size)
            _hold_back(world, settings, block.step)
            known = settings.batch * (block.step // settings.batch) - settings.delay
        while block.known < known:
            _deliver(world, block, settings)
            _tally(arms, block.last_arm, block.last_reward, block.last_count, block.lanes, settings.step_size)
            observe(block, arms, memory, rng)

        if block.step <= out.history_arms.shape[1] and block.first - out.episodes[0] < len(out.history_arms):
            record_history(world, block, out)
        if block.step == settings.grid[world.mark]:
            record(world, truth, block, arms, pulled, settings, out)
            world.mark += 1
        if block.step == block.steps:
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
        block.arm[lane] = block.last_arm[lane] = -1
        block.last_reward[lane] = world.total[lane] = world.total_at_half[lane] = world.total_of_means[lane] = 0.0
        world.regret[lane] = world.worst_regret[lane] = world.best_pulls[lane] = 0.0
    for k in range(len(arms)):
        for arm in (arms[k], pulled[k]):
            for lane in range(block.lanes):
                arm.count[lane] = arm.total[lane] = arm.score[lane] = 0.0
                arm.estimate[lane] = settings.initial
        for lane in range(block.lanes):
            truth[k].mean[lane] = truth[k].squares[lane] = 0.0


@helper
def _settle_means(world: World, truth: TrueArms, settings: Settings, step: int) -> None:
    """Put in any means that are given for this step, and find the best and the worst."""
    given = step == settings.means_from[world.change]
    for lane in range(world.lanes):
        world.best_mean[lane], world.worst_mean[lane] = -np.inf, np.inf
    for k in range(len(truth)):
        given_mean = settings.means[world.change, k] if given else 0.0
        for lane in range(world.lanes):
            mean = given_mean if given else np.fmax(truth[k].mean[lane], settings.least_mean)
            truth[k].mean[lane] = mean
            world.best_mean[lane] = np.fmax(world.best_mean[lane], mean)
            world.worst_mean[lane] = np.fmin(world.worst_mean[lane], mean)
    world.change += given


@inlined
def _look_up_means(world: World, truth: TrueArms, block: Block) -> None:
    for lane in range(world.lanes):
        world.arm[lane], world.mean[lane] = block.arm[lane], truth[np.uint64(block.arm[lane])].mean[lane]


@inlined
def _account(world: World, truth: TrueArms, binary: bool) -> None:
    """Add the latest pull to each episode's sums."""
    for lane in range(world.lanes):
        gap = world.best_mean[lane] - world.mean[lane]
        world.total[lane] += world.reward[lane]
        world.total_of_means[lane] += world.mean[lane]
        world.regret[lane] += gap
        world.worst_regret[lane] += world.best_mean[lane] - world.worst_mean[lane]
        world.best_pulls[lane] += 1.0 if gap == 0.0 else 0.0
    for lane in range(0 if binary else world.lanes):
        noise = world.reward[lane] - world.mean[lane]
        truth[np.uint64(world.arm[lane])].squares[lane] += noise * noise


@inlined
def _hold_back(world: World, settings: Settings, step: int) -> None:
    slot = (step - 1) % len(settings.pending_arms)
    for lane in range(world.lanes):
        settings.pending_arms[slot, lane] = world.arm[lane]
        settings.pending_rewards[slot, lane] = world.reward[lane]


@inlined
def _deliver(world: World, block: Block, settings: Settings) -> None:
    """Make the oldest unknown reward known."""
    if settings.late:
        slot = block.known % len(settings.pending_arms)
        for lane in range(block.lanes):
            block.last_arm[lane] = settings.pending_arms[slot, lane]
            block.last_reward[lane] = settings.pending_rewards[slot, lane]
    else:
        for lane in range(block.lanes):
            block.last_arm[lane], block.last_reward[lane] = world.arm[lane], world.reward[lane]
    block.known += 1
    block.newly_known += 1


@helper
def _tally(arms: Arms, which: Row, rewards: Row, counts: Row, lanes: int, step_size: float) -> None:
    """Add each lane's reward to the count, total and estimate of its arm. `counts` gets the new counts."""
    for lane in range(lanes):
        arm, reward = arms[np.uint64(which[lane])], rewards[lane]
        count, total = arm.count[lane] + 1.0, arm.total[lane] + reward
        arm.count[lane], arm.total[lane], counts[lane] = count, total, count
        if step_size:
            arm.estimate[lane] += step_size * (reward - arm.estimate[lane])
        else:
            arm.estimate[lane] = total / count
