"""What each policy file declares."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from mabreport import rewards
from mabreport.core.experiment import Environment, Experiment
from mabreport.policies.landmarks import Landmark, no_landmarks
from mabreport.policies.plain.choice import Choice
from mabreport.rewards.base import LARGEST, Family, Rewards

REQUIRED: Any = ...
State: TypeAlias = Any
"""Numba's view of what a `FastForm` declares."""

__all__ = ["LARGEST", "REQUIRED", "FastForm", "Parameter", "Policy", "State"]


@dataclass(frozen=True)
class Parameter:
    name: str
    meaning: str
    default: float | None = REQUIRED
    low: float = -LARGEST
    high: float = LARGEST
    type: type = float
    symbol: str = ""
    models: tuple[Family, ...] = ()
    """If any, it means something only when the rewards are taken for one of these."""
    default_for: Callable[[Rewards], float] | None = None
    """Gives the default, where that depends on the environment."""


@dataclass(frozen=True)
class FastForm:
    """A policy as the kernel plays it, for a block of episodes at a time.

    `choose(block, arms, state)` sets `block.arm` in every lane. `observe(block, arms, state)` is called for
    each reward as it becomes known, in order, once the kernel has brought `arms` and `block.last_…` up to date.

    `state` holds the parameters, and the floats that are named here, which are zero when an episode starts:

    - `state.params.NAME`, with NaN for none
    - `state.episode.NAME[lane]` for `per_episode`
    - `state.arms[k].NAME[lane]` for `per_arm`
    - `state.past[slot, lane].NAME` for `per_step`, with `remembered_steps(experiment, params)` slots
    - `state.table[lane, index]`, where each episode has `table_size(arms)` floats side by side
    """

    choose: Callable[..., None]
    observe: Callable[..., None] | None = None
    per_episode: tuple[str, ...] = ()
    per_arm: tuple[str, ...] = ()
    per_step: tuple[str, ...] = ()
    remembered_steps: Callable[[Experiment, dict[str, Any]], int] = lambda experiment, params: 0
    table_size: Callable[[int], int] = lambda arms: 0


@dataclass(frozen=True)
class Policy:
    """A rule for choosing arms, and the facts about the rewards that it needs.

    The kernel keeps each arm's count, total and estimate. The estimate follows the parameters `initial` and
    `step_size` if the policy sets `tunes_estimates`, and is the sample mean otherwise.
    """

    title: str
    rule: str
    fast: FastForm | Callable[[Environment], FastForm]
    """Its fast form, or a function that picks one for the environment."""
    plain: Callable[..., Choice]
    """Its definition in plain NumPy, `plain(past, **params)`, against which every build replays the fast form."""
    landmarks: Callable[..., list[Landmark]] = no_landmarks
    """`landmarks(experiment, **params)` gives the steps at which it changes behaviour."""
    plain_cost: int = 1
    """The definition's time per index, relative to UCB's. A costly one is replayed at fewer steps."""
    parameters: tuple[Parameter, ...] = ()
    families: tuple[Family, ...] = ()
    """If any, the rewards must really be of one of these."""
    models: tuple[Family, ...] = ()
    """If any, it must be able to take the rewards for one of these."""
    needs_unit_rewards: bool = False
    """Whether every reward must lie in [0, 1]."""
    tunes_estimates: bool = False
    cost: int = 1
    """Time per arm and step relative to ε-greedy, roughly. It sizes the shards, so a change moves the digests."""

    def fast_form(self, environment: Environment) -> FastForm:
        """The form that plays this environment."""
        return self.fast if isinstance(self.fast, FastForm) else self.fast(environment)

    def refusal(self, environment: Environment) -> str | None:
        """What it needs and this environment lacks, to follow the words "it needs". None if it can play."""
        facts = rewards.of(environment)
        for accepted, actual in ((self.families, facts.family), (self.models, facts.model)):
            if accepted and actual not in accepted:
                *others, last = (rewards.KINDS[family].title for family in accepted)
                return f"{', '.join(others)} or {last} arms" if others else f"{last} arms"
        low, high = facts.support
        return "rewards between 0 and 1" if self.needs_unit_rewards and (low < 0 or high > 1) else None

    def parameters_in(self, environment: Environment) -> tuple[Parameter, ...]:
        """The parameters that mean something in this environment, with the defaults that they have there."""
        facts = rewards.of(environment)
        return tuple(
            replace(parameter, default=parameter.default_for(facts)) if parameter.default_for else parameter
            for parameter in self.parameters
            if not parameter.models or facts.model in parameter.models
        )
