"""Works out a study's jobs and their keys."""

import math
from dataclasses import asdict
from typing import Any

from mabreport.core.fingerprint import fingerprint
from mabreport.core.versions import version, versions
from mabreport.simulation.shards import shards, step_effort
from mabreport.study.model import Study
from mabreport.workflow.code import MODULES, PACKAGES, rule_code
from mabreport.workflow.plan import Job, Plan

EFFORT_PER_MINUTE = 6e10


def make_plan(study: Study, source: str) -> Plan:
    experiment, pdf = study.experiment, study.settings["pdf"]
    code, jobs = {rule: rule_code(rule) for rule in MODULES}, dict[str, Job]()

    def add(rule: str, needs: list[str], settings: Any = None, **details: Any) -> str:
        key = fingerprint(rule, code[rule], list(map(version, PACKAGES.get(rule, ()))), needs, settings)
        jobs.setdefault(key, Job(rule, key, needs, **details))
        return key

    reduced, plots, shared = [], [], fingerprint(asdict(experiment))
    for index, agent in enumerate(study.agents):
        identity = fingerprint(shared, agent.source or agent.policy, agent.params)
        spans = [(shard.start, shard.stop) for shard in shards(experiment, agent)]
        recordings = [add("simulate", [], [identity, span], agent=index, episodes=span) for span in spans]
        reduced.append(add("reduce", recordings, agent=index))
        plots.append(add("plot", [reduced[-1]], pdf, agent=index))
    comparison = add("compare", reduced, study.sweeps)
    overview = add("overview", [*reduced, comparison], [pdf, [asdict(run) for run in study.runs]])
    report = add("render", [*reduced, comparison, *plots, overview], [asdict(study), versions()])
    add("check", [report])
    return Plan(study, source, code, jobs)


def simulation_minutes(plan: Plan, job: Job) -> float:
    """Roughly, on one core."""
    experiment, (start, stop) = plan.study.experiment, job.episodes
    agent = plan.study.runs[job.agent].agent
    return max(stop - start, 32) * experiment.steps * step_effort(experiment, agent) / EFFORT_PER_MINUTE


def runtime(plan: Plan, key: str) -> int:
    """The minutes to ask a cluster for, with room for a slow node."""
    return math.ceil(10 + 10 * simulation_minutes(plan, plan.jobs[key]))
