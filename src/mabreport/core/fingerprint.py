"""Short names for settings and for the code that acts on them."""

import dataclasses
import hashlib
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent.parent
ENGINE = ("lockstep", "policies", "rewards", "simulation", "core/experiment.py")
"""The code that decides what is simulated."""
_IMPORT = re.compile(r"^from mabreport([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def _encodable(value: object) -> object:
    return hashlib.sha256(value).hexdigest() if isinstance(value, bytes) else _fields(value)


def _fields(value: Any) -> dict[str, object]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.compare}


def fingerprint(*values: object) -> str:
    """Of anything made of what JSON can hold, bytes and dataclasses. Fields that do not compare do not count."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=_encodable).encode()).hexdigest()[:20]


def source_files(*parts: str) -> list[Path]:
    """The Python files of these modules and subpackages."""
    paths = [PACKAGE / part for part in parts]
    return [file for path in paths for file in ([path] if path.suffix else sorted(path.rglob("[!.]*.py")))]


@cache
def code_fingerprint(*parts: str) -> str:
    return fingerprint([file.read_text("utf-8") for file in source_files(*parts)])


@cache
def imported_code_fingerprint(*files: Path) -> str:
    """Of these files, and of all in this package that they import at their top level, directly or not."""
    reached, waiting = set(files), list(files)
    while waiting:
        new = _imports(waiting.pop()) - reached
        reached |= new
        waiting += new
    return fingerprint(sorted(_content_hash(file) for file in reached))


@cache
def _content_hash(file: Path) -> str:
    return fingerprint(file.read_text("utf-8"))


@cache
def _imports(file: Path) -> frozenset[Path]:
    """The package's files that this one names in its `from mabreport… import` lines."""
    candidates = []
    for module, names in _IMPORT.findall(file.read_text("utf-8")):
        path = PACKAGE.joinpath(*module.split("."))
        for place in [path] * bool(module) + [path / name for name in re.findall(r"\w+", names)]:
            candidates += [place.with_suffix(".py"), place / "__init__.py"]
    return frozenset(filter(Path.is_file, candidates))
