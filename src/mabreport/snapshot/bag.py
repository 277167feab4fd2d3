"""A snapshot as a BagIt bag (RFC 8493): its layout, its id, and how it is written and verified."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from mabreport.core import disk
from mabreport.core.errors import ResultsError
from mabreport.core.experiment import Json
from mabreport.results.access import too_new
from mabreport.snapshot.archive import Archive, is_litter

FORMAT = 2
ID_LENGTH = 16
ABOUT, NOTE, RESULTS, STUDY = "data/snapshot.json", "data/README.md", "data/results/", "data/study/"
CODE, REQUIREMENTS = "data/code/", "data/requirements.txt"
CITATIONS = {"bibtex": "data/citation.bib", "cff": "data/CITATION.cff", "text": "data/citation.txt"}
MANIFEST, TAG_MANIFEST, INFO = "manifest-sha256.txt", "tagmanifest-sha256.txt", "bag-info.txt"
BEARING_THE_ID = {ABOUT, NOTE, INFO, f"{RESULTS}report.html", *CITATIONS.values()}
TAGS = {
    "bagit.txt": b"BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n",
    ".gitattributes": b"# Git must not convert anything here.\n* -text -ident\n",
    ".gitignore": b"# Git must not leave anything out here.\n!*\n",
}


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _id(digests: dict[str, str], bearing: dict[str, bytes], stand_in: str) -> str:
    """Files that show the id are hashed piece by piece around it, so that all else in them counts."""
    pieces = {name: " ".join(map(_sha256, content.split(stand_in.encode()))) for name, content in bearing.items()}
    return _sha256(disk.checksum_list(digests | {name: _sha256(text.encode()) for name, text in pieces.items()}))[
        :ID_LENGTH
    ]


def write_bag(folder: Path, payload: Iterable[tuple[str, bytes]], date: str, stand_in: str) -> str:
    """Write the payload and the tag files. Returns the id, which replaces `stand_in` in the files that show it."""
    digests, bearing, sizes = dict[str, str](), dict[str, bytes](), list[int]()

    def add(name: str, content: bytes) -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        digests[name] = _sha256(content)
        bearing.update({name: content} if name in BEARING_THE_ID else {})

    for name, content in payload:
        if "%" in name or not name.isprintable() or is_litter(name):
            raise ResultsError(f"A snapshot cannot hold a file named {name!r}. Give it a plain name, without %.")
        add(unicodedata.normalize("NFC", name), content)
        sizes.append(len(content))
    info = f"Bagging-Date: {date}\nExternal-Identifier: {stand_in}\nPayload-Oxum: {sum(sizes)}.{len(sizes)}\n"
    for name, content in (TAGS | {INFO: info.encode()}).items():
        add(name, content)
    identifier = _id(digests, bearing, stand_in)
    for name, content in list(bearing.items()):
        add(name, content.replace(stand_in.encode(), identifier.encode()))
    add(MANIFEST, disk.checksum_list({name: d for name, d in digests.items() if name.startswith("data/")}))
    add(TAG_MANIFEST, disk.checksum_list({name: d for name, d in digests.items() if not name.startswith("data/")}))
    return identifier


def is_bag(path: Path) -> bool:
    """Whether this is meant as a snapshot, and not as a results folder."""
    return not path.is_dir() or any((path / name).exists() for name in ("bagit.txt", MANIFEST, ABOUT))


def verify(archive: Archive, cited_id: str | None = None, strict: bool = False) -> Json:
    """The content of snapshot.json, or a ResultsError that names every fault.

    A file that a file manager added, such as .DS_Store, is a fault only if `strict`.
    """
    if not any(map(archive.has, (ABOUT, MANIFEST))):
        raise ResultsError(f"{archive.path} is not a snapshot: it has no {ABOUT}. `mabreport freeze` makes one.")
    about = _about(archive)
    digests, faults = _compare_with_manifests(archive)
    litter = [fault for fault in faults if fault.startswith("added: ") and is_litter(fault.removeprefix("added: "))]
    if faults != litter:
        raise ResultsError("\n".join([*faults, f"{archive.path} is NOT as it was frozen."]))
    stated = str(about.get("id"))
    bearing = {name: archive.read(name) for name in BEARING_THE_ID & digests.keys()}
    if not re.fullmatch(r"[0-9a-f]+", stated) or _id(digests, bearing, stated) != stated:
        raise ResultsError(
            f"{archive.path} is NOT as it was frozen: its checksums were rewritten, and do not fit its id."
        )
    if cited_id is not None and cited_id.strip().lower() != stated:
        raise ResultsError(
            f"{archive.path} is NOT the snapshot that was cited: its content has the id {stated}, not {cited_id}."
        )
    if strict and litter:
        advice = f"A file manager left that. Delete it: all else is intact, and this is snapshot {stated}."
        raise ResultsError("\n".join([*litter, advice]))
    return about


def _about(archive: Archive) -> Json:
    """Empty if it is damaged, which the checksums will show."""
    try:
        about = dict(json.loads(archive.read(ABOUT)))
        newer = about["format"] > FORMAT
    except (ResultsError, ValueError, KeyError, TypeError, RecursionError):
        return {}
    if newer:
        raise too_new(archive.path, "snapshot", about["format"], FORMAT)
    return about


def _compare_with_manifests(archive: Archive) -> tuple[dict[str, str], list[str]]:
    """The listed checksums, but for the manifests' own, and the faults."""
    if lost := [name for name in (MANIFEST, TAG_MANIFEST) if not archive.has(name)]:
        return {}, [f"missing: {name}" for name in lost]
    payload, tags = (disk.read_checksum_list(archive.read(name)) for name in (MANIFEST, TAG_MANIFEST))
    # No file lists the tag manifest, but there is only one way to write it.
    own = {MANIFEST: _sha256(disk.checksum_list(payload)), TAG_MANIFEST: _sha256(disk.checksum_list(tags))}
    faults, listed = [], payload | own | tags
    for name in sorted(listed.keys() | archive.openers.keys()):
        if name not in archive.openers:
            faults.append(f"missing: {name}")
        elif name not in listed:
            faults.append(f"added: {name}")
        elif not archive.has(name) or archive.sha256(name) != listed[name]:
            faults.append(f"changed: {name}")
    return {name: digest for name, digest in listed.items() if name not in own}, faults
