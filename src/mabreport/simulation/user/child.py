"""Calls a function in a fresh Python process."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from mabreport.core.errors import MabreportError, PolicyError

Result = TypeVar("Result")


def in_child_process(function: Callable[..., Result], *arguments: Any, variables: Mapping[str, str] = {}) -> Result:
    """What the function returns, or the `MabreportError` that it raises. It has these environment `variables` too."""
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "call")).write_bytes(pickle.dumps((function, arguments)))
        command = [sys.executable, "-P", "-m", __name__, str(file)]
        status = subprocess.run(command, env={**os.environ, **variables}, stdin=subprocess.DEVNULL, check=False)
        outcome = pickle.loads(file.read_bytes())
    if status.returncode or not isinstance(outcome, list):
        raise PolicyError(f"The process that tried your policy ended early, with status {status.returncode}.")
    if isinstance(outcome[0], MabreportError):
        raise outcome[0]
    result: Result = outcome[0]
    return result


def _answer(file: Path) -> None:
    function, arguments = pickle.loads(file.read_bytes())
    try:
        outcome = function(*arguments)
    except MabreportError as error:
        outcome = error
    except KeyboardInterrupt:
        sys.exit(130)
    file.write_bytes(pickle.dumps([outcome]))


if __name__ == "__main__":
    _answer(Path(sys.argv[1]))
