"""Which sections there are, and in what order. A new section is one class, one template and one entry here."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from mabreport.core.experiment import Json
from mabreport.exhibits.figure import Figure
from mabreport.exhibits.table import Table
from mabreport.sections.across import Across
from mabreport.sections.base import Section
from mabreport.sections.checks import Checks
from mabreport.sections.decision import Decision
from mabreport.sections.epsilon_greedy.exploration import Exploration
from mabreport.sections.epsilon_greedy.theory import Theory
from mabreport.sections.findings import Findings
from mabreport.sections.float16.section import Float16
from mabreport.sections.published import Published
from mabreport.sections.regret import Regret
from mabreport.sections.reward import Reward
from mabreport.sections.runs.section import Runs
from mabreport.sections.setup import Setup
from mabreport.sections.sweeps import Sweeps
from mabreport.sections.view import EnvironmentView, RunView, StudyView, View


class Environments(Section[StudyView]):
    """Folds away each environment's own chapter."""

    name, title = "environments", "Each environment"


IN_AN_ENVIRONMENT = (Findings, Setup, Theory, Reward, Regret, Sweeps, Exploration, Float16, Decision)
KEY_FIGURE_PRIORITY = (Decision, Theory, Sweeps, Regret, Across)


class Chapter:
    """The sections that share one set of names for figures and tables: the study's, or one environment's.

    A study with one environment is a single chapter.
    """

    def __init__(self, view: View) -> None:
        self.view, whole, first = view, view.whole, view.environments[0]
        self.is_nested = whole.several and isinstance(view, EnvironmentView)
        self.all: list[Section[View]]
        if view.several:
            self.all = [Across(whole), Setup(whole), Decision(whole), Published(whole), Environments(whole)]
            self.all += [Checks(whole)]
        else:
            of_the_study = [] if self.is_nested else [Published(whole), Checks(whole)]
            self.all = [*(section(first) for section in IN_AN_ENVIRONMENT), *of_the_study, Runs(first)]

    @cached_property
    def sections(self) -> list[Section[View]]:
        """Those that apply: the findings, then any that are urgent, then the rest."""
        findings, *others = (section for section in self.all if section.applies)
        return [findings, *sorted(others, key=lambda section: not section.urgent)]

    @property
    def mentioned(self) -> list[RunView]:
        return [run for section in self.sections for run in section.mentioned]

    def figures(self) -> Iterator[Figure]:
        """All of them. The study's also has `key`, which stands beside the findings."""
        if not self.is_nested:
            by_priority = (
                section for kind in KEY_FIGURE_PRIORITY for section in self.sections if type(section) is kind
            )
            yield replace(next(filter(None, (section.key_figure() for section in by_priority))), name="key")
        yield from (figure for section in self.sections for figure in section.figures() if figure)

    def tables(self) -> Iterator[Table]:
        return (table for section in self.sections for table in section.tables() if table)

    def theory(self) -> Json:
        """An environment's `theory` in results.json."""
        return {key: value for section in self.all for key, value in section.theory().items()}


def chapters(view: StudyView) -> list[Chapter]:
    """The study's chapter, and then each environment's if there are several."""
    return [Chapter(view), *map(Chapter, view.environments if view.several else ())]
