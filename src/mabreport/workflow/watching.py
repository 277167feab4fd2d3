"""Rebuilds whenever a study, or a file that it names, is saved."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from mabreport import bundle
from mabreport.core.errors import StudyError
from mabreport.study.load import load_study
from mabreport.workflow import launch

PAUSE_SECONDS = 0.3


def watch(studies: Sequence[Path], options: Sequence[str]) -> NoReturn:
    """Build each study, and again after each edit, until Ctrl-C."""
    built: dict[Path, object] = {}
    while True:
        states = {study: _state(study) for study in studies}
        if edited := [study for study in studies if study not in built or states[study] != built[study]]:
            for study in edited:
                launch.succeeds(study, options)
            print(f"Watching {', '.join(map(str, studies))}. Press Ctrl-C to stop.", file=sys.stderr, flush=True)
        built = states
        time.sleep(PAUSE_SECONDS)


def _state(study: Path) -> object:
    """Only reading a study shows which files it names. This also sees a save made during a build."""
    try:
        return study.stat().st_mtime_ns, load_study(study), bundle.templates()
    except StudyError as error:
        return str(error), study.is_file() and study.stat().st_mtime_ns
    except OSError:  # some editors remove a file before they write it
        return None
