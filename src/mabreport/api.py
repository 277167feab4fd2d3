"""The Python interface."""

import csv
import json
import os
from pathlib import Path

import numpy as np

from mabreport.errors import ResultsError
from mabreport.results import FORMAT, SUMMARY, Columns, Results, agent_tables, summarise
from mabreport.study.load import Source, load_study
from mabreport.study.model import Study


def evaluate(study: Source) -> Results:
    """Simulate and check a study in this process, writing no files. The numbers are those of the workflow.

    `study` is the path of a study file, or a dict with the same keys.
    """
    return evaluate_study(load_study(study))


def evaluate_study(study: Study) -> Results:
    from mabreport.analysis.comparison import compare
    from mabreport.analysis.reduction import reduce
    from mabreport.simulation.recording import merge
    from mabreport.simulation.runner import simulate
    from mabreport.simulation.shards import shards

    experiment = study.experiment
    reduced = [
        reduce(experiment, agent, merge(simulate(experiment, agent, shard) for shard in shards(experiment, agent)))
        for agent in study.agents
    ]
    summary = summarise(study, reduced, compare(experiment, study.agents, study.sweeps, reduced))
    if study.text is not None:
        from mabreport.report import quotes, text

        summary["claims"] = text.Text(quotes.Source(study, reduced)).claims
    return Results(summary, lambda agent, name: agent_tables(experiment, reduced[agent])[name])


def load(path: str | os.PathLike[str]) -> Results:
    """Open a results folder, or a snapshot's folder or zip. A snapshot is verified first."""
    from mabreport.snapshot.opening import results_reader

    read = results_reader(Path(path))
    try:
        summary = json.loads(read(SUMMARY))
        if summary["format"] > FORMAT:
            raise ResultsError(
                f"{path}: its results have format {summary['format']}, and this mabreport reads up to {FORMAT}. Upgrade mabreport."
            )
        ids = [agent["id"] for agent in summary["agents"]]
    except (ValueError, KeyError, TypeError) as error:
        raise ResultsError(f"{path}: {SUMMARY} is damaged ({error!r}).") from error

    def table(agent: int, name: str) -> Columns:
        heading, *rows = csv.reader(read(f"agents/{ids[agent]}/{name}.csv").decode().splitlines())
        columns = np.array([[cell or "nan" for cell in row] for row in rows], float).T
        return {
            key: c.astype(int) if key in ("step", "arm", "episode") else c
            for key, c in zip(heading, columns, strict=True)
        }

    return Results(summary, table)
