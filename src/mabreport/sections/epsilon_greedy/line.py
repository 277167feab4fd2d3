"""The long-run figures of one ε-greedy run, and the observed ones that the report sets beside them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from mabreport import rewards
from mabreport.analysis.gaps import missed_margin
from mabreport.analysis.reduced import Arrays, Reduced
from mabreport.sections.base import Measurement
from mabreport.sections.view import RunView
from mabreport.simulation.recording import Recording
from mabreport.study.model import Run


@dataclass(frozen=True)
class KeptArm:
    """At ε = 0, the first arm to pay is kept for ever. The lists go by arm."""

    mean: float
    std: float
    kept: list[float]
    estimates: list[float]
    share_of_pulls: list[float]


@dataclass(frozen=True)
class LongRunNumbers:
    line: float
    explores_enough: bool
    """Whether theory is sure that it finds the best arm by half-time."""
    falls_short: bool
    """Whether theory is not, and its second half provably earns less than the line."""
    cost_of_learning: float
    std: float
    greedy_arm_chance: float
    other_arm_chance: float
    exploring_pulls: float
    losing_arm_pulls: float | None
    lock_in: KeptArm | None


def _measure(run: Run, reduced: Reduced, recording: Recording) -> tuple[LongRunNumbers, Arrays] | None:
    from mabreport.analysis.theory.lock_in import LockIn
    from mabreport.analysis.theory.long_run import LongRun, broken_assumption

    experiment, agent, final = run.experiment, run.agent, reduced.statistics.final
    if agent.policy != "epsilon_greedy" or agent.code or broken_assumption(experiment, agent):
        return None
    theory, steps, pulls = LongRun(experiment, agent.params["epsilon"]), experiment.steps, reduced.arrays["pulls"][-1]
    chance, losing, kept_arm = theory.epsilon / len(theory.means), theory.gaps > 0, None
    starts_blind = theory.epsilon == agent.params["initial"] == 0
    if starts_blind and rewards.of(experiment.environment).family == "bernoulli" and theory.means.any():
        lock_in = LockIn(theory.means, steps)
        by_arm = (lock_in.kept, lock_in.kept * theory.means, pulls / steps)
        kept_arm = KeptArm(lock_in.moments[0], math.sqrt(lock_in.moments[1]), *(array.tolist() for array in by_arm))
    highest = final.second_half_reward.ci[1]
    margin = missed_margin(experiment, reduced.arrays, "mean_reward", steps)
    numbers = LongRunNumbers(
        line=theory.line,
        explores_enough=theory.explores_enough,
        falls_short=not theory.explores_enough and highest is not None and highest + margin < theory.line,
        cost_of_learning=theory.line - final.mean_reward.mean,
        std=math.sqrt(theory.variance / steps),
        greedy_arm_chance=1 - theory.epsilon + chance,
        other_arm_chance=chance,
        exploring_pulls=steps * chance,
        losing_arm_pulls=float(pulls[losing].mean()) if losing.any() else None,
        lock_in=kept_arm,
    )
    return numbers, {}


LINE = Measurement("theory", LongRunNumbers, _measure)


def falling_short(runs: Iterable[RunView]) -> dict[RunView, LongRunNumbers]:
    return {run: numbers for run, numbers in LINE.taken(runs).items() if numbers.falls_short}
