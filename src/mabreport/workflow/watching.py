"""Rebuilds whenever a study, a file that it names, or a file that its policies read is saved."""

import contextlib
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from mabreport import bundle
from mabreport.core.errors import MabreportError
from mabreport.study.inspection import followed_files, inspect_policies
from mabreport.study.load import load_study
from mabreport.workflow import launch
from mabreport.workflow.caches import CACHE
from mabreport.workflow.store import STORE

PAUSE_SECONDS = 0.3


def watch(studies: Sequence[Path], options: Sequence[str]) -> NoReturn:
    """Build each study, and again after each edit, until Ctrl-C."""
    built: dict[Path, object] = {}
    while True:
        edited = [study for study in studies if study not in built or _state(study) != built[study]]
        for study in edited:
            with contextlib.suppress(MabreportError, OSError):  # the build gives the message
                inspect_policies(load_study(study, cache=STORE / CACHE), STORE / CACHE)  # finds the files to follow
            built[study] = _state(study)  # before the build, so that a save during it is seen
            launch.succeeds(study, options)
        if edited:
            print(f"Watching {', '.join(map(str, studies))}. Press Ctrl-C to stop.", file=sys.stderr, flush=True)
        time.sleep(PAUSE_SECONDS)


def _state(source: Path) -> object:
    """Something that changes whenever a build might. Only reading a study shows which files it names."""
    try:
        study = load_study(source, cache=STORE / CACHE)
        return study, bundle.templates(), [_date(path) for path in [source, *followed_files(study, STORE / CACHE)]]
    except (MabreportError, OSError) as error:
        return str(error), _date(source)


def _date(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:  # some editors remove a file before they write it
        return None
