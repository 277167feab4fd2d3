"""Opens stored results."""

from pathlib import Path

from mabreport.results.access import Results, read_results
from mabreport.snapshot import bag
from mabreport.snapshot.archive import Archive, open_archive
from mabreport.snapshot.differences import Build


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
        return Build(results_in(archive).result, about.get("packages"))
    return Build(open_results(path).result)


def results_in(snapshot: Archive) -> Results:
    """The results of a snapshot that has been verified."""
    return read_results(snapshot.path, lambda name: snapshot.read(bag.RESULTS + name))
