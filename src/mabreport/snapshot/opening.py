"""Opens stored results."""

import csv
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from mabreport.core.errors import ResultsError
from mabreport.core.experiment import Json
from mabreport.results.folder import FORMAT, SUMMARY, Columns, Results
from mabreport.snapshot import bag
from mabreport.snapshot.archive import Archive, open_archive

_WHOLE_NUMBERS = ("step", "arm", "episode")


def open_results(path: Path) -> Results:
    if bag.is_bag(path):
        bag.verify(archive := open_archive(path))
        return results_in(archive)
    return _read_results(path, lambda name: (path / name).read_bytes())


def summary_to_compare(path: Path) -> Json:
    """A snapshot knows the versions of more packages than results.json lists."""
    summary = open_results(path).summary
    about = json.loads(open_archive(path).read(bag.ABOUT)) if bag.is_bag(path) else {}
    return summary | {"packages": about.get("packages")}


def results_in(snapshot: Archive) -> Results:
    return _read_results(snapshot.path, lambda name: snapshot.read(bag.RESULTS + name))


def _read_results(path: Path, read: Callable[[str], bytes]) -> Results:
    try:
        summary = json.loads(read(SUMMARY))
        if summary["format"] > FORMAT:
            raise bag.too_new(path, "results", summary["format"], FORMAT)
        ids = [agent["id"] for agent in summary["agents"]]
    except OSError as error:
        raise ResultsError(
            f"{path} is neither a results folder nor a snapshot: {SUMMARY}: {error.strerror}."
        ) from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ResultsError(f"{path}: {SUMMARY} is damaged ({error!r}).") from error

    def table(agent: int, name: str) -> Columns:
        file = f"agents/{ids[agent]}/{name}.csv"
        try:
            headings, *rows = csv.reader(read(file).decode().splitlines())
            columns = zip(headings, np.array([[cell or "nan" for cell in row] for row in rows], float).T, strict=True)
            return {key: column.astype(int) if key in _WHOLE_NUMBERS else column for key, column in columns}
        except (OSError, ValueError) as error:
            raise ResultsError(f"{path}: {file} cannot be read ({error}).") from error

    return Results(summary, table)
