"""Opens stored results."""

import json
from pathlib import Path

from mabreport.core.experiment import Json
from mabreport.results.access import Results, read_results
from mabreport.snapshot import bag
from mabreport.snapshot.archive import Archive, open_archive


def open_results(path: Path) -> Results:
    if bag.is_bag(path):
        bag.verify(archive := open_archive(path))
        return results_in(archive)
    return read_results(path, lambda name: (path / name).read_bytes())


def summary_to_compare(path: Path) -> Json:
    """A snapshot knows the versions of more packages than results.json lists."""
    summary = open_results(path).summary
    about = json.loads(open_archive(path).read(bag.ABOUT)) if bag.is_bag(path) else {}
    return summary | {"packages": about.get("packages")}


def results_in(snapshot: Archive) -> Results:
    return read_results(snapshot.path, lambda name: snapshot.read(bag.RESULTS + name))
