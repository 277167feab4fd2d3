"""Tells installed code from the user's own, and finds the versions of installed packages."""

import importlib.util
import json
import os
import site
import sys
import sysconfig
from functools import cache
from importlib import metadata
from pathlib import Path

from mabreport.core.fingerprint import PACKAGE, fingerprint

_PLACES = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages(), str(PACKAGE)]
LIBRARY_FOLDERS = tuple(Path(os.path.realpath(place)) for place in _PLACES)


@cache
def in_library(file: str) -> bool:
    """Whether this file is part of Python, of an installed package, or of mabreport."""
    path = Path(os.path.realpath(file))
    return any(map(path.is_relative_to, LIBRARY_FOLDERS))


def is_library(module: str | None) -> bool:
    """Whether the loaded module of this name is a library's, and so not the user's own."""
    if module is None or module == "__main__" or module not in sys.modules:
        return False
    file = getattr(sys.modules[module], "__file__", None)
    return in_library(file) if file else module.partition(".")[0] in sys.stdlib_module_names


def distribution_of(module: str) -> str | None:
    """The name under which this top-level module was installed, if it was."""
    try:
        return metadata.distribution(module).name
    except metadata.PackageNotFoundError:
        return next(iter(_distributions().get(module, ())), None)


_distributions = cache(metadata.packages_distributions)


def package_version(distribution: str, module: str) -> str:
    """An editable package changes without a new version, so its code is made part of its version."""
    try:
        installed = metadata.distribution(distribution)
    except metadata.PackageNotFoundError:
        return "missing"
    editable = json.loads(installed.read_text("direct_url.json") or "{}").get("dir_info", {}).get("editable")
    spec = importlib.util.find_spec(module) if editable else None
    if spec is None or spec.origin is None:
        return installed.version
    files = sorted(Path(spec.origin).parent.rglob("*.py")) if spec.submodule_search_locations else [Path(spec.origin)]
    return f"{installed.version}+{fingerprint([file.read_bytes() for file in files])[:8]}"
