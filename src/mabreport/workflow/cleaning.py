"""Frees intermediate files. It looks nowhere but in the store, and removes only files with names of its own making."""

import re
from pathlib import Path

from mabreport.core.disk import PARTIAL
from mabreport.workflow import records, store
from mabreport.workflow.caches import CACHE
from mabreport.workflow.code import MODULES
from mabreport.workflow.store import STORE

_OURS = re.compile(rf"(?:[a-z0-9.-]+\.)?(?P<key>[0-9a-f]{{20}})\.(?:npz|log)|\.[0-9a-f]{{16}}\{PARTIAL}")


def clean(everything: bool) -> tuple[int, int]:
    """Free what no study's latest build uses, or everything with the caches. Returns the files and bytes freed."""
    if not STORE.is_dir():
        return 0, 0
    with store.lock():
        in_use = set() if everything else records.keys_in_use(STORE)
        paths = (path for rule in MODULES for parent in (STORE, STORE / "logs") for path in (parent / rule).glob("*"))
        unused = [path for path in paths if (ours := _OURS.fullmatch(path.name)) and ours["key"] not in in_use]
        if everything:
            unused += [*STORE.glob("plans/*.pickle"), *filter(Path.is_file, (STORE / CACHE).rglob("*"))]
        freed = sum(path.stat().st_size for path in unused)
        for path in unused:
            path.unlink()
    return len(unused), freed
