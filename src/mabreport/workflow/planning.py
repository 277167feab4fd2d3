"""Works out a study's jobs, their keys, and roughly how long they take."""

from pathlib import Path
from typing import Any

from mabreport import stage_settings
from mabreport.core.fingerprint import fingerprint
from mabreport.core.versions import versions
from mabreport.simulation.shards import shards, step_effort
from mabreport.study import naming
from mabreport.study.model import Study
from mabreport.workflow.code import job_code
from mabreport.workflow.plan import Job, Plan

EFFORT_PER_SECOND = 1e9
LIGHT_JOB_SECONDS = {"plot": 0.3, "overview": 1.0, "render": 1.0}


def make_plan(study: Study, source: Path, store: Path, folder: Path) -> Plan:
    """Every job, whether or not its output exists. Runs that differ only in their names share their jobs."""
    jobs = dict[str, Job]()

    def add(rule: str, needs: list[str], settings: object = None, run: int | None = None, **details: Any) -> str:
        code = job_code(rule, None if run is None else study.runs[run])
        agent = None if run is None else naming.slug(study.runs[run].agent)
        key = fingerprint(rule, code, agent, needs, settings)
        jobs.setdefault(key, Job(rule, key, needs, code, agent, run, **details))
        return key

    experiments = [fingerprint(environment.experiment) for environment in study.environments]
    reduced, plots = [], []
    for index, run in enumerate(study.runs):
        identity = fingerprint(experiments[run.environment], run.agent)
        recordings = [
            add("simulate", [], [identity, shard.start, shard.stop], index, episodes=shard)
            for shard in shards(run.experiment, run.agent)
        ]
        reduced.append(add("reduce", recordings, None, index))
        plots.append(add("plot", [reduced[-1]], stage_settings.plot_settings(study, run), index))
    comparison = add("compare", reduced, stage_settings.compare_settings(study))
    overviews = [
        add("overview", [*reduced, comparison], [scope, stage_settings.overview_settings(study, scope)], scope=scope)
        for scope in stage_settings.overview_scopes(study)
    ]
    report = add("render", [*reduced, comparison, *plots, *overviews], [_without_numbers(study), versions()])
    add("check", [report])
    return Plan(study, source, store, folder, jobs)


def _without_numbers(study: Study) -> object:
    """The study, less its experiments: they can be large, and the inputs' keys cover them."""
    lists: dict[str, list[Any]] = {"environments": study.environments, "runs": study.runs}
    return vars(study) | {name: [vars(each) | {"experiment": None} for each in lists[name]] for name in lists}


def seconds(plan: Plan, job: Job) -> float:
    """Roughly how long the job takes on one core."""
    if job.rule != "simulate":
        return LIGHT_JOB_SECONDS.get(job.rule, 0.05)
    run = plan.run_of(job)
    if run.agent.code and not run.agent.code.compiled:
        return 0.05 + len(job.episodes) * run.experiment.steps * run.agent.code.step_seconds
    effort = max(len(job.episodes), 32) * run.experiment.steps * step_effort(run.experiment, run.agent)
    return 0.05 + effort / EFFORT_PER_SECOND
