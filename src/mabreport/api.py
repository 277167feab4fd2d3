"""The Python interface."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from mabreport.results.access import Results
from mabreport.study.inspection import inspect_policies, notices
from mabreport.study.load import Source, load_study

if TYPE_CHECKING:
    from mabreport.evaluation import Evaluation


def evaluate(study: Source) -> "Evaluation":
    """Simulate and check a study in this process, writing no files. The numbers are those of the workflow.

    `study` is the path of a study file, or a dict with the same keys. There, `policy` may also be a function or
    class itself.
    """
    from mabreport.evaluation import evaluate_study

    inspected = inspect_policies(load_study(study))
    for line in notices(inspected):
        print(line, file=sys.stderr)
    return evaluate_study(inspected)


def load(path: str | os.PathLike[str]) -> Results:
    """Open a results folder, or a snapshot's folder or zip. A snapshot is verified first."""
    from mabreport.snapshot.opening import open_results

    return open_results(Path(path))
