"""The kinds of reward. Each module here defines `REWARDS`, and its name is the kind's name."""

import importlib
import pkgutil

from mabreport.core.experiment import Environment
from mabreport.rewards.base import Rewards

KINDS: dict[str, type[Rewards]] = {
    module.name: importlib.import_module(f"{__name__}.{module.name}").REWARDS
    for module in pkgutil.iter_modules(__path__)
    if module.name != "base"
}


def of(environment: Environment) -> Rewards:
    """The facts about this environment's rewards."""
    return KINDS[environment.kind](environment)
