"""Tries a user's policy before its run: what it reads, whether it repeats, and whether it can run compiled."""

import inspect
from pathlib import Path

from mabreport.core.experiment import Agent, Experiment, UserCode
from mabreport.simulation.user.agreement import require_agreement
from mabreport.simulation.user.blame import Blame, Refusal
from mabreport.simulation.user.compiled import CompiledPolicy
from mabreport.simulation.user.findings import Findings
from mabreport.simulation.user.inputs import Inputs
from mabreport.simulation.user.loading import LoadedPolicy, loaded
from mabreport.simulation.user.repeating import play_sample, require_repetition
from mabreport.simulation.user.translation import NotCompiled

SHORT_TRIAL, FULL_TRIAL = 20, 5_000
"""In steps. The short one serves compiled code, which can reach files and the clock only while it is imported."""


def try_policy(experiment: Experiment, agent: Agent, code: UserCode, findings: Findings, compiled: bool | None) -> None:
    """Fill in `findings`, which name the files that were read even if the policy is refused.

    `compiled` imposes an earlier decision. A policy that can no longer be compiled at all is interpreted anyway.
    """
    if code.class_name or compiled is False:
        findings.reason = "it is a class" if code.class_name else "it was when these results were made"
    else:
        complete = _rehearse(experiment, agent, code, findings, SHORT_TRIAL)
        findings.reason = _why_not_compiled(experiment, agent, complete, check=compiled is None)
    if findings.reason:
        _rehearse(experiment, agent, code, findings, FULL_TRIAL)


def _rehearse(experiment: Experiment, agent: Agent, code: UserCode, findings: Findings, steps: int) -> UserCode:
    """Play in the study's folder to see what it reads, and again with only that. Returns its code with those inputs."""
    inputs = Inputs(list(map(Path, code.folders)), Blame(code.file), files=findings.files, listed=findings.listed)
    with loaded(code, experiment.seed, inputs) as policy:
        _require_fitting_parameters(policy, agent)
        sample = play_sample(policy, experiment, agent, steps)
        findings.libraries = policy.modules.follow_import_statements() if policy.modules else {}
    findings.step_seconds, complete = sample.step_seconds, findings.completed(code)
    require_repetition(sample, experiment, agent, complete)
    return complete


def _why_not_compiled(experiment: Experiment, agent: Agent, code: UserCode, check: bool) -> str:
    with loaded(code, experiment.seed) as policy:
        if policy.globals.get("COMPILE") is False:
            return "it sets COMPILE = False"
        try:
            candidate = CompiledPolicy(policy, experiment, agent)
            if check:
                require_agreement(candidate)
        except NotCompiled as reason:
            return str(reason)
    return ""


def _require_fitting_parameters(policy: LoadedPolicy, agent: Agent) -> None:
    """Reading a study cannot see those of an inherited __init__, or of a function made by another."""
    signature = inspect.signature(policy.definition, follow_wrapped=False)
    given = {name: None for name in ("arms", "steps", "rng") if policy.code.class_name and name in signature.parameters}
    try:
        signature.bind(*([] if policy.code.class_name else [None, None]), **given, **agent.params)
    except TypeError as error:
        name = policy.code.class_name or "choose"
        advice = f"It takes {signature}, and the study gives it: {', '.join(agent.params) or 'no parameter'}."
        raise Refusal(f"{name} cannot be called: {error}", advice) from None
