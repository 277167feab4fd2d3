"""How much of a large study is drawn."""

from mabreport.study.model import Study

ALL_NAMED = 20
"""Up to so many agents, figures name every one."""
MOST_WITH_FIGURES = 24
MOST_IN_FULL = 100


def names_every_agent(study: Study) -> bool:
    return len({run.label for run in study.runs}) <= ALL_NAMED


def draws_in_full(study: Study) -> bool:
    """In a very large study of several environments, each one's figures are of final and running regret only."""
    return len(study.environments) == 1 or len(study.runs) <= MOST_IN_FULL


def draws_own_figures(study: Study) -> bool:
    """With several environments, each run has figures of its own only in a small study."""
    return len(study.environments) == 1 or len(study.runs) <= MOST_WITH_FIGURES
