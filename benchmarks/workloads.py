"""The workloads that speed is measured on."""

from dataclasses import dataclass
from typing import Any

THREE_ARMS = (0.3, 0.5, 0.7)
TEN_ARMS = (0.9, 0.8, 0.8, 0.8, 0.7, 0.7, 0.7, 0.6, 0.6, 0.6)
THOUSAND_ARMS = tuple(0.05 + 0.9 * arm / 999 for arm in range(1000))


@dataclass(frozen=True)
class Workload:
    policy: str
    means: tuple[float, ...]
    steps: int
    episodes: int
    epsilons: tuple[float, ...] = ()
    batch: int = 1

    @property
    def agents(self) -> int:
        return len(self.epsilons) or 1

    @property
    def agent_steps(self) -> int:
        return self.agents * self.episodes * self.steps

    def study(self) -> dict[str, Any]:
        agent = {"policy": self.policy} | ({"epsilon": self.epsilons} if self.epsilons else {})
        arms = {"kind": "bernoulli", "means": self.means, "batch": self.batch}
        return {"environment": arms, "agents": [agent], "steps": self.steps, "episodes": self.episodes}


WORKLOADS = {
    "egreedy": Workload("epsilon_greedy", THREE_ARMS, 10_000, 1_000, (0, 0.0001, 0.25, 0.5, 0.75, 1)),
    "ucb": Workload("ucb", TEN_ARMS, 10_000, 1_000),
    "thompson": Workload("thompson", TEN_ARMS, 5_000, 1_000),
    "long": Workload("ucb", TEN_ARMS, 200_000, 64),
    "wide": Workload("epsilon_greedy", THOUSAND_ARMS, 10_000, 256, (0.1,)),
    "batched": Workload("thompson", (0.04, 0.045, 0.05), 14_000, 1_000, batch=1_000),
}
