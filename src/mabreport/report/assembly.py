"""Gathers what the stages found into the results of a study."""

import hashlib
from collections.abc import Sequence

from mabreport.analysis.gaps import MISSED_EPISODES, POWER
from mabreport.analysis.statistics import ALPHA
from mabreport.core.records import as_json
from mabreport.core.versions import versions
from mabreport.results.model import FORMAT, Claim, EnvironmentResult, RunResult, StudyResult
from mabreport.sections.catalogue import Chapter
from mabreport.sections.float16.demonstration import NOTICEABLE
from mabreport.sections.view import EnvironmentView, RunView, StudyView


def study_result(view: StudyView, claims: Sequence[Claim]) -> StudyResult:
    """What results.json holds."""
    study, comparison, runs = view.study, view.comparison, list(map(_run_result, view.runs))
    return StudyResult(
        format=FORMAT,
        study=study.settings,
        files={name: hashlib.sha256(content).hexdigest() for name, content in sorted(study.files.items())},
        digest=hashlib.sha256("".join(run.digest for run in runs).encode()).hexdigest(),
        versions=versions(),
        environments=list(map(_environment_result, view.environments)),
        agents=runs,
        sweeps=comparison.sweeps,
        published=comparison.published,
        method={
            "false_alarm_risk": comparison.false_alarm_risk,
            "confidence": 1 - ALPHA,
            "power": POWER,
            "missed_episodes": MISSED_EPISODES,
            "float16_threshold": NOTICEABLE,
            "checks": as_json(comparison.meanings),
        },
        claims=list(claims),
    )


def _environment_result(view: EnvironmentView) -> EnvironmentResult:
    ranking = [run.standing for run in view.ranked]
    return EnvironmentResult(view.named.id, view.label, view.named.settings, ranking, Chapter(view).theory())


def _run_result(view: RunView) -> RunResult:
    run, code = view.run, view.run.agent.code
    names = (run.agent.policy, run.agent.params, run.label, run.id, run.environment, code is None or code.compiled)
    return RunResult(*names, **vars(view.reduced.statistics), checks=view.checks, measured=view.reduced.measured)
