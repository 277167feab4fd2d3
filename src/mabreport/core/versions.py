"""The versions of what a result depends on."""

import platform
import re
from functools import cache
from importlib import metadata

from mabreport.core.fingerprint import ENGINE, code_fingerprint
from mabreport.core.release import __version__


@cache
def version(package: str) -> str:
    """Of an installed package. `metadata.version` would parse its whole description to get at this line."""
    return str(re.findall(r"(?m)^Version: (\S+)", metadata.distribution(package).read_text("METADATA") or "")[0])


def versions() -> dict[str, str]:
    ours = {"mabreport": __version__, "engine": code_fingerprint(*ENGINE)}
    packages = {name: version(name) for name in ("numpy", "numba", "scipy", "matplotlib", "jinja2", "snakemake")}
    return ours | {"python": platform.python_version()} | packages
