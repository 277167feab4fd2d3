"""Starts Snakemake on our workflow, from any folder."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from mabreport import bundle

STUDY_VARIABLE = "MABREPORT_STUDY"
"""Names the study, so that Snakemake never parses it."""
LOCKED_VARIABLE = "MABREPORT_LOCKED"
"""Set by a command that holds the folder's lock itself."""
OWN_STUDY, FLAGSHIP = Path("study.yaml"), Path("config/egreedy.yaml")


def default_study() -> Path | None:
    return next((path for path in (OWN_STUDY, FLAGSHIP) if path.exists()), None)


def command(options: Sequence[str]) -> list[str]:
    """-P keeps the user's files from shadowing modules. Of two values for an option, the later one counts."""
    ours = ["--snakefile", str(bundle.SNAKEFILE), "--cores", "all", "--quiet", "rules", "host", "reason"]
    return [sys.executable, "-P", "-m", "snakemake", *ours, *options]


def environment(study: Path, locked: bool = False) -> dict[str, str]:
    return os.environ | {STUDY_VARIABLE: str(study.absolute()), LOCKED_VARIABLE: "1" * locked}


def split_arguments(arguments: Sequence[str]) -> tuple[Path | None, list[str]]:
    """The study, which comes first or ends in .yaml, and the options for Snakemake."""
    for index, argument in enumerate(arguments):
        by_ending = argument.endswith((".yaml", ".yml")) and "=" not in argument
        if not argument.startswith("-") and (index == 0 or by_ending):
            start = index - (arguments[index - 1 : index] in (["--configfile"], ["--configfiles"]))
            return Path(argument), [*arguments[:start], *arguments[index + 1 :]]
    return None, list(arguments)
