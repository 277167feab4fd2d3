"""Tries out a study's own policies before anything is simulated."""

import json
import platform
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path, PurePosixPath

from mabreport.core.errors import PolicyError
from mabreport.core.experiment import Json, UserCode
from mabreport.core.fingerprint import ENGINE, code_fingerprint, fingerprint
from mabreport.core.versions import version
from mabreport.study.model import Run, Study

Decisions = Sequence[bool | None]


def inspect_policies(study: Study, cache: Path | None = None, compiled: Decisions | None = None) -> Study:
    """The study, with all that each user's policy reads and whether it runs compiled. This runs the user's code.

    With a `cache`, it runs in a child process, and only for the runs whose findings in that folder no longer hold.
    `compiled` imposes a recorded decision on each run.
    """
    decisions = compiled or [None] * len(study.runs)
    own = {index: (run, run.agent.code, decisions[index]) for index, run in enumerate(study.runs) if run.agent.code}
    codes = {index: _recalled(*each, cache) if cache else None for index, each in own.items()}
    if untried := {index: own[index] for index, code in codes.items() if code is None}:
        from mabreport.simulation.user.child import in_child_process

        codes |= in_child_process(_try_all, untried, cache.resolve()) if cache else _try_all(untried, None)
    runs = [replace(run, agent=replace(run.agent, code=codes.get(index))) for index, run in enumerate(study.runs)]
    _refuse_unfit_files(inspected := replace(study, runs=runs))
    return inspected


def notices(study: Study) -> list[str]:
    """A line for each interpreted policy of an inspected study: why, and about how long it will take."""
    seconds: dict[str, float] = {}
    reasons: dict[str, str] = {}
    for run in study.runs:
        if (code := run.agent.code) and not code.compiled:
            name, steps = run.agent.policy, run.experiment.episodes * run.experiment.steps
            seconds[name] = seconds.get(name, 0) + code.step_seconds * steps
            reasons.setdefault(name, code.reason)
    return [
        f"{name} is interpreted, because {reasons[name]}. It will take about {_duration(time)} on one core."
        for name, time in seconds.items()
    ]


def followed_files(study: Study, cache: Path) -> list[Path]:
    """All that the policies of a study, as loaded, read or looked for when they were tried. It runs none of them."""
    from mabreport.simulation.user.findings import Findings

    paths = set[Path]()
    for run in study.runs:
        if code := run.agent.code:
            for _, fields in _entries(_key(run, None), cache):
                paths.update(Findings(**fields).paths(code).values())
    return sorted(paths)


def _key(run: Run, compiled: bool | None) -> str:
    tools = [code_fingerprint(*ENGINE), version("numba"), version("numpy"), platform.python_version()]
    return fingerprint(tools, run.experiment, run.agent, len(run.agent.code.folders) if run.agent.code else 0, compiled)


def _entries(key: str, cache: Path) -> Iterator[tuple[str | None, Json]]:
    """The stamp and the findings of each trial of this run. A trial that failed has no stamp."""
    for path in sorted(cache.glob(f"{key}-*.json")):
        try:
            stamp, fields = json.loads(path.read_bytes())
        except (OSError, ValueError):
            continue  # it was cut short, and the policy is tried again
        yield stamp, fields


def _recalled(run: Run, code: UserCode, compiled: bool | None, cache: Path) -> UserCode | None:
    from mabreport.simulation.user.findings import Findings

    for stamp, fields in _entries(_key(run, compiled), cache):
        findings = Findings(**fields)
        if stamp and findings.stamp(completed := findings.completed(code)) == stamp:
            return completed
    return None


def _try_all(runs: dict[int, tuple[Run, UserCode, bool | None]], cache: Path | None) -> dict[int, UserCode]:
    from mabreport.simulation.user.findings import Findings
    from mabreport.simulation.user.trial import try_policy

    codes = {}
    for index, (run, code, compiled) in runs.items():
        findings, stamp = Findings(), None
        try:
            try_policy(run.experiment, run.agent, code, findings, compiled)
            codes[index] = findings.completed(code)
            stamp = findings.stamp(codes[index])
        finally:
            if cache:
                entry = json.dumps([stamp, asdict(findings)])
                cache.mkdir(parents=True, exist_ok=True)
                if not (path := cache / f"{_key(run, compiled)}-{fingerprint(entry)}.json").exists():
                    path.write_text(entry, "utf-8")
    return codes


def _refuse_unfit_files(study: Study) -> None:
    """A snapshot holds all files in one folder, beside its own study.yaml, and it never holds a log."""
    logs = {PurePosixPath(each.settings["file"]).as_posix() for each in study.environments if each.tally_file}
    contents: dict[str, bytes | None] = {"study.yaml": None}
    for code in filter(None, (run.agent.code for run in study.runs)):
        for name, content in code.files.items():
            if name in logs:
                advice = "A log must not get into a snapshot. Give the policy what it needs in a file of its own."
                raise PolicyError(f"{code.file}: it reads {name}, which is an environment's log.\n  {advice}")
            if contents.setdefault(name, content) != content:
                problem = f"it reads {name}, and a snapshot would hold another file of that name"
                raise PolicyError(f"{code.file}: {problem}.\n  Read a file of another name.")


def _duration(seconds: float) -> str:
    size, unit = (3600, "hour") if seconds >= 7200 else (60, "minute") if seconds >= 120 else (1, "second")
    count = max(1, round(float(f"{seconds / size:.2g}")))
    return f"{count:,} {unit}{'s' if count > 1 else ''}"
