"""Puts files into a results folder, and removes those of ours that no longer belong. Other files are left alone."""

import contextlib
import hashlib
import shutil
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from mabreport.core import disk
from mabreport.workflow.store import STORE

MANIFEST = "SHA256SUMS"


def holds(folder: Path, digests: dict[str, str]) -> bool:
    return all(disk.sha256(folder / name) == digest for name, digest in digests.items())


def publish(folder: Path, files: Iterable[tuple[str, bytes]]) -> dict[str, str]:
    """Returns each file's SHA-256. Nothing in the folder changes until every new file is safely on disk."""
    staging, ledger = folder.with_name(f".{folder.name}{disk.PARTIAL}"), STORE / "ledgers" / folder.name
    digests, changed = dict[str, str](), list[str]()

    def stage(name: str, content: bytes) -> None:
        digests[name] = hashlib.sha256(content).hexdigest()
        if disk.sha256(folder / name) != digests[name]:
            (staging / str(len(changed))).write_bytes(content)
            changed.append(name)

    staging.mkdir(parents=True, exist_ok=True)
    try:
        for name, content in files:
            stage(name, content)
        stage(MANIFEST, disk.checksum_list(digests))
        # The ledger is written first, so that after a crash it still names every file that may be ours.
        earlier = _listed(ledger) | _listed(folder / MANIFEST)
        disk.write(ledger, disk.checksum_list(earlier | digests))
        for number, name in enumerate(changed):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(staging / str(number), folder / name)
    finally:
        shutil.rmtree(staging)
    for name in earlier.keys() - digests.keys():
        _remove(folder, PurePosixPath(name))
    disk.write(ledger, disk.checksum_list(digests))
    return digests


def _listed(manifest: Path) -> dict[str, str]:
    listed = disk.read_checksum_list(manifest.read_bytes()) if manifest.is_file() else {}
    return {name: digest for name, digest in listed.items() if name.startswith(("agents/", "figures/", "tables/"))}


def _remove(folder: Path, name: PurePosixPath) -> None:
    if (folder / name).resolve().is_relative_to(folder.resolve()) and (folder / name).is_file():
        (folder / name).unlink()
    with contextlib.suppress(OSError):  # a folder that is not empty stays
        (folder / name).parent.rmdir()
