"""The check of a policy itself: the kernel's own histories, replayed against the policy's plain definition.

At each replayed step the definition chooses from the kernel's past. Two things must then hold:

- The kernel pulls outside the definition's best arms as often as the formula says, which for most is never.
- The two choices are exchangeable, so the sign of their difference in any feature of the past is a fair coin.
"""

from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np

from mabreport.analysis.bounds import bernstein_at_any_count, fair_coins
from mabreport.analysis.checks.base import Case, DoesNotApply, Test, check
from mabreport.analysis.checks.coverage import Coverage, coverage
from mabreport.analysis.reduced import Arrays
from mabreport.core.experiment import Agent, Experiment
from mabreport.policies import POLICIES
from mabreport.policies.plain.choice import Choice
from mabreport.policies.plain.past import Floats, Ints, Past
from mabreport.simulation.recording import Recording

CHOICES = 32_000
INDICES = 120_000
"""The budget for choices × arms. A costly definition gets a share of it, and of the next figure."""
FEWEST_CHOICES = 1_024
"""With many arms, this comes before the budget."""

FEATURES = (
    "the arms that the policy favours",
    "the arms' sample means",
    "the arms' pulls",
    "the arms' numbers",
    "the first arm",
    "the last arm",
    "the arm pulled just before",
    "the next reward to become known",
    "the rewards not yet known",
)
STRETCHES = 12
"""Signs are summed over all steps, and over so many stretches at most, since a fault may show in only a few steps."""
NAMED = 5
"""So many of the landmarks that were not reached are named."""


def _coverage(experiment: Experiment, agent: Agent) -> Coverage:
    choices = max(INDICES // experiment.environment.arms, FEWEST_CHOICES) // POLICIES[agent.policy].plain_cost
    return coverage(experiment, agent, min(choices, CHOICES))


def _stretch_starts(covered: Coverage) -> list[int]:
    starts = sorted({1, 11, 101, *(landmark.step for landmark in covered.reached)})
    return [step for step in starts if step <= covered.steps[-1]][:STRETCHES]


def evidence(experiment: Experiment, agent: Agent, recording: Recording) -> Arrays:
    """Replay the run, and count the pulls outside the best arms and the signs of the differences."""
    if agent.code is not None:
        return {}
    covered = _coverage(experiment, agent)
    arms, rewards = recording.history_arms[: covered.episodes], recording.history_rewards[: covered.episodes]
    past = Past(experiment, arms, rewards, covered.steps, np.random.default_rng(experiment.seed))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):  # formulas divide by an unplayed arm's n
        choice = POLICIES[agent.policy].plain(past, **agent.params)
    pulled = past.arms[:, past.steps - 1].astype(np.int64)
    stretch_of_step = np.searchsorted(_stretch_starts(covered), past.steps, side="right") - 1
    return {
        "replay_misses": _misses(choice, pulled, stretch_of_step),
        "replay_signs": _signs(past, choice, pulled, stretch_of_step),
        "replay_passed": np.array([landmark.passed(past.n[:, -1]) for landmark in covered.reached], bool),
    }


def _misses(choice: Choice, pulled: Ints, stretch_of_step: Ints) -> Floats:
    """By stretch: the kernel's pulls outside the best arms, their expectation and variance, and how many could be."""
    if choice.best is None:
        return np.zeros((4, stretch_of_step[-1] + 1))
    missed = ~np.take_along_axis(choice.best, pulled[..., None], axis=-1)[..., 0]
    chance = np.broadcast_to(choice.miss, missed.shape)
    by_choice = missed, chance, chance * (1 - chance), ~choice.best.all(axis=-1)
    return np.array([np.bincount(stretch_of_step, values.sum(axis=0)) for values in by_choice])


