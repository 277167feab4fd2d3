"""The stages after simulation, as the workflow's rules and `evaluate` call them.

A stage's result depends on its inputs and on its `…_settings` alone, so those make its job's key.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from mabreport.analysis import comparison, reduction
from mabreport.analysis.reduced import Arrays, Reduced
from mabreport.core.experiment import Json
from mabreport.simulation.recording import Recording
from mabreport.study.model import Run, Study

Comparison = Json


def reduce(run: Run, recording: Recording) -> Reduced:
    """One run's statistics."""
    return reduction.reduce(run.experiment, run.agent, recording)


def plot(study: Study, run: Run, reduced: Reduced) -> dict[str, bytes]:
    """The files of one run's own folder."""
    from mabreport.exhibits.drawing import draw
    from mabreport.results.folder import agent_files
    from mabreport.sections.agent import agent_figures

    figures = draw(agent_figures(run.experiment, reduced.arrays), study.settings["pdf"], study.figure_style)
    return figures | agent_files(run.experiment, reduced)


def plot_settings(study: Study, run: Run) -> object:
    return [study.settings["pdf"], study.figure_style]


def compare(study: Study, reduced: Sequence[Reduced]) -> Comparison:
    """The verdicts of all checks, and each environment's ranking."""
    return comparison.compare(study.experiment, study.agents, study.sweeps, reduced)


def compare_settings(study: Study) -> object:
    return [study.sweeps, [run.environment for run in study.runs], list(map(asdict, study.published))]


def overview_scopes(study: Study) -> list[int | None]:
    """Each environment has figures across its agents. With several, so does the whole study, as None."""
    return [*range(len(study.environments)), *([None] if study.environments[1:] else [])]


def overview(study: Study, reduced: Sequence[Reduced], compared: Comparison, scope: int | None) -> dict[str, bytes]:
    """The figures across agents, for one of `overview_scopes`."""
    from mabreport.exhibits.drawing import draw
    from mabreport.sections.field import Field
    from mabreport.sections.overview import overview_figures

    return draw(overview_figures(Field(study, reduced, compared)), study.settings["pdf"], study.figure_style)


def overview_settings(study: Study, scope: int | None) -> object:
    return [scope, study.settings["pdf"], study.figure_style, [(run.label, run.id, run.entry) for run in study.runs]]


@dataclass(frozen=True)
class Rendered:
    summary: Json
    """The content of results.json."""
    files: Iterator[tuple[str, bytes]]
    """Every file of the results folder, made one at a time."""
    verdicts: str
    """The counts of checks and claims, in a line."""
    failures: list[str]
    """A line for each failed check and each claim that does not hold."""
    notes: list[str]
    """Other lines that the user should see."""


def render(
    study: Study,
    reduced: Sequence[Reduced],
    compared: Comparison,
    overviews: Sequence[Mapping[str, bytes]],
    details: Sequence[Mapping[str, bytes]],
    citation: Json | None = None,
) -> Rendered:
    """The results folder, from what `overview` drew for each scope and `plot` for each run."""
    from mabreport.report.folder import Parts, results_folder
    from mabreport.results.folder import failures, verdicts

    summary, files = results_folder(Parts(study, reduced, compared, overviews, details), citation)
    return Rendered(summary, files, verdicts(summary), failures(summary), [])


def pack(value: Reduced | Comparison) -> Arrays:
    """As arrays that can be stored."""
    data, arrays = (value.summary, value.arrays) if isinstance(value, Reduced) else (value, {})
    return {"json": np.frombuffer(json.dumps(data).encode(), np.uint8), **arrays}


def unpack_reduced(arrays: Arrays) -> Reduced:
    return Reduced(json.loads(arrays["json"].tobytes()), arrays)


def unpack_comparison(arrays: Arrays) -> Comparison:
    return dict(json.loads(arrays["json"].tobytes()))
