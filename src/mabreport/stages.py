"""The stages after simulation, as the workflow's rules and `evaluate` call them.

A stage's result depends on its inputs, on what `stage_settings` lists for it, and on nothing else.
Each stage imports what only it needs.
"""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from mabreport.analysis import comparison
from mabreport.analysis.comparison import Comparison
from mabreport.analysis.reduced import Arrays, Reduced, Statistics
from mabreport.core.experiment import Json
from mabreport.core.records import as_json, from_json
from mabreport.results.curves import write_table
from mabreport.sections.catalogue import Chapter, chapters
from mabreport.sections.limits import draws_own_figures, names_every_agent
from mabreport.sections.measurements import MEASUREMENTS, tables_of, with_measurements
from mabreport.sections.runs.figures import RunFigures
from mabreport.sections.view import StudyView
from mabreport.simulation.recording import Recording
from mabreport.study.model import Run, Study

if TYPE_CHECKING:
    from mabreport.report.folder import Rendered

Files = Mapping[str, bytes]


def reduce(run: Run, recording: Recording) -> Reduced:
    """One run's statistics, with what the sections measure of it."""
    from mabreport.analysis import reduction

    return with_measurements(run, reduction.reduce(run.experiment, run.agent, recording), recording)


def plot(study: Study, run: Run, reduced: Reduced) -> dict[str, bytes]:
    """The files of one run's own folder."""
    files = {f"{name}.csv": write_table(columns) for name, columns in tables_of(run, reduced).items()}
    if not draws_own_figures(study):
        return files
    from mabreport.exhibits.drawing import draw

    figures = RunFigures(study.environments[run.environment], reduced.arrays)
    return draw(figures, study.settings["pdf"], study.figure_style) | files


def compare(study: Study, reduced: Sequence[Reduced]) -> Comparison:
    """The verdicts of all checks, each environment's ranking, and the published values against ours."""
    return comparison.compare(study, reduced)


def view_for_figures(study: Study, reduced: Sequence[Reduced], compared: Comparison) -> StudyView:
    """Where figures cannot name every agent, this view knows the ones that the text and the findings name."""
    view = StudyView(study, reduced, compared)
    if names_every_agent(study):
        return view
    from mabreport.report.source import Source
    from mabreport.report.text import Text

    source = Source(view)
    if study.text:
        Text(source)
    in_findings = (run.index for chapter in chapters(view) for run in chapter.mentioned)
    return StudyView(study, reduced, compared, [*source.named, *in_findings])


def overview(study: Study, reduced: Sequence[Reduced], compared: Comparison, scope: int | None) -> dict[str, bytes]:
    """The figures across agents, for one of `overview_scopes`."""
    from mabreport.exhibits.drawing import draw

    view = view_for_figures(study, reduced, compared)
    chapter = Chapter(view if scope is None else view.environments[scope])
    return draw(chapter.figures(), study.settings["pdf"], study.figure_style)


def render(
    study: Study,
    reduced: Sequence[Reduced],
    compared: Comparison,
    overviews: Sequence[Files],
    details: Sequence[Files],
    citation: Json | None = None,
) -> "Rendered":
    """The results folder, from what `overview` drew for each scope and `plot` for each run."""
    from mabreport.report.folder import results_folder

    return results_folder(StudyView(study, reduced, compared), overviews, details, citation)


def pack(value: Reduced | Comparison) -> Arrays:
    """As arrays that can be stored."""
    record, arrays = ([value.statistics, value.measured], value.arrays) if isinstance(value, Reduced) else (value, {})
    return {"json": np.frombuffer(json.dumps(as_json(record)).encode(), np.uint8), **arrays}


def unpack_reduced(arrays: Arrays) -> Reduced:
    statistics, measured = json.loads(arrays["json"].tobytes())
    numbers = {m.key: from_json(m.kind, measured[m.key]) for m in MEASUREMENTS if m.key in measured}
    return Reduced(from_json(Statistics, statistics), arrays, numbers)


def unpack_comparison(arrays: Arrays) -> Comparison:
    return from_json(Comparison, json.loads(arrays["json"].tobytes()))
