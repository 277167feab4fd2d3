"""The section that folds away each run's detail."""

from mabreport.core.notation import setting
from mabreport.exhibits.table import Table, numbers
from mabreport.sections import columns
from mabreport.sections.base import Section
from mabreport.sections.limits import MOST_WITH_FIGURES, draws_own_figures
from mabreport.sections.view import EnvironmentView, RunView


class Runs(Section[EnvironmentView]):
    name, title = "agents", "Each agent"
    most_with_figures = MOST_WITH_FIGURES

    @property
    def has_figures(self) -> bool:
        return draws_own_figures(self.view.whole.study)


def arms_table(run: RunView) -> Table:
    """The run's own table."""
    first = run.reduced.statistics.first_episode
    means = run.experiment.environment.fixed_means
    return Table(
        "arms",
        "Each arm at the last step",
        "For all episodes, the mean, and in brackets the std.",
        [
            columns.arms(run.environment),
            *([numbers("True mean", means, setting)] if means else []),
            numbers("Pulls, episode 1", first.pulls, 0),
            columns.beside("Estimate, episode 1", first.estimates, run.final.estimates),
            columns.means_and_stds("Pulls, all episodes", run.final.pulls),
            columns.means_and_stds("Estimate, all episodes", run.final.estimates),
        ],
    )
