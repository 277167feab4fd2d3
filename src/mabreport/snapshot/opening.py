"""Opens stored results."""

import hashlib
from dataclasses import replace
from pathlib import Path

from mabreport.results.access import Results, read_results
from mabreport.results.model import StudyResult
from mabreport.snapshot import bag
from mabreport.snapshot.archive import Archive, open_archive
from mabreport.snapshot.differences import Build
from mabreport.study.text.hidden import without_hidden_parts


def open_results(path: Path) -> Results:
    """The results in a results folder, or in a snapshot, which is verified first."""
    if bag.is_bag(path):
        bag.verify(archive := open_archive(path))
        return results_in(archive)
    return read_results(path, lambda name: (path / name).read_bytes())


def summary_to_compare(path: Path) -> Build:
    """A results folder or a snapshot, as `differences` takes it."""
    if bag.is_bag(path):
        about = bag.verify(archive := open_archive(path))
        return Build(_with_its_text_as_published(results_in(archive).result, archive), about.get("packages"))
    return Build(open_results(path).result)


def _with_its_text_as_published(result: StudyResult, snapshot: Archive) -> StudyResult:
    """In format 1, the checksum of the text also covers its comments, which later formats leave out."""
    if result.format > 1 or not (name := result.study.get("text")):
        return result
    published, _ = without_hidden_parts(snapshot.read(bag.STUDY + name).decode(errors="replace"))
    return replace(result, files=result.files | {name: hashlib.sha256(published.encode()).hexdigest()})


def results_in(snapshot: Archive) -> Results:
    """The results of a snapshot that has been verified."""
    return read_results(snapshot.path, lambda name: snapshot.read(bag.RESULTS + name))
