"""What made a snapshot: our code, the packages under it, and the study's git commit."""

import shutil
import subprocess
import tomllib
from collections.abc import Iterable, Iterator
from importlib import metadata
from itertools import islice
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from mabreport import bundle
from mabreport.core.experiment import Json
from mabreport.core.fingerprint import PACKAGE, source_files
from mabreport.snapshot import bag
from mabreport.snapshot.archive import Archive
from mabreport.study.model import Study
from mabreport.workflow.code import MODULES

_GENERATED = ("results", "frozen", ".mabreport", ".snakemake")
_REPORT_CODE = (
    *("core", "policies", "rewards", "study", "analysis", "results", "exhibits", "sections", "report"),
    *("stages.py", "snapshot/citation.py"),
)


def code_files() -> Iterator[tuple[str, bytes]]:
    """A checkout that can run. Files go by name, since a user's own may lie among them."""
    yield from _library("")
    names = ["Snakefile", "environment.yml", "pyproject.toml", "profiles/default/config.yaml"]
    names += [f"workflow/{name}.smk" for name in ("common", "agent", "study")]
    yield from _bundled([*names, *(f"scripts/{rule}.py" for rule in MODULES)])
    yield from _bundled(f"report/{name}" for name in bundle.templates())


def has_our_report_code(snapshot: Archive) -> bool:
    """Whether the code and templates that made the snapshot's tables, figures and report are the installed ones."""
    ours = dict(_library(*_REPORT_CODE)) | dict(_bundled(f"report/{name}" for name in bundle.templates()))
    theirs = snapshot.within(bag.CODE)
    return all(
        name in theirs and snapshot.read(theirs[name]).splitlines() == content.splitlines()
        for name, content in ours.items()
    )


def _library(*parts: str) -> Iterator[tuple[str, bytes]]:
    for path in source_files(*parts):
        if (name := path.relative_to(PACKAGE)).parts[0] != "bundled":
            yield f"src/mabreport/{name.as_posix()}", path.read_bytes()


def _bundled(names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    return ((name, (bundle.ROOT / name).read_bytes()) for name in names)


def packages(study: Study) -> dict[str, str]:
    """The installed version of all that mabreport and the study's own policies need, directly or not."""
    project = tomllib.loads((bundle.ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    imported = {name for run in study.runs if run.agent.code for name in run.agent.code.packages}
    waiting, seen, versions = list(map(Requirement, [*project["dependencies"], *imported])), set[tuple[str, str]](), {}
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        for extra in {"", *requirement.extras} - {extra for other, extra in seen if other == name}:
            seen.add((name, extra))
            for distribution in islice(metadata.distributions(name=name), 1):
                versions[str(name)] = distribution.version
                needs = map(Requirement, distribution.requires or [])
                waiting += [need for need in needs if not need.marker or need.marker.evaluate({"extra": extra})]
    return {name: versions[name] for name in sorted(versions) if name != "mabreport"}


def requirements(versions: dict[str, str]) -> str:
    """A requirements.txt that pins these packages."""
    return "".join(f"{name}=={version}\n" for name, version in versions.items())


def git_state(folder: Path) -> Json | None:
    """The commit that this folder is at and whether it has changes, or None outside git."""

    def git(*arguments: str) -> str | None:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=False)
        return None if done.returncode else done.stdout.decode(errors="replace").strip()

    if not shutil.which("git") or not (commit := git("rev-parse", "--verify", "HEAD")):
        return None
    ignored = (f":(top,exclude,glob)**/{name}/**" for name in _GENERATED)
    return {"commit": commit, "dirty": git("--no-optional-locks", "status", "--porcelain", "--", ":/", *ignored) != ""}
