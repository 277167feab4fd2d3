"""Plays one shard of a user's policy, compiled or interpreted as was decided for its run."""

from mabreport.core.errors import PolicyError
from mabreport.core.experiment import Agent, Experiment, UserCode
from mabreport.simulation.recording import Recording
from mabreport.simulation.runner import Progress
from mabreport.simulation.user.agreement import explain
from mabreport.simulation.user.compiled import CompiledPolicy
from mabreport.simulation.user.interpreted import Interpreter
from mabreport.simulation.user.loading import loaded
from mabreport.simulation.user.translation import NotCompiled


def simulate_user_policy(
    experiment: Experiment, agent: Agent, code: UserCode, episodes: range, on_progress: Progress
) -> Recording:
    """It needs nothing of the user's but `code`, and leaves no state behind."""
    with loaded(code, experiment.seed) as policy:
        if not code.compiled:
            return Interpreter(policy, experiment, agent).play(episodes, on_progress)
        try:
            compiled = CompiledPolicy(policy, experiment, agent)
        except NotCompiled as reason:
            raise PolicyError(f"{code.file}: it was to run compiled, but on this machine {reason}.") from reason
        try:
            return compiled.play(episodes, on_progress)
        except Exception as fault:
            raise explain(compiled, episodes, fault) from fault
