"""Builds a study from Python, for a command that goes on to use its results."""

from collections.abc import Sequence
from pathlib import Path

from mabreport.core.errors import MabreportError
from mabreport.workflow import launch
from mabreport.workflow.plan import Plan, plan_path
from mabreport.workflow.store import STORE


def built(source: Path, name: str, options: Sequence[str]) -> Plan | None:
    """Bring the study called `name` up to date. None if that fails, or a check or a claim does.

    The caller holds `store.lock()` until it has finished with the plan, which `products.rendered` takes.
    """
    plan_path(STORE, name).unlink(missing_ok=True)
    if not launch.succeeds(source, options, locked=True):
        return None
    if not plan_path(STORE, name).exists():
        raise MabreportError(f"{source} changed meanwhile. Run the command again.")
    return Plan.read(plan_path(STORE, name))
