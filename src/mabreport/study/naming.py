"""What an agent is called. Its names depend on its own entry alone, never on the other agents."""

import re
from pathlib import PurePosixPath

from mabreport.core.experiment import Agent
from mabreport.core.fingerprint import fingerprint
from mabreport.core.notation import exact
from mabreport.policies import POLICIES


def policy_title(agent: Agent) -> str:
    return POLICIES[agent.policy].title if agent.source is None else PurePosixPath(agent.policy).stem


def parameter_title(agent: Agent, name: str) -> str:
    declared = POLICIES[agent.policy].parameters if agent.source is None else ()
    return next((p.symbol for p in declared if p.name == name and p.symbol), name.replace("_", " "))


def settings_text(agent: Agent, names: list[str]) -> str:
    return ", ".join(f"{parameter_title(agent, name)} = {exact(agent.params[name])}" for name in names)


def _telling(agent: Agent) -> list[str]:
    """The parameters that are not at a built-in default."""
    defaults = {p.name: p.default for p in POLICIES[agent.policy].parameters} if agent.source is None else {}
    return [name for name, value in agent.params.items() if name not in defaults or value != defaults[name]]


def label(agent: Agent, given: str | None, swept: list[str]) -> str:
    settings = settings_text(agent, swept if given else _telling(agent))
    return ", ".join(filter(None, [given or policy_title(agent), settings]))


def slug(agent: Agent) -> str:
    """A name that is safe in a path, an anchor and LaTeX, such as `epsilon-greedy-epsilon-0.25`."""
    settings = [f"{name}-{exact(agent.params[name])}" for name in _telling(agent)]
    text = "-".join([PurePosixPath(agent.policy).stem, *settings]).replace("−", "minus-").replace(",", "")
    safe = re.sub(r"[^a-z0-9.]+", "-", text.lower()).strip("-.") or "policy"
    return safe if len(safe) <= 80 else f"{safe[:70]}-{fingerprint(safe)[:8]}"


def sweep_name(index: int) -> str:
    """Of a sweep's figure and table."""
    return f"sweep_{index + 1}" if index else "sweep"
