"""Reads a snapshot's folder or zip without trusting it: nothing is unpacked, followed or run."""

import hashlib
import os
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from mabreport.core.errors import ResultsError

MOST_FILES = 100_000
LARGEST_FILE = 500_000_000
LARGEST_ZIP = 8_000_000_000
"""Unpacked."""
HARMLESS, MOST_EXPANSION = 32_000_000, 200
"""Past the first size, neither an entry nor the whole zip may expand by more than the second."""

_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError, OSError)


def is_litter(name: str) -> bool:
    """Whether a file manager leaves such a file in the folders that it shows or zips."""
    *folders, file = name.split("/")
    return file in (".DS_Store", "Thumbs.db", "desktop.ini") or file.startswith("._") or "__MACOSX" in folders


@dataclass(frozen=True)
class Archive:
    """The files of a snapshot."""

    path: Path
    openers: dict[str, Callable[[], IO[bytes]] | None]
    """By name. None stands for a link, a device or a file past the limit, which are never read."""

    def has(self, name: str) -> bool:
        return self.openers.get(name) is not None

    def within(self, folder: str) -> dict[str, str]:
        """The full name of each file under `folder`, by its name there. Litter is left out."""
        names = sorted(name for name in self.openers if name.startswith(folder) and not is_litter(name))
        return {name.removeprefix(folder): name for name in names}

    def read(self, name: str) -> bytes:
        with self._open(name) as file:
            return bytes(file.read())

    def sha256(self, name: str) -> str:
        with self._open(name) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @contextmanager
    def _open(self, name: str) -> Iterator[Any]:
        if not (opener := self.openers.get(name)):
            raise ResultsError(f"{self.path} has no {name}.")
        try:
            with opener() as file:
                yield file
        except _ZIP_FAULTS as error:
            raise ResultsError(f"{self.path} is damaged: {name} cannot be read ({error}).") from error


def open_archive(path: Path) -> Archive:
    """List the files of a snapshot's folder or zip. A zip that could do harm when unpacked is refused."""
    if not path.exists():
        raise ResultsError(f"{path}: there is no such folder or zip.")
    openers = {
        unicodedata.normalize("NFC", name): opener for name, opener in (_folder if path.is_dir() else _zip)(path)
    }
    return Archive(path, openers)


def _folder(root: Path) -> Iterator[tuple[str, Any]]:
    count = 0
    for folder, folders, files in os.walk(root):
        if (count := count + len(files)) > MOST_FILES:
            raise ResultsError(f"{root} is refused: it has more than {MOST_FILES:,} files.")
        for path in (Path(folder, name) for name in (*folders, *files)):
            if not stat.S_ISDIR((status := path.lstat()).st_mode):
                readable = stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_FILE
                yield path.relative_to(root).as_posix(), partial(path.open, "rb") if readable else None


def _zip(path: Path) -> Iterator[tuple[str, Any]]:
    try:
        if not path.is_file():
            raise zipfile.BadZipFile("it is not a plain file")
        file = zipfile.ZipFile(path)
    except _ZIP_FAULTS as error:
        raise ResultsError(f"{path} is no folder, and as a zip it is damaged ({error}).") from error
    if danger := next(_dangers(file.infolist(), path.stat().st_size), None):
        raise ResultsError(f"{path} is refused: {danger}.")
    entries = [entry for entry in file.infolist() if not entry.is_dir()]
    tops = [
        e.filename.partition("/")[0] + "/"
        for e in entries
        if e.filename.partition("/")[2] in ("bagit.txt", "data/snapshot.json")
    ]
    top = tops[0] if tops else ""
    for entry in entries:
        name = entry.filename.removeprefix(top) if entry.filename.startswith(top) else f"../{entry.filename}"
        yield name, partial(file.open, entry)


def _dangers(entries: list[zipfile.ZipInfo], zip_size: int) -> Iterator[str]:
    if len(entries) > MOST_FILES:
        yield f"it has more than {MOST_FILES:,} entries"
    if (total := sum(entry.file_size for entry in entries)) > min(
        max(HARMLESS, MOST_EXPANSION * zip_size), LARGEST_ZIP
    ):
        yield f"its {zip_size:,} bytes would expand to {total:,}"
    seen = set()
    for entry in entries:
        name = unicodedata.normalize("NFC", entry.filename.removesuffix("/"))
        if {"", ".", ".."} & set(name.split("/")) or "\\" in name or name[1:2] == ":":
            yield f"the entry {name!r} would leave the folder"
        if stat.S_ISLNK(entry.external_attr >> 16):
            yield f"the entry {name!r} is a link"
        if entry.file_size > min(max(HARMLESS, MOST_EXPANSION * entry.compress_size), LARGEST_FILE):
            yield f"the entry {name!r} would expand to {entry.file_size:,} bytes"
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            yield f"the entry {name!r} is encrypted, or compressed in an unusual way"
        if name in seen:
            yield f"the entry {name!r} stands twice"
        seen.add(name)
