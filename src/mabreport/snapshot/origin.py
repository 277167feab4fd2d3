"""What made a snapshot: our code, the packages under it, and the study's git commit."""

import shutil
import subprocess
import tomllib
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from mabreport import bundle
from mabreport.core.experiment import Json
from mabreport.core.fingerprint import PACKAGE, source_files
from mabreport.workflow.code import MODULES

_GENERATED = ("results", "frozen", ".mabreport", ".snakemake")


def code_files() -> Iterator[tuple[str, bytes]]:
    """A checkout that can run. Files go by name, since a user's own may lie among them."""
    library = [path for path in source_files("") if path.relative_to(PACKAGE).parts[0] != "bundled"]
    yield from ((f"src/mabreport/{path.relative_to(PACKAGE).as_posix()}", path.read_bytes()) for path in library)
    names = ["Snakefile", "environment.yml", "pyproject.toml", "profiles/default/config.yaml"]
    names += [f"workflow/{name}.smk" for name in ("common", "agent", "study")]
    names += [*(f"scripts/{rule}.py" for rule in MODULES), *(f"report/{name}" for name in bundle.templates())]
    yield from ((name, (bundle.ROOT / name).read_bytes()) for name in names)


def packages() -> dict[str, str]:
    """The installed version of all that mabreport needs, directly or not."""
    project = tomllib.loads((bundle.ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    waiting, seen, versions = list(map(Requirement, project["dependencies"])), set[tuple[str, str]](), {}
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        for extra in {"", *requirement.extras} - {extra for other, extra in seen if other == name}:
            seen.add((name, extra))
            distribution = metadata.distribution(name)
            versions[str(name)] = distribution.version
            needs = map(Requirement, distribution.requires or [])
            waiting += [need for need in needs if not need.marker or need.marker.evaluate({"extra": extra})]
    return dict(sorted(versions.items()))


def git_state(folder: Path) -> Json | None:
    def git(*arguments: str) -> str | None:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=False)
        return None if done.returncode else done.stdout.decode(errors="replace").strip()

    if not shutil.which("git") or not (commit := git("rev-parse", "--verify", "HEAD")):
        return None
    ignored = (f":(top,exclude,glob)**/{name}/**" for name in _GENERATED)
    return {"commit": commit, "dirty": git("--no-optional-locks", "status", "--porcelain", "--", ":/", *ignored) != ""}
