"""Frees intermediate files. It looks nowhere but in the store, and removes only files with names of its own making."""

import re
from pathlib import Path

from mabreport.core.disk import PARTIAL
from mabreport.workflow.code import MODULES
from mabreport.workflow.locks import RUN, locked
from mabreport.workflow.plan import PLANS, Plan
from mabreport.workflow.store import STORE


def clean(everything: bool) -> tuple[int, int]:
    """Returns the files and bytes freed. The latest build of each study whose file still exists is in use."""
    if not STORE.is_dir():
        return 0, 0
    with locked(RUN):
        in_use = set() if everything else {key for path in PLANS.glob("*.json") for key in _keys_in_use(path)}
        paths = (path for rule in MODULES for parent in (STORE, STORE / "logs") for path in (parent / rule).glob("*"))
        ours = rf"[0-9a-f]{{20}}\.(npz|log)|\.[0-9a-f]{{16}}\{PARTIAL}"
        unused = [path for path in paths if re.fullmatch(ours, path.name) and path.stem not in in_use]
        freed = sum(path.stat().st_size for path in unused)
        for path in unused:
            path.unlink()
    return len(unused), freed


def _keys_in_use(path: Path) -> list[str]:
    try:
        plan = Plan.read(path)
    except (ValueError, KeyError, TypeError):  # damaged, so the next run makes a new one
        return []
    return list(plan.jobs) if Path(plan.source).exists() else []
