"""Starts Snakemake on our workflow, from any folder."""

import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

from mabreport import bundle

STUDY_VARIABLE = "MABREPORT_STUDY"
"""Names the study, so that Snakemake never parses it."""
LOCKED_VARIABLE = "MABREPORT_LOCKED"
"""Set by a command that holds the store's lock itself."""
OWN_STUDY, FLAGSHIP = Path("study.yaml"), Path("config/egreedy.yaml")

_CONFIGFILE = re.compile(r"--configf(?:i|il|ile|iles)?(?:=(.*))?", re.DOTALL)
"""Every spelling that Snakemake takes. It would run any Python in the file."""
_TAKE_ANOTHER_YAML = ("--profile", "--workflow-profile", "--report-metadata")


def default_study() -> Path | None:
    """The study that is built when none is named."""
    return next((path for path in (OWN_STUDY, FLAGSHIP) if path.exists()), None)


def command(options: Sequence[str]) -> list[str]:
    """-P keeps the user's files from shadowing modules. Of two values for an option, the later one counts."""
    ours = ["--snakefile", str(bundle.SNAKEFILE), "--workflow-profile", str(bundle.PROFILES / "default")]
    return [sys.executable, "-P", "-m", "mabreport.workflow", "--cores", "all", *ours, *options]


def environment(study: Path, locked: bool = False) -> dict[str, str]:
    """The variables for `command`."""
    ours = {STUDY_VARIABLE: str(study.absolute())} | ({LOCKED_VARIABLE: "1"} if locked else {})
    return os.environ | ours


def succeeds(study: Path, options: Sequence[str], locked: bool = False) -> bool:
    """Build the study in a process of its own. Ctrl-C reaches that too, and it is given time to end its jobs."""
    with subprocess.Popen(command(options), env=environment(study, locked)) as process:
        try:
            return process.wait() == 0
        finally:
            process.wait()


def cache_variables() -> dict[str, str]:
    """Snakemake, Numba and matplotlib each need a cache. If the home is read-only, they get one in the store."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    with contextlib.suppress(OSError):
        usual.mkdir(parents=True, exist_ok=True)
    if os.access(usual, os.W_OK):
        return {}
    instead = Path(".mabreport/home").absolute()
    return {"XDG_CACHE_HOME": str(instead), "MPLCONFIGDIR": str(instead / "matplotlib")}


def split_arguments(arguments: Sequence[str]) -> tuple[list[Path], list[str]]:
    """The studies, and the options for Snakemake. A study comes first, ends in .yaml, or follows `--configfile`."""
    studies, options, last_option = list[str](), list[str](), "--configfile"
    for previous, word in zip(["", *arguments], arguments, strict=False):
        if configfile := _CONFIGFILE.fullmatch(word):
            studies += filter(None, [configfile[1]])
            last_option = "--configfile"
        elif word.startswith("-"):
            options.append(last_option := word)
        else:
            is_yaml = word.endswith((".yaml", ".yml")) and "=" not in word and previous not in _TAKE_ANOTHER_YAML
            by_place = last_option == "--configfile" and (not studies or Path(word).is_file())
            (studies if is_yaml or (by_place and not word.startswith("results/")) else options).append(word)
    return list(map(Path, dict.fromkeys(studies))), options


def hide_interrupt_traceback() -> None:
    """Let Ctrl-C end the process quietly."""
    usual = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        if not issubclass(kind, KeyboardInterrupt):
            usual(kind, error, traceback)

    sys.excepthook = hook
