"""Short names for settings and for the code that acts on them."""

import hashlib
import json
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
ENGINE = ("lockstep", "policies", "simulation", "experiment.py")
"""The code that decides what is simulated."""


def fingerprint(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:20]


def source_files(*parts: str) -> list[Path]:
    """The Python files of these modules and subpackages."""
    paths = [PACKAGE / part for part in parts]
    return [file for path in paths for file in ([path] if path.suffix else sorted(path.rglob("[!.]*.py")))]


@cache
def code_fingerprint(*parts: str) -> str:
    return fingerprint([file.read_text("utf-8") for file in source_files(*parts)])
