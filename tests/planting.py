"""Ways to plant a bug. The real kernel plays the faulty code, and the checks then judge the study as it was written.

Each function returns a `plant(patch, folder)`. Bugs that amount to a wrong number cost no compilation.
"""

import importlib.util
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from mabreport import rewards, stages
from mabreport.analysis.checks import run_checks
from mabreport.analysis.checks.base import Case
from mabreport.core.fingerprint import fingerprint
from mabreport.policies import POLICIES
from mabreport.simulation import means, runner
from mabreport.study.load import load_study


def with_params(**wrong):
    """The kernel and the fast form act on these values of the agent's parameters."""

    def plant(patch, folder):
        for name in ("built_in_player", "settings_for"):

            def misread(experiment, agent, *more, real=getattr(runner, name)):  # noqa: B008
                return real(experiment, replace(agent, params=agent.params | wrong), *more)

            patch.setattr(runner, name, misread)

    return plant


def with_settings(**wrong):
    """The kernel acts on these settings. A function is given the right value."""

    def plant(patch, folder):
        def misread(*arguments, real=runner.settings_for):
            right = real(*arguments)
            return right._replace(**{k: v(getattr(right, k)) if callable(v) else v for k, v in wrong.items()})

        patch.setattr(runner, "settings_for", misread)

    return plant


def paying_with(**wrong):
    """The sampler of rewards acts on these keys of the environment."""

    def plant(patch, folder):
        for kind in rewards.KINDS.values():
            patch.setattr(
                kind,
                "sampler",
                lambda self, real=kind.sampler: real(replace(self, environment=replace(self.environment, **wrong))),
            )

    return plant


def _edited(module, old, new, folder):
    """A copy of this module with one edit to its source."""
    source = Path(importlib.import_module(module).__file__).read_text("utf-8")
    assert source.count(old) == 1, f"{module} no longer has exactly one {old!r}"
    name = f"planted_{fingerprint(source, old, new)}"
    (folder / f"{name}.py").write_text(source.replace(old, new), "utf-8")
    spec = importlib.util.spec_from_file_location(name, folder / f"{name}.py")
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def in_policy(name, old, new):
    """The policy's fast form is compiled from edited source."""
    return lambda patch, folder: patch.setitem(
        POLICIES, name, _edited(f"mabreport.policies.{name}", old, new, folder).POLICY
    )


def in_rewards(name, old, new):
    """The kind's sampler is compiled from edited source."""
    return lambda patch, folder: patch.setitem(
        rewards.KINDS, name, _edited(f"mabreport.rewards.{name}", old, new, folder).REWARDS
    )


def in_means(old, new):
    """The priors and the drift are compiled from edited source."""
    return lambda patch, folder: patch.setattr(runner, "means", _edited(means.__name__, old, new, folder))


def failed_checks(settings, plant=None, folder=None):
    """The names of the study's checks that fail."""
    cases = []
    for run in load_study(settings).runs:
        with pytest.MonkeyPatch.context() as patch:
            if plant:
                plant(patch, folder)
            recording = runner.simulate(run.experiment, run.agent, range(run.experiment.episodes))
        cases.append(Case(run.experiment, run.agent, stages.reduce(run, recording).arrays))
    return {check.name for checks in run_checks(cases) for check in checks if check.verdict == "fail"}