def _signs(past: Past, choice: Choice, pulled: Ints, stretch_of_step: Ints) -> Floats:
    """By feature and stretch: the sum of the signs, how many are not zero, and how many choices were compared."""
    step, episode = np.divmod(np.flatnonzero(((pulled != choice.arm) & ~choice.unsure).T), len(pulled))
    both = np.array([pulled[episode, step], choice.arm[episode, step]])
    features = list(_features(past, choice, episode, step, both))
    ups = np.array([kernels > definitions for kernels, definitions in features])
    downs = np.array([kernels < definitions for kernels, definitions in features])
    compared = np.bincount(stretch_of_step, np.sum(~choice.unsure, axis=0))
    edges = np.searchsorted(stretch_of_step[step], np.arange(1, len(compared)))
    up, down = (np.array([part.sum(axis=1) for part in np.hsplit(leans, edges)]).T for leans in (ups, downs))
    return np.array([up - down, up + down, np.broadcast_to(compared, up.shape)])


def _features(past: Past, choice: Choice, episode: Ints, step: Ints, arm: Ints) -> Iterator[Any]:
    """The `FEATURES` of these arms at these places. Each depends on earlier steps alone."""
    yield choice.favour[episode, step, arm]
    yield past.mean[episode, step, arm]
    yield past.n[episode, step, arm]
    yield arm
    # A range that is off by one leaves out the first or the last arm, which shows best among the explored ones.
    explored = ~choice.best[episode, step, arm] if choice.best is not None and np.any(choice.miss) else True
    yield (arm == 0) & explored
    yield (arm == past.experiment.environment.arms - 1) & explored
    yield arm == past.previous_arm[episode, step]
    if past.experiment.environment.late_rewards:  # a policy that peeks will lean towards what it should not know
        due = past.known[step]
        due_arm, on_its_way = past.arms[episode, due], due < past.steps[step] - 1
        yield (arm == due_arm) * on_its_way * (past.rewards[episode, due] - past.mean[episode, step, due_arm])
        pulls, totals = past.add_up(past.steps - 1, past.rewards)[:, episode, step, arm]
        yield totals / np.maximum(pulls, 1)


def _not_reached(case: Case, covered: Coverage) -> tuple[str, ...]:
    if covered.steps[-1] == case.experiment.steps:
        return ()
    names = [landmark.name for landmark in compress(covered.reached, ~case.arrays["replay_passed"])]
    names += [f"{landmark.name} at step {landmark.step:,}" for landmark in covered.beyond]
    return tuple(names if len(names) <= NAMED + 1 else [*names[:NAMED], f"{len(names) - NAMED:,} later points"])


@check("policy", "Replay", "Given the same past, the simulated agent chooses as a plain definition of its policy does.")
def replay(case: Case) -> Test:
    if case.agent.code is not None:
        raise DoesNotApply("the policy is the user's own, so there is no definition to hold it to")
    if case.experiment.environment.arms == 1:
        raise DoesNotApply("with one arm there is no choice to make")
    covered = _coverage(case.experiment, case.agent)
    missed, expected, variance, could_miss = _with_total(case.arrays["replay_misses"])
    sums, counts, compared = _with_total(case.arrays["replay_signs"])

    def tolerance(risk: float) -> Floats:
        of_misses = np.where(expected > 0, bernstein_at_any_count(1.0, 1.0, variance, CHOICES, risk), 0)
        too_few = fair_coins(compared, risk) >= compared
        return np.append(of_misses, np.where(too_few, compared, fair_coins(counts, risk)))

    starts = _stretch_starts(covered)
    ends = [*(start - 1 for start in starts[1:]), covered.steps[-1]]
    stretches = ["", *(f" in steps {start:,} to {end:,}" for start, end in zip(starts, ends, strict=True))]
    tested = [
        "the pulls outside the policy's best arms",
        *(f"the lean towards {name}" for name in FEATURES[: len(sums)]),
    ]
    return Test(
        expected=np.append(expected, np.zeros_like(sums)),
        observed=np.append(missed, sums),
        tolerance=tolerance,
        parts=[quantity + steps for quantity in tested for steps in stretches],
        limits=(np.append(np.zeros_like(missed), -compared), np.append(could_miss, compared)),
        covered=covered.description,
        not_reached=_not_reached(case, covered),
    )


def _with_total(by_stretch: Floats) -> Floats:
    return np.concatenate([by_stretch.sum(axis=-1, keepdims=True), by_stretch], axis=-1)
