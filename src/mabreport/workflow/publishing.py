"""Puts files into a results folder, and removes those of ours that no longer belong. Other files are left alone."""

import contextlib
import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from mabreport.core import disk
from mabreport.core.errors import ResultsError

SUMMARY, REPORT, MANIFEST = "results.json", "report.html", "SHA256SUMS"
ALWAYS_WRITTEN = (SUMMARY, REPORT, "values.tex", MANIFEST)


def holds(folder: Path, digests: dict[str, str]) -> bool:
    """Whether each of these files has this SHA-256."""
    return all(disk.sha256(folder / name) == digest for name, digest in digests.items())


def publish(folder: Path, files: Iterable[tuple[str, bytes]], store: Path) -> dict[str, str]:
    """Returns each file's SHA-256. Nothing in the folder changes until every new file is safely on disk."""
    staging, ledger = folder.with_name(f".{folder.name}{disk.PARTIAL}"), _ledger(folder, store)
    digests, staged = dict[str, str](), dict[str, Path]()

    def stage(name: str, content: bytes) -> None:
        digests[name] = hashlib.sha256(content).hexdigest()
        if disk.sha256(folder / name) != digests[name]:
            staged[name] = staging / str(len(staged))
            staged[name].write_bytes(content)

    staging.mkdir(parents=True, exist_ok=True)
    try:
        for name, content in files:
            stage(name, content)
        stage(MANIFEST, disk.checksum_list(digests))
        refuse_to_overwrite(folder, staged, store)
        earlier = _written_earlier(folder, store, digests)
        # After a crash, the ledger still names every file that may be ours, and results.json marks the folder.
        disk.write(ledger, disk.checksum_list(earlier | digests))
        for name in sorted(staged, key=lambda name: name != SUMMARY):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(staged[name], folder / name)
    finally:
        shutil.rmtree(staging)
    for name in earlier.keys() - digests.keys():
        _remove(folder, name)
    disk.write(ledger, disk.checksum_list(digests))
    return digests


def refuse_to_overwrite(folder: Path, names: Iterable[str], store: Path) -> None:
    """Raise if one of these names is taken by a file that we did not write, in a folder that is not ours."""
    if _is_ours(folder, store):
        return
    written = _listed(_ledger(folder, store))
    for name in names:
        if os.path.lexists(folder / name) and not (name in written and disk.sha256(folder / name) == written[name]):
            raise ResultsError(
                f"{folder / name} exists, and {folder} has no {SUMMARY} of mabreport's. Nothing was overwritten.\n"
                "  Move that folder away, or give the study another with a line such as `name: pilot`."
            )


def _is_ours(folder: Path, store: Path) -> bool:
    """Its results.json tells. If that is lost or damaged, a report that is just as we wrote it does."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
    except (OSError, ValueError):
        return _listed(_ledger(folder, store)).get(REPORT, "") == disk.sha256(folder / REPORT)
    return isinstance(summary, dict) and isinstance(made_by := summary.get("versions"), dict) and "mabreport" in made_by


def _ledger(folder: Path, store: Path) -> Path:
    """Our own list of what we wrote. The folder's manifest is in the user's hands."""
    return store / "ledgers" / folder.name


def _written_earlier(folder: Path, store: Path, names: Iterable[str]) -> dict[str, str]:
    """The files in the folder that are ours to remove. `names` are those that are about to be written."""
    ledger = _listed(_ledger(folder, store))
    if not _is_ours(folder, store):
        return {name: digest for name, digest in ledger.items() if disk.sha256(folder / name) == digest}
    unknown = {name: digest for name, digest in _listed(folder / MANIFEST).items() if name not in ledger}
    generated = _generated_names(folder, names) if unknown else lambda name: False
    return ledger | {name: digest for name, digest in unknown.items() if generated(Path(name))}


def _generated_names(folder: Path, names: Iterable[str]) -> Callable[[Path], bool]:
    """For results that were built with another store: tells a name that we generate from one that the user listed.

    It lies in a folder that results.json accounts for, and is the name of a figure or table in the old or new results.
    """
    try:
        summary, report = json.loads((folder / SUMMARY).read_bytes()), (folder / REPORT).read_text("utf-8", "replace")
        scopes = ["", *(environment["id"] for environment in summary.get("environments", ()))]
        folders = {Path(kind, scope) for kind in ("figures", "tables") for scope in scopes}
        folders |= {Path("agents", agent["id"]) for agent in summary["agents"]}
    except (OSError, ValueError, KeyError, TypeError):
        return lambda name: False
    current = {Path(name).stem for name in names}
    downloads = set(re.findall(r'download="([^"]+?)(?:-table)?\.csv"', report))

    def generated(name: Path) -> bool:
        stems = {name.stem, "-".join([*name.parent.parts[1:], name.stem])}  # a download is named for whose data it is
        known = name.stem in current or not stems.isdisjoint(downloads)
        return known and name.parent in folders and name.suffix in (".csv", ".pdf", ".svg", ".tex")

    return generated


def _listed(manifest: Path) -> dict[str, str]:
    return disk.read_checksum_list(manifest.read_bytes()) if manifest.is_file() else {}


def _remove(folder: Path, name: str) -> None:
    if not (folder / name).resolve().is_relative_to(folder.resolve()):
        return
    if (folder / name).is_file():
        (folder / name).unlink()
    with contextlib.suppress(OSError):  # a folder that is not empty stays
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()
