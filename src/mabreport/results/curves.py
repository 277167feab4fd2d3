"""The tables in each run's folder: curves.csv, arms.csv and episodes.csv."""

import csv
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mabreport.analysis.reduced import Arrays
from mabreport.core.experiment import Experiment
from mabreport.core.spreadsheet import to_csv
from mabreport.simulation.recording import CURVES, PAIRED

Columns = dict[str, NDArray[Any]]
TABLES = ("curves", "arms", "episodes")
ARMS_AT_EVERY_STEP = 20
"""With more arms, tables by arm hold the horizons only."""
_WHOLE_NUMBERS = ("step", "arm", "episode")


def run_tables(experiment: Experiment, arrays: Arrays, extra: Mapping[str, NDArray[Any]]) -> dict[str, Columns]:
    """Each of `TABLES` by its columns. `extra` holds further columns, by step or by step and arm."""
    grid, arms = np.array(experiment.grid), experiment.environment.arms
    rows = np.isin(grid, experiment.horizons) | (arms <= ARMS_AT_EVERY_STEP)
    names = [name + end for name in CURVES for end in ("", "_std", "_low", "_high")]
    series = {name: arrays[name] for name in (*names, "estimate", "estimate_std", "pulls", "pulls_std")} | dict(extra)
    by_step = {name: values for name, values in series.items() if values.ndim == 1}
    by_arm = {name: values[rows].ravel() for name, values in series.items() if values.ndim == 2}
    finals = arrays["kept"][:, -1]
    return {
        "curves": {"step": grid} | by_step,
        "arms": {"step": grid[rows].repeat(arms), "arm": np.tile(np.arange(arms), rows.sum())} | by_arm,
        "episodes": {"episode": np.arange(1, len(finals) + 1)} | dict(zip(PAIRED, finals.T.copy(), strict=True)),
    }


def write_table(columns: Columns) -> bytes:
    return to_csv({name: column.tolist() for name, column in columns.items()})


def read_table(content: bytes) -> Columns:
    """What `write_table` wrote. Anything else is a ValueError."""
    headings, *rows = csv.reader(content.decode().splitlines())
    columns = zip(headings, np.array([[cell or "nan" for cell in row] for row in rows], float).T, strict=True)
    return {name: column.astype(int) if name in _WHOLE_NUMBERS else column for name, column in columns}
