"""The numbers that sections take of each run."""

from dataclasses import replace
from typing import Any

from mabreport.analysis.reduced import Reduced
from mabreport.results.curves import Columns, run_tables
from mabreport.sections.base import Measurement
from mabreport.sections.epsilon_greedy.line import LINE
from mabreport.sections.float16.demonstration import PRECISION
from mabreport.simulation.recording import Recording
from mabreport.study.model import Run

MEASUREMENTS: tuple[Measurement[Any], ...] = (LINE, PRECISION)


def with_measurements(run: Run, reduced: Reduced, recording: Recording) -> Reduced:
    """The run's statistics, with each measurement that means something for it."""
    for measurement in MEASUREMENTS:
        if taken := measurement.take(run, reduced, recording):
            numbers, arrays = taken
            measured = reduced.measured | {measurement.key: numbers}
            reduced = replace(reduced, arrays={**reduced.arrays, **arrays}, measured=measured)
    return reduced


def tables_of(run: Run, reduced: Reduced) -> dict[str, Columns]:
    """The run's curves, arms and episodes, with the columns that measurements add."""
    taken = (measurement for measurement in MEASUREMENTS if measurement.key in reduced.measured)
    extra = {name: column for measurement in taken for name, column in measurement.columns(reduced.arrays).items()}
    return run_tables(run.experiment, reduced.arrays, extra)
