"""Whether the numbers of two runs differ by more than sampling error."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from scipy import special

from mabreport.core.experiment import Json
from mabreport.simulation.recording import PAIRED

RISK = 1e-3
"""That any number of two runs of one study is taken to have moved."""
FINAL = "at the last step"


@dataclass(frozen=True)
class Move:
    agent: str
    quantity: str
    where: str
    before: float
    after: float
    margin: float | None
    """Of the difference. A single episode gives none."""

    @property
    def beyond_error(self) -> bool:
        """Without a margin, no change can be put down to chance."""
        return not abs(self.after - self.before) <= (self.margin or 0) + 1e-12 * abs(self.before)


def matched_agents(first: Json, second: Json) -> list[tuple[Json, Json]]:
    """By label and id together, of the rest by either, and at last by policy, as after an edit to a parameter."""
    pairs, left, right = [], list(first["agents"]), list(second["agents"])
    for keys in (("id", "label"), ("id",), ("label",), ("policy",)):
        for agent in list(left):
            if other := next((other for other in right if all(agent[k] == other[k] for k in keys)), None):
                pairs.append((agent, other))
                left, right = [a for a in left if a is not agent], [a for a in right if a is not other]
    return pairs


def _numbers(agent: Json) -> dict[tuple[str, str], Json]:
    def entries() -> Iterator[tuple[tuple[str, str], Json]]:
        yield from (((name, FINAL), agent["final"][name]) for name in PAIRED)
        yield from (((name, f"at step {h['step']:,}"), h[name]) for h in agent["horizons"] for name in PAIRED)
        for name in ("estimates", "pulls"):
            yield from (((name, f"of arm {arm}"), value) for arm, value in enumerate(agent["final"][name]))

    return dict(entries())


def moves(first: Json, second: Json) -> list[Move]:
    """Of every mean that two summaries share, by Welch's test with Bonferroni's correction.

    It treats the runs as independent. Runs with one seed are closer than that, so it then errs towards "within".
    """
    counts, found = (first["study"]["episodes"], second["study"]["episodes"]), []
    repeated = {f"at step {first['study']['steps']:,}"} & {f"at step {second['study']['steps']:,}"}
    for agent, other in matched_agents(first, second):
        ours, theirs = _numbers(agent), _numbers(other)
        label = " → ".join(dict.fromkeys([agent["label"], other["label"]]))
        found += [(label, key, ours[key], theirs[key]) for key in ours if key in theirs and key[1] not in repeated]
    return [
        Move(label, *key, a["mean"], b["mean"], _margin((a["std"], b["std"]), counts, RISK / len(found)))
        for label, key, a, b in found
    ]


def _margin(stds: tuple[float, float], counts: tuple[int, int], risk: float) -> float | None:
    if min(counts) == 1:
        return None
    variances = [std**2 / (count - 1) for std, count in zip(stds, counts, strict=True)]
    if not (total := sum(variances)):
        return 0.0
    freedom = 1 / sum((variance / total) ** 2 / (count - 1) for variance, count in zip(variances, counts, strict=True))
    return float(special.stdtrit(freedom, 1 - risk / 2) * math.sqrt(total))
