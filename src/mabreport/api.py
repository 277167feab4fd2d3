"""The Python interface."""

import os
from pathlib import Path

from mabreport.results.access import Results
from mabreport.study.load import Source, load_study


def evaluate(study: Source) -> Results:
    """Simulate and check a study in this process, writing no files. The numbers are those of the workflow.

    `study` is the path of a study file, or a dict with the same keys.
    """
    from mabreport.evaluation import evaluate_study

    return evaluate_study(load_study(study))


def load(path: str | os.PathLike[str]) -> Results:
    """Open a results folder, or a snapshot's folder or zip. A snapshot is verified first."""
    from mabreport.snapshot.opening import open_results

    return open_results(Path(path))
