"""How often `diff` and `reproduce` take two seeds of one study to differ, and how often they see a real change.

python benchmarks/false_alarms.py
"""

from itertools import combinations, product

import mabreport
from mabreport.results.model import StudyResult
from mabreport.snapshot.movement import moves

SEEDS = 40
AGENTS = [{"policy": "epsilon_greedy", "epsilon": [0, 0.01, 0.1]}]


def builds(best: float, episodes: int, first_seed: int) -> list[StudyResult]:
    """At ε = 0 and 0.01, a rare episode locks on to the bad arm."""
    study = {"environment": {"kind": "bernoulli", "means": [0.02, best]}, "agents": AGENTS, "steps": 200}
    seeds = range(first_seed, first_seed + SEEDS)
    return [mabreport.evaluate(study | {"episodes": episodes, "seed": seed}).result for seed in seeds]


def alarms(pairs: list[tuple[StudyResult, StudyResult]]) -> str:
    found = [moves(*pair) for pair in pairs]
    if all(move.margin is None for each in found for move in each):
        return "can't tell"
    return f"{sum(any(move.beyond_error for move in each) for each in found):,} of {len(pairs):,}"


def main() -> None:
    print("| Episodes | False alarms | 0.9 → 0.88 is seen | 0.9 → 0.85 is seen |\n|--:|--:|--:|--:|")
    same = {episodes: builds(0.9, episodes, 100 * place) for place, episodes in enumerate((5, 30, 100, 1000))}
    for episodes, ours in same.items():
        changed = [alarms(list(zip(ours, builds(best, episodes, 1000), strict=True))) for best in (0.88, 0.85)]
        print(f"| {episodes:,} | {alarms(list(combinations(ours, 2)))} | {' | '.join(changed)} |")
    print(f"| 30 and 1,000 | {alarms(list(product(same[30], same[1000])))} | | |")


if __name__ == "__main__":
    main()
