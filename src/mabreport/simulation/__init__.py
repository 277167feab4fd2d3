"""The one simulator. `runner.simulate` plays a shard of a run's episodes and returns its `Recording`."""

from mabreport.core.experiment import Agent, Experiment
from mabreport.core.fingerprint import imported_code_fingerprint, source_files


def code_key(experiment: Experiment, agent: Agent) -> str:
    """A fingerprint of just the code of ours that simulates this run: the kernel, its rewards and its policy."""
    files = source_files("lockstep", "simulation/runner.py", f"rewards/{experiment.environment.kind}.py")
    files += source_files("simulation") if agent.code else source_files(f"policies/{agent.policy}.py")
    return imported_code_fingerprint(*files)
