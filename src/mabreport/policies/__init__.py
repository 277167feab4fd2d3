"""The built-in policies. Each module here but the shared ones defines `POLICY`, and its name is the policy's name."""

import importlib
import pkgutil

from mabreport.core.experiment import Agent
from mabreport.policies.base import Policy

POLICIES: dict[str, Policy] = {
    module.name: importlib.import_module(f"{__name__}.{module.name}").POLICY
    for module in pkgutil.iter_modules(__path__)
    if module.name not in ("base", "landmarks", "plain")
}


def estimate_rule(agent: Agent) -> tuple[float, float | None]:
    """Where the agent's estimates start, and their constant step size if they are not sample means."""
    if agent.code is None and POLICIES[agent.policy].tunes_estimates:
        return agent.params["initial"], agent.params["step_size"]
    return 0.0, None
