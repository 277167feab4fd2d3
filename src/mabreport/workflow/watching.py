"""Rebuilds whenever a study, or a file that it names, is saved."""

import subprocess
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


def watch(study: Path, options: Sequence[str]) -> NoReturn:
    while True:
        built = _state(study)
        subprocess.run(launch.command(options), env=launch.environment(study), check=False)
        print(f"Watching {study}. Press Ctrl-C to stop.", file=sys.stderr, flush=True)
        while _state(study) == built:
            time.sleep(PAUSE_SECONDS)


def _state(study: Path) -> object:
    """Only reading a study shows which files it names. This also sees a save made during a build."""
    try:
        return study.stat().st_mtime_ns, load_study(study), bundle.templates()
    except StudyError as error:
        return str(error), study.is_file() and study.stat().st_mtime_ns
    except OSError:  # some editors remove a file before they write it
        return None
