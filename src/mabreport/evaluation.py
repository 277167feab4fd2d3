"""A whole study without Snakemake: the same shards, merged in the same order."""

import html
import io
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from mabreport import stages
from mabreport.analysis.reduced import Reduced
from mabreport.core.errors import ResultsError
from mabreport.core.notation import listed
from mabreport.exhibits.figure import Figure
from mabreport.report.assembly import study_result
from mabreport.results.access import Results
from mabreport.results.summary import failures, verdicts
from mabreport.sections.catalogue import Chapter
from mabreport.sections.measurements import tables_of
from mabreport.sections.runs.figures import RunFigures
from mabreport.sections.view import StudyView
from mabreport.simulation.recording import Recording, merge
from mabreport.simulation.runner import simulate
from mabreport.simulation.shards import shards
from mabreport.study.model import Study

if TYPE_CHECKING:
    import matplotlib.figure


def evaluate_study(study: Study, mapping: Callable[..., Iterator[Recording]] = map) -> "Evaluation":
    """Simulate, check and compare the runs of a study. `mapping` may be that of a process pool."""
    split = [(run, shards(run.experiment, run.agent)) for run in study.runs]
    jobs = ((run.experiment, run.agent, episodes) for run, spans in split for episodes in spans)
    recordings = mapping(simulate, *zip(*jobs, strict=True))
    return Evaluation(study, [stages.reduce(run, merge(islice(recordings, len(spans)))) for run, spans in split])


class Evaluation(Results):
    """Results that were just simulated, and so can also draw their figures."""

    def __init__(self, study: Study, reduced: Sequence[Reduced]) -> None:
        self.study, self.reduced, self.compared = study, reduced, stages.compare(study, reduced)
        view, claims = StudyView(study, reduced, self.compared), []
        if study.text:
            from mabreport.report.source import Source
            from mabreport.report.text import Text

            claims = Text(Source(view)).claims
        super().__init__(study_result(view, claims), lambda run, name: tables_of(study.runs[run], reduced[run])[name])

    @cached_property
    def _view(self) -> StudyView:
        return stages.view_for_figures(self.study, self.reduced, self.compared)

    def figure(
        self, name: str = "regret", environment: str | None = None, agent: int | str | None = None
    ) -> "matplotlib.figure.Figure":
        """Any figure of the report, by the name that a text would use. With `agent`, one of that agent's own."""
        from mabreport.exhibits.drawing import matplotlib_figure

        return matplotlib_figure(self._described(name, environment, agent))

    def _described(self, name: str, environment: str | None, agent: int | str | None) -> Figure:
        view, advice = self._view, ""
        if agent is not None:
            run = view.runs[self.run_index(agent, environment)]
            figures = list(RunFigures(run.environment, run.arrays))
        elif environment is not None and view.several:
            figures = list(Chapter(view.environments[self.environment_index(environment)]).figures())
        else:
            figures = list(Chapter(view).figures())
            advice = f" For the others, add environment={self.environment_choices()}." if view.several else ""
        names = [figure.name for figure in figures]
        if name not in names:
            raise ResultsError(f"There is no figure {name!r}. Use {listed(names, most=30, last='or')}.{advice}")
        return figures[names.index(name)]

    def _repr_html_(self) -> str:
        """What a notebook shows: the verdicts, the summary table and the regret figure."""
        table = next(table for table in Chapter(self._view).tables() if table.name == "summary")
        headings = _row("th", [column.heading for column in table.shown_columns])
        rows = "".join(_row("td", cells) for cells in zip(*(c.cells for c in table.shown_columns), strict=True))
        lines = "<br>".join(map(html.escape, [verdicts(self.result), *failures(self.result)]))
        self.figure("regret").savefig(png := io.BytesIO(), format="png", dpi=100)
        picture = (
            f'<img alt="Regret against the step" src="data:image/png;base64,{b64encode(png.getvalue()).decode()}">'
        )
        return f"<p>{lines}</p><table><thead>{headings}</thead><tbody>{rows}</tbody></table>{picture}"


def _row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"
