"""The tally file, which stands for a log in a snapshot, and the cache that spares reading a log twice."""

import hashlib
import json
import time
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from mabreport.core import disk
from mabreport.core.experiment import Tally
from mabreport.core.fingerprint import code_fingerprint, fingerprint
from mabreport.rewards.base import LARGEST
from mabreport.study import limits
from mabreport.study.logs.model import Layout, Log, log_error
from mabreport.study.logs.tallying import tally_file
from mabreport.study.values import read_line

SUFFIX = ".tally.json"
SETTLED_NANOSECONDS = 3 * 10**9
"""Some file systems keep times to two seconds, so until then a second edit could leave a file's times as they are."""


def encode(log: Log) -> bytes:
    """The content of a tally file: JSON, with a line for each arm."""

    def line(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, default=vars)

    arms = ",\n  ".join(map(line, log.arms))
    return f'{{"file": {line(log.file)},\n "layout": {line(log.layout)},\n "arms": [\n  {arms}\n ]}}\n'.encode()


def decode(content: bytes, path: Path) -> Log:
    """The log that a tally file describes. The file may come from someone else, so nothing in it is trusted."""
    try:
        log = TypeAdapter(Log).validate_json(content, strict=True)
        names = [read_line(arm.name) for arm in log.arms]
        sound = 0 < len(names) == len(set(names)) <= limits.ARMS and all(_is_sound(arm.tally) for arm in log.arms)
    except ValueError:
        sound = False
    if not sound or sum(len(arm.tally.rewards) for arm in log.arms) > limits.DISTINCT_REWARDS:
        raise log_error(
            path, None, "this tally file is damaged", "Restore it from its snapshot, or give the log itself."
        )
    return log


def read_log(path: Path, name: str, layout: Layout, names: tuple[str, ...], cache: Path | None) -> Log:
    """Tally a log, or find its tally in the cache.

    An entry is named by the log's content. A second one is named by the file's identity and times, so that a log that
    is left alone need not even be hashed.
    """
    if cache is None:
        return Log(name, layout, tally_file(path, layout, names))
    asked, started, state = [name, asdict(layout), names, code_fingerprint("study")], time.time_ns(), _state(path)
    by_state = cache / f"{fingerprint(asked, state)}.tally"
    if content := _unsealed(by_state):
        return decode(content, by_state)
    by_content = cache / f"{fingerprint(asked, disk.sha256(path))}.tally"
    content = _unsealed(by_content)
    log = decode(content, by_content) if content else Log(name, layout, tally_file(path, layout, names))
    if _state(path) != state:
        raise log_error(path, None, "the file changed while it was read", "Run the command again.")
    for entry, worth_writing in ((by_content, not content), (by_state, started - state[0] > SETTLED_NANOSECONDS)):
        if worth_writing:
            disk.write(entry, _sealed(entry, content or encode(log)))
    return log


def _state(path: Path) -> tuple[int, ...]:
    """First comes the time of the last change, which no program can set back."""
    status = path.stat()
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino, status.st_dev


def _sealed(entry: Path, content: bytes) -> bytes:
    return hashlib.sha256(entry.name.encode() + content).hexdigest().encode() + b"\n" + content


def _unsealed(entry: Path) -> bytes | None:
    """None if the entry is missing or damaged."""
    stored = entry.read_bytes() if entry.is_file() else b""
    content = stored.partition(b"\n")[2]
    return content if stored == _sealed(entry, content) else None


def _is_sound(tally: Tally) -> bool:
    rewards, counts = tally.rewards, tally.counts
    if not 0 < len(rewards) == len(counts) or not 0 < min(counts) <= max(counts) < 2**80:
        return False
    return -LARGEST <= rewards[0] <= rewards[-1] <= LARGEST and all(low < high for low, high in pairwise(rewards))
