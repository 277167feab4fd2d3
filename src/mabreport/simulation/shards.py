"""How an agent's episodes are split into jobs. It depends on the study alone, so the numbers do too."""

from mabreport.core.experiment import Agent, Experiment
from mabreport.lockstep.block import LANES
from mabreport.policies import POLICIES

SHARD_EFFORT = 4_000_000_000
"""A few seconds of simulation, which makes up for starting a job."""
MAX_SHARDS = 128
USER_POLICY_COST = 20


def step_effort(experiment: Experiment, agent: Agent) -> int:
    """The rough cost of one step of one episode. A unit takes about a nanosecond."""
    environment = experiment.environment
    policy_cost = POLICIES[agent.policy].cost if agent.source is None else USER_POLICY_COST
    return 5 + environment.arms * (policy_cost + (4 if environment.drift else 0))


def effort(experiment: Experiment, agent: Agent) -> int:
    return experiment.episodes * experiment.steps * step_effort(experiment, agent)


def shards(experiment: Experiment, agent: Agent) -> list[range]:
    """Consecutive ranges of episodes, of whole blocks and about equal length."""
    blocks = -(-experiment.episodes // LANES)
    count = min(-(-effort(experiment, agent) // SHARD_EFFORT), blocks, MAX_SHARDS)
    starts = [blocks * shard // count * LANES for shard in range(count)]
    return [range(start, stop) for start, stop in zip(starts, [*starts[1:], experiment.episodes], strict=True)]
