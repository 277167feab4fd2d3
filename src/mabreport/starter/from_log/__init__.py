"""Writes a study on an A/B test's log: an even split against Thompson sampling, on its arms and on equal ones."""

import json
import math
import os
import re
import shlex
from pathlib import Path
from string import Template

from mabreport.core.errors import MabreportError
from mabreport.study.logs.model import Layout
from mabreport.study.logs.table import folded, headings_in
from mabreport.study.logs.tallying import tally_file

HERE = Path(__file__).parent
STEPS_TIMES_ARMS = 500_000
"""At most, so that the first build is quick."""
FEWEST_STEPS_PER_ARM = 20
BATCHES = 14
"""As in a test of two weeks that is updated daily."""


def study_files(log: Path, folder: Path, arm: str | None, reward: str | None, trials: str | None) -> dict[str, bytes]:
    """study.yaml and its text, for a study in `folder`. They point to the log, which stays where it is."""
    if not log.is_file():
        raise MabreportError(f"{log}: there is no such file.\n  Give --data the path of a CSV file.")
    if not arm or not reward:
        raise MabreportError(_choices(log))
    layout = Layout(arm, reward, trials)
    if len(set(map(folded, layout.headings))) < len(layout.headings):
        raise MabreportError("--arm, --reward and --trials name one column twice.\n  Give each its own.")
    arms = tally_file(log, layout)
    if len(arms) < 2:
        raise MabreportError(f"{log}: the column {arm} has only one arm.\n  Give --arm the column of the variants.")

    pulls = sum(sum(each.tally.counts) for each in arms)
    steps = max(min(pulls, STEPS_TIMES_ARMS // len(arms)), FEWEST_STEPS_PER_ARM * len(arms))
    keys = {"file": _relative(log, folder), "arm": arm, "reward": reward, "trials": trials}
    yaml = Template((HERE / "study.yaml").read_text("utf-8")).substitute(
        log="\n    ".join(f"{key}: {_scalar(value)}" for key, value in keys.items() if value),
        steps=steps,
        pulls=f"{pulls:,}",
        batch=math.ceil(steps / BATCHES),
    )
    return {"study.yaml": yaml.encode(), "discussion.md": (HERE / "discussion.md").read_bytes()}


def ignored(log: Path, folder: Path) -> bytes:
    """The lines of a .gitignore that keep the log out of a repository, if it is in the study's folder."""
    path = _relative(log, folder)
    pattern = re.sub(r"[][*?\\ ]", r"\\\g<0>", path)
    return b"" if path.startswith("../") else f"# A log holds personal data.\n/{pattern}\n".encode()


def _choices(log: Path) -> str:
    columns = "".join(f"\n    {shlex.quote(heading)}" for heading in headings_in(log))
    return (
        f"Name the columns of {log} with --arm and --reward. If a row counts several pulls, add --trials.\n"
        f"  Its columns are:{columns}"
    )


def _relative(log: Path, folder: Path) -> str:
    return Path(os.path.relpath(log.parent.resolve() / log.name, folder.resolve())).as_posix()


def _scalar(text: str) -> str:
    """In quotes, unless YAML surely reads it as this text."""
    plain = re.fullmatch(r"[\w./]+", text) and text.lower() != "null"
    return text if plain else json.dumps(text, ensure_ascii=False)
