"""The opening of a report: who leads, beside the key figure, and a table of every agent."""

from collections.abc import Iterator

from mabreport.core.notation import percent, rounded_up
from mabreport.exhibits.table import Column, Table, numbers
from mabreport.sections import columns
from mabreport.sections.base import Section
from mabreport.sections.checks import what_was_checked
from mabreport.sections.epsilon_greedy.line import falling_short
from mabreport.sections.lead import Lead
from mabreport.sections.view import MOST_LISTED, EnvironmentView, RunView, View

CEILING_NOTE = "The upper bound on regret also allows for rare, costly episodes that the sample may have missed."


class Findings(Section[EnvironmentView]):
    name, title = "findings", "Findings"

    @property
    def lead(self) -> Lead:
        return Lead(self.view)

    @property
    def mentioned(self) -> list[RunView]:
        return mentioned_by(self.lead)

    def tables(self) -> Iterator[Table]:
        yield summary_table(self.view, "summary", f"Each agent at step {self.view.experiment.steps:,}")


def mentioned_by(lead: Lead) -> list[RunView]:
    """The runs that lead.html.j2 names."""
    usually_behind, usually_ahead = lead.behind_in_most_episodes, lead.usually_ahead
    if_few = (usually_behind[2:], usually_ahead[1:], [] if lead.proven else lead.behind_on_average)
    groups = [lead.leaders, usually_behind[:2], lead.level, usually_ahead[:1]]
    groups += [runs for runs in if_few if len(runs) <= lead.few]
    return [run for group in groups for run in group[:MOST_LISTED]]


def ceilings(runs: list[RunView]) -> Column:
    return numbers("Regret, upper bound", (run.standing.regret_at_most for run in runs), rounded_up)


def summary_table(view: View, name: str, title: str) -> Table:
    """A row for each run."""
    contenders = {run for environment in view.environments for run in Lead(environment).contenders}
    leaders = [row for row, run in enumerate(view.runs) if run in contenders]
    bold = " Bold marks the lowest regret, and any that the data do not separate from it." if leaders else ""
    return Table(
        name,
        title,
        f"{columns.interval_note(view)}{bold} {CEILING_NOTE}".strip(),
        [
            columns.agents(view),
            columns.estimates("Mean reward", (run.final.mean_reward for run in view.runs)),
            columns.estimates("Regret", (run.final.regret for run in view.runs), leaders),
            numbers("Pulls on a best arm", (run.final.best_share.mean for run in view.runs), percent),
            _checks(view),
            ceilings(view.runs),
        ],
        front=("Agent", "Regret", "Regret, upper bound"),
    )


def _checks(view: View) -> Column:
    """A pass says that an agent follows its rule, so one that misses the line has that said beside it."""
    short, outcomes = falling_short(view.runs), list(map(what_was_checked, view.runs))
    cells = [
        words + ("; short of the line" if run in short else "")
        for run, (_, words) in zip(view.runs, outcomes, strict=True)
    ]
    return Column("Checks", cells, {"Checks": [verdict for verdict, _ in outcomes], "Checked": cells}, "verdict")
