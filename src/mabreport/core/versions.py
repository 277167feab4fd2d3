"""The versions of what a result depends on."""

import platform
from functools import cache
from importlib import metadata

import mabreport
from mabreport.core.experiment import Json
from mabreport.core.fingerprint import ENGINE, code_fingerprint

version = cache(metadata.version)


def versions() -> Json:
    ours = {"mabreport": mabreport.__version__, "engine": code_fingerprint(*ENGINE)}
    packages = {name: version(name) for name in ("numpy", "numba", "scipy", "matplotlib", "jinja2", "snakemake")}
    return ours | {"python": platform.python_version()} | packages
