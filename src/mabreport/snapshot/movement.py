"""Whether the means of two builds differ by more than sampling error.

Regret is skewed, and a t test on a few episodes raises false alarms. The margin here assumes nothing about the
distribution. Pair the n episodes of two builds of one study: each difference d is as likely to have either sign, so
Σd exceeds t·√Σd² in size with a chance of at most 2·exp(−t²/2), by Hoeffding's inequality. And Σd²/n is at most the
squared gap of the means plus (s₁ + s₂)², where s is a build's std. So the gap stays within t·(s₁ + s₂)/√(n − t²).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from mabreport.analysis.estimate import Estimate
from mabreport.results.model import EnvironmentResult, RunResult, StudyResult
from mabreport.simulation.recording import PAIRED

RISK = 1e-3
"""That any mean of two builds of one study is taken to have moved."""
FINAL = "at the last step"
Item = TypeVar("Item")


@dataclass(frozen=True)
class Move:
    """One mean of one run, in two builds."""

    run: str
    quantity: str
    where: str
    before: float
    after: float
    margin: float | None
    """How far chance could take the two apart. None if there are too few episodes to tell."""

    @property
    def moved(self) -> bool:
        return not math.isclose(self.before, self.after, rel_tol=1e-12, abs_tol=1e-15)

    @property
    def beyond_error(self) -> bool:
        return self.moved and self.margin is not None and not abs(self.after - self.before) <= self.margin


def moves(first: StudyResult, second: StudyResult) -> list[Move]:
    """Every mean that two builds share. Their margins share `RISK` equally."""
    found = []
    for old, new in matched_runs(first, second):
        name = " → ".join(dict.fromkeys([first.name(old), second.name(new)]))
        episodes = min(episodes_of(first, old), episodes_of(second, new))
        before, after = dict(_means(old)), dict(_means(new))
        steps = {run.horizons[-1].step for run in (old, new)}
        repeated = _at(*steps) if len(steps) == 1 else None
        found += [
            (name, key, before[key], after[key], episodes) for key in before if key in after and key[1] != repeated
        ]
    return [
        Move(name, *key, a.mean, b.mean, margin((a.std or 0) + (b.std or 0), episodes, RISK / len(found)))
        for name, key, a, b, episodes in found
    ]


def margin(both_stds: float, episodes: int, risk: float) -> float | None:
    """The gap that two means of one distribution exceed with at most this chance. None if any gap could arise."""
    t_squared = 2 * math.log(2 / risk)
    return both_stds * math.sqrt(t_squared / (episodes - t_squared)) if episodes > t_squared else None


def episodes_of(result: StudyResult, run: RunResult) -> int:
    return int(result.environments[run.environment].settings["episodes"])


def matched_environments(first: StudyResult, second: StudyResult) -> list[tuple[EnvironmentResult, EnvironmentResult]]:
    """By label and id, of the rest by their settings, and at last in their order if equally many are left."""
    pairs = _matched(first.environments, second.environments, lambda e: e.label, lambda e: e.id, _problem)
    left = [old for old in first.environments if not any(old is pair[0] for pair in pairs)]
    right = [new for new in second.environments if not any(new is pair[1] for pair in pairs)]
    return pairs + (list(zip(left, right, strict=True)) if len(left) == len(right) else [])


def matched_runs(first: StudyResult, second: StudyResult) -> list[tuple[RunResult, RunResult]]:
    """Within matched environments: by label and id, of the rest by either, and at last by policy."""
    pairs = []
    for old, new in matched_environments(first, second):
        left = [run for run in first.agents if first.environments[run.environment] is old]
        right = [run for run in second.agents if second.environments[run.environment] is new]
        pairs += _matched(
            left, right, lambda r: (_agent_id(r), r.label), _agent_id, lambda r: r.label, lambda r: r.policy
        )
    return pairs


def _problem(environment: EnvironmentResult) -> object:
    return {key: value for key, value in environment.settings.items() if value and key != "label"}


def _agent_id(run: RunResult) -> str:
    return run.id.rpartition("/")[2]


def _matched(left: Sequence[Item], right: Sequence[Item], *keys: Callable[[Item], object]) -> list[tuple[Item, Item]]:
    """Pairs that agree in the first key, then of the rest in the next. They come in the order of `left`."""
    partners: dict[int, int] = {}
    for key in keys:
        for place, item in enumerate(left):
            free = (other for other in range(len(right)) if other not in partners.values())
            if place not in partners and (found := [other for other in free if key(right[other]) == key(item)]):
                partners[place] = found[0]
    return [(left[place], right[partners[place]]) for place in sorted(partners)]


def _at(step: int) -> str:
    return f"at step {step:,}"


def _means(run: RunResult) -> Iterator[tuple[tuple[str, str], Estimate]]:
    yield from (((name, FINAL), getattr(run.final, name)) for name in PAIRED)
    yield from (((name, _at(horizon.step)), getattr(horizon, name)) for horizon in run.horizons for name in PAIRED)
    for name in ("estimates", "pulls"):
        yield from (((name, f"of arm {arm}"), value) for arm, value in enumerate(getattr(run.final, name)))
    for name in ("wrong_pick", "simple_regret", "significant"):
        if estimate := getattr(run.decision, name, None):
            yield (name, "of the decision"), estimate
