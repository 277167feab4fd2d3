"""Brings a study up to date, and writes it as a snapshot: all of it, or nothing."""

import datetime
import json
import os
import re
import secrets
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

from mabreport.core.disk import PARTIAL
from mabreport.core.errors import MabreportError, StudyError
from mabreport.snapshot import bag, origin
from mabreport.snapshot.archive import open_archive
from mabreport.snapshot.citation import citation
from mabreport.snapshot.note import note
from mabreport.study.load import load_study
from mabreport.study.logs.notices import published_tallies
from mabreport.study.writer import frozen_files
from mabreport.workflow import caches, products, store
from mabreport.workflow.building import built
from mabreport.workflow.plan import Plan

FROZEN = Path("frozen")
STAGING = FROZEN / PARTIAL


def freeze(name: str, study: Path, options: list[str]) -> tuple[Path, str]:
    """Build the study with these options for Snakemake, and write frozen/NAME. Returns that folder and its id."""
    if not re.fullmatch(r"\w([\w .+-]{0,60}\w)?", name) or name.lower().endswith(".zip"):
        raise MabreportError(f"{name!r} cannot name a snapshot.\n  Give a plain name such as paper-v1, not a path.")
    if not (loaded := load_study(study, cache=store.STORE / caches.CACHE)).settings["authors"]:
        raise StudyError(f"{study}: authors is missing, and a citation needs it.\n  Add `authors: [Your Name]`.")
    with store.lock():
        _finish_or_forget_a_killed_freeze()
        if taken := [path for path in (FROZEN / name, FROZEN / f"{name}.zip") if os.path.lexists(path)]:
            raise MabreportError(f"{taken[0]} exists, and a snapshot is never changed.\n  Give another name.")
        plan, today = built(study, loaded.name, options), datetime.date.today().isoformat()
        if plan is None:
            raise MabreportError("Nothing was frozen: the study must build, and all its checks and claims must hold.")
        stand_in = "".join(secrets.choice("0123456789") for _ in range(bag.ID_LENGTH))
        try:
            identifier = bag.write_bag(STAGING / name, _payload(plan, stand_in, today), today, stand_in)
            _write_zip(STAGING / name, today)
            bag.verify(open_archive(STAGING / f"{name}.zip"), identifier)
            (STAGING / name).rename(FROZEN / name)
        finally:
            _finish_or_forget_a_killed_freeze()
    for notice in published_tallies(plan.study):
        print(notice)
    return FROZEN / name, identifier


def _finish_or_forget_a_killed_freeze() -> None:
    """Moving the folder into place is the one step that commits. Its zip, complete by then, follows it."""
    for zipped in STAGING.glob("*.zip"):
        committed = (FROZEN / zipped.stem).is_dir() and not zipped.with_suffix("").exists()
        if committed and not (FROZEN / zipped.name).exists():
            zipped.rename(FROZEN / zipped.name)
    shutil.rmtree(STAGING, ignore_errors=True)


def _payload(plan: Plan, stand_in: str, today: str) -> Iterator[tuple[str, bytes]]:
    """The results are rendered anew from the sealed intermediates, so a hand edit in results/ cannot get in."""
    study, cited = plan.study, citation(plan.study.settings, stand_in, today)
    rendered = products.rendered(plan, cited)
    summary, files = rendered.summary, rendered.files
    yield from ((bag.RESULTS + name, content) for name, content in files)
    yield from ((bag.CODE + name, content) for name, content in origin.code_files())

    about = {"format": bag.FORMAT, "id": stand_in, "frozen": today}
    about |= {key: summary[key] for key in ("digest", "versions")}
    about |= {"git": origin.git_state(plan.source.parent), "packages": (packages := origin.packages(study))}
    yield from ((bag.STUDY + name, content) for name, content in frozen_files(study).items())
    texts = {name: cited[form] for form, name in bag.CITATIONS.items()}
    texts |= {bag.ABOUT: json.dumps(about, indent=1) + "\n", bag.NOTE: note(about, cited, study)}
    texts[bag.REQUIREMENTS] = origin.requirements(packages)
    yield from ((name, text.encode()) for name, text in texts.items())


def _write_zip(folder: Path, date: str) -> None:
    """The same snapshot gives the same bytes: no time, owner or permission of this machine goes in."""
    year, month, day = map(int, date.split("-"))
    with zipfile.ZipFile(f"{folder}.zip", "w") as zipped:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            entry = zipfile.ZipInfo(path.relative_to(folder.parent).as_posix(), (year, month, day, 0, 0, 0))
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            zipped.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
