"""How an agent's episodes are split into jobs. It depends on the study alone, so the numbers do too."""

from mabreport.core.experiment import Agent, Experiment
from mabreport.lockstep.block import LANES
from mabreport.policies import POLICIES

SHARD_EFFORT = 4_000_000_000
"""A few seconds of simulation, which makes up for starting a job."""
MAX_SHARDS = 128
USER_POLICY_COST = 20
INTERPRETED_STEP_COST = 10_000
INTERPRETED_ARM_COST = 300


def step_effort(experiment: Experiment, agent: Agent) -> int:
    """The rough cost of one step of one episode. A unit takes about a nanosecond."""
    environment = experiment.environment
    if _interpreted(agent):
        return INTERPRETED_STEP_COST + environment.arms * INTERPRETED_ARM_COST
    policy_cost = POLICIES[agent.policy].cost if agent.code is None else USER_POLICY_COST
    return 5 + environment.arms * (policy_cost + (4 if environment.drift else 0))


def effort(experiment: Experiment, agent: Agent) -> int:
    """The rough cost of a whole run."""
    return experiment.episodes * experiment.steps * step_effort(experiment, agent)


def shards(experiment: Experiment, agent: Agent) -> list[range]:
    """Consecutive ranges of episodes, of whole blocks and about equal length."""
    lanes = 1 if _interpreted(agent) else LANES
    blocks = -(-experiment.episodes // lanes)
    count = min(-(-effort(experiment, agent) // SHARD_EFFORT), blocks, MAX_SHARDS)
    starts = [blocks * shard // count * lanes for shard in range(count)]
    return [range(start, stop) for start, stop in zip(starts, [*starts[1:], experiment.episodes], strict=True)]


def _interpreted(agent: Agent) -> bool:
    return agent.code is not None and not agent.code.compiled
