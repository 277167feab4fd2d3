"""What each of `stages` reads of the study, beside its inputs. That makes its job's key.

Every run of the workflow asks, so this module imports none of the stages.
"""

from mabreport.core.fingerprint import code_fingerprint
from mabreport.sections.limits import draws_own_figures, names_every_agent
from mabreport.study.model import Run, Study


def plot_settings(study: Study, run: Run) -> object:
    names = study.environments[run.environment].names
    return [study.settings["pdf"], study.figure_style, names] if draws_own_figures(study) else None


def compare_settings(study: Study) -> object:
    return [study.sweeps, [run.environment for run in study.runs], study.published]


def overview_scopes(study: Study) -> list[int | None]:
    """The study has figures across agents, as None. If it has several environments, so does each, by its index."""
    return [None, *range(len(study.environments))] if study.environments[1:] else [None]


def overview_settings(study: Study, scope: int | None) -> object:
    """Where figures cannot name every agent, they name those of the text, and so depend on it."""
    agents = [(run.label, run.id, run.entry, run.agent.policy) for run in study.runs]
    environments = [(named.label, named.id, named.entry, named.swept, named.names) for named in study.environments]
    labels = [entry["label"] for entry in study.settings["agents"]]
    text = None if names_every_agent(study) or not study.text else [study.text, code_fingerprint("report")]
    return [scope, study.settings["pdf"], study.figure_style, agents, environments, labels, text]
