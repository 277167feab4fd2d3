"""Multi-armed-bandit studies, checked against theory and reported in one HTML file."""

import importlib
from typing import TYPE_CHECKING, Any

from mabreport.core.release import __version__

if TYPE_CHECKING:
    from mabreport.api import evaluate, load
    from mabreport.core.errors import MabreportError
    from mabreport.results.access import Results
    from mabreport.simulation.user.tools import Episode, best

__all__ = ["Episode", "MabreportError", "Results", "__version__", "best", "evaluate", "load"]

_HOMES = {
    "Episode": "simulation.user.tools",
    "MabreportError": "core.errors",
    "Results": "results.access",
    "best": "simulation.user.tools",
    "evaluate": "api",
    "load": "api",
}


def __getattr__(name: str) -> Any:
    """Import on first use: every job imports this package, and should pay only for what it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
