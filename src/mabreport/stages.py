"""The stages after simulation, as the workflow's rules and `evaluate` call them.

A stage's result depends on its inputs and on its `…_settings` alone, so those make its job's key. Each stage imports
what only it needs.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from mabreport.analysis import comparison
from mabreport.analysis.comparison import Comparison
from mabreport.analysis.reduced import Arrays, Reduced, Statistics
from mabreport.core.experiment import Json
from mabreport.core.records import as_json, from_json
from mabreport.report.assembly import tables_of
from mabreport.results.curves import write_table
from mabreport.sections.catalogue import MEASUREMENTS, Chapter, chapters
from mabreport.sections.lines import ALL_NAMED
from mabreport.sections.runs.figures import RunFigures
from mabreport.sections.runs.section import draws_own_figures
from mabreport.sections.view import StudyView
from mabreport.simulation.recording import Recording
from mabreport.study.model import Run, Study

if TYPE_CHECKING:
    from mabreport.report.folder import Rendered

Files = Mapping[str, bytes]


def reduce(run: Run, recording: Recording) -> Reduced:
    """One run's statistics, with what the sections measure of it."""
    from mabreport.analysis import reduction

    reduced = reduction.reduce(run.experiment, run.agent, recording)
    for measurement in MEASUREMENTS:
        if taken := measurement.take(run, reduced, recording):
            numbers, arrays = taken
            measured = reduced.measured | {measurement.key: numbers}
            reduced = replace(reduced, arrays={**reduced.arrays, **arrays}, measured=measured)
    return reduced


def plot(study: Study, run: Run, reduced: Reduced) -> dict[str, bytes]:
    """The files of one run's own folder."""
    files = {f"{name}.csv": write_table(columns) for name, columns in tables_of(run, reduced).items()}
    if not draws_own_figures(study):
        return files
    from mabreport.exhibits.drawing import draw

    figures = RunFigures(study.environments[run.environment], reduced.arrays)
    return draw(figures, study.settings["pdf"], study.figure_style) | files


def plot_settings(study: Study, run: Run) -> object:
    names = study.environments[run.environment].names
    return [study.settings["pdf"], study.figure_style, names] if draws_own_figures(study) else None


def compare(study: Study, reduced: Sequence[Reduced]) -> Comparison:
    """The verdicts of all checks, each environment's ranking, and the published values against ours."""
    return comparison.compare(study, reduced)


def compare_settings(study: Study) -> object:
    return [study.sweeps, [run.environment for run in study.runs], study.published]


def overview_scopes(study: Study) -> list[int | None]:
    """The study has figures across agents, as None. If it has several environments, so does each, by its index."""
    return [None, *range(len(study.environments))] if study.environments[1:] else [None]


def view_for_figures(study: Study, reduced: Sequence[Reduced], compared: Comparison) -> StudyView:
    """Where figures cannot name every agent, this view knows the ones that the text and the findings name."""
    view = StudyView(study, reduced, compared)
    if len(view.agents) <= ALL_NAMED:
        return view
    from mabreport.report.quotes import Source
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


def overview_settings(study: Study, scope: int | None) -> object:
    agents = [(run.label, run.id, run.entry, run.agent.policy) for run in study.runs]
    environments = [(named.label, named.id, named.entry, named.swept, named.names) for named in study.environments]
    labels = [entry["label"] for entry in study.settings["agents"]]
    text = study.text if len({run.label for run in study.runs}) > ALL_NAMED else None
    return [scope, study.settings["pdf"], study.figure_style, agents, environments, labels, text]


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
