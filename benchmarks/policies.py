"""Times every policy and environment through `mabreport.evaluate`, in CPU nanoseconds per agent-step.

Usage: python benchmarks/policies.py
"""

import time
from pathlib import Path

import mabreport

AGENTS = {
    "epsilon_greedy": {"epsilon": 0.1},
    "explore_first": {"pulls": 2},
    "softmax": {"temperature": 0.1},
    "gradient": {"step_size": 0.1},
    "ucb": {},
    "kl_ucb": {},
    "thompson": {},
    str(Path(__file__).parent.parent / "config/count_bonus.py"): {"bonus": 1},
}
SHAPES = {
    "2 arms": ({"kind": "bernoulli", "arms": 2}, 5_000, 1_000),
    "1,000 arms": ({"kind": "bernoulli", "arms": 1_000}, 4_000, 64),
    "10 episodes": ({"kind": "bernoulli", "arms": 10}, 200_000, 10),
    "10⁶ episodes of 20 steps": ({"kind": "bernoulli", "arms": 10}, 20, 10**6),
    "Gaussian": ({"kind": "gaussian", "arms": 10}, 5_000, 1_000),
    "Drifting": ({"kind": "gaussian", "arms": 10, "drift": 0.01}, 5_000, 1_000),
}


def nanoseconds(policy: str, environment: dict[str, object], steps: int, episodes: int) -> str:
    if policy == "kl_ucb" and environment["kind"] == "gaussian":
        return ""
    study = {"environment": environment, "agents": [{"policy": policy, **AGENTS[policy]}], "steps": steps}
    mabreport.evaluate(study | {"steps": 1})  # compiles
    start = time.process_time()
    mabreport.evaluate(study | {"episodes": episodes})
    return f"{(time.process_time() - start) / steps / episodes * 1e9:,.0f}"


if __name__ == "__main__":
    print(f"| Policy | {' | '.join(SHAPES)} |\n|---|{'--:|' * len(SHAPES)}")
    for name in AGENTS:
        print(
            f"| `{Path(name).name}` | {' | '.join(nanoseconds(name, *shape) for shape in SHAPES.values())} |",
            flush=True,
        )
