"""The check of a policy itself: the kernel's own histories, replayed against the policy's plain definition.

At each replayed step the definition chooses from the kernel's past. Two things must then hold:

- The kernel never makes a choice that the definition rules out.
- The two choices are exchangeable, so the sign of their difference in any feature of the past is a fair coin.
"""

from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np

from mabreport.analysis.bounds import fair_coins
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
    """Replay the run, and count the choices that were ruled out and the signs of the differences."""
    if agent.code is not None:
        return {}
    covered = _coverage(experiment, agent)
    arms, rewards = recording.history_arms[: covered.episodes], recording.history_rewards[: covered.episodes]
    past = Past(experiment, arms, rewards, covered.steps, np.random.default_rng(experiment.seed))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):  # formulas divide by an unplayed arm's n
        choice = POLICIES[agent.policy].plain(past, **agent.params)
    pulled = past.arms[:, past.steps - 1].astype(np.int64)
    return {
        "replay_ruled_out": _ruled_out(choice, pulled),
        "replay_signs": _signs(past, choice, pulled, covered),
        "replay_passed": np.array([landmark.passed(past.n[:, -1]) for landmark in covered.reached], bool),
    }


def _ruled_out(choice: Choice, pulled: Ints) -> Ints:
    """How many of the kernel's choices the definition rules out, and in how many choices it rules out any arm."""
    if choice.best is None or choice.explores:
        return np.zeros(2, int)
    allowed = np.take_along_axis(choice.best, pulled[..., None], axis=-1)
    return np.array([np.sum(~allowed), np.sum(~choice.best.all(axis=-1))])


def _signs(past: Past, choice: Choice, pulled: Ints, covered: Coverage) -> Floats:
    """The sum of the signs, how many are not zero, and how many choices were compared: each by feature and stretch."""
    stretch_of_step = np.searchsorted(_stretch_starts(covered), past.steps, side="right") - 1
    stretches = stretch_of_step[-1] + 1
    episode, step = np.divmod(np.flatnonzero(pulled != choice.arm), len(past.steps))
    both = np.array([pulled[episode, step], choice.arm[episode, step]])
    stretch = stretch_of_step[step]

    tallies = []
    for feature, (kernels, definitions) in enumerate(_features(past, choice, episode, step, both)):
        comparable = ~choice.unsure
        if feature == 0 and choice.best is not None:  # rounding cannot change which arms are among the best
            comparable = np.logical_not(choice.best.all(axis=-1))
        counted = comparable[episode, step]
        up = np.bincount(stretch, counted & (kernels > definitions), stretches)
        down = np.bincount(stretch, counted & (kernels < definitions), stretches)
        tallies.append([up - down, up + down, np.bincount(stretch_of_step, comparable.sum(axis=0))])
    return np.array(tallies, float).transpose(1, 0, 2)


def _features(past: Past, choice: Choice, episode: Ints, step: Ints, arm: Ints) -> Iterator[Any]:
    """The `FEATURES` of these arms at these places. Each depends on earlier steps alone."""
    yield (favour := choice.favour[episode, step, arm])
    yield past.mean[episode, step, arm]
    yield past.n[episode, step, arm]
    yield arm
    # A range that is off by one leaves out the first or the last arm, which shows best among the explored ones.
    explored = np.logical_not(favour) if choice.explores else True
    yield (arm == 0) & explored
    yield (arm == past.experiment.environment.arms - 1) & explored
    yield arm == past.previous_arm[episode, step]
    if past.experiment.environment.late_rewards:  # a policy that peeks will lean towards what it should not know
        due = past.known[step]
        due_arm, on_its_way = past.arms[episode, due], due < past.steps[step] - 1
        yield (arm == due_arm) * on_its_way * (past.rewards[episode, due] - past.mean[episode, step, due_arm])
        totals, pulls = (past.add_up(past.steps - 1, values)[episode, step, arm] for values in (past.rewards, None))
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
    covered, by_stretch = _coverage(case.experiment, case.agent), case.arrays["replay_signs"]
    ruled_out, constrained = case.arrays["replay_ruled_out"]
    tallies = np.concatenate([by_stretch.sum(axis=-1, keepdims=True), by_stretch], axis=-1)
    sums, counts, compared = tallies.reshape(3, -1)

    def tolerance(risk: float) -> Floats:
        too_few = fair_coins(compared, risk) >= compared
        return np.append(0, np.where(too_few, compared, fair_coins(counts, risk)))

    starts = _stretch_starts(covered)
    ends = [*(start - 1 for start in starts[1:]), covered.steps[-1]]
    stretches = ["", *(f" in steps {start:,} to {end:,}" for start, end in zip(starts, ends, strict=True))]
    parts = [f"the lean towards {feature}{steps}" for feature in FEATURES[: len(tallies[0])] for steps in stretches]
    most = np.append(constrained, compared)
    return Test(
        expected=0,
        observed=np.append(ruled_out, sums),
        tolerance=tolerance,
        parts=["the choices that the definition rules out", *parts],
        limits=(-most, most),
        covered=covered.description,
        not_reached=_not_reached(case, covered),
    )
