"""What the tests share: small studies, and the ways to build them."""

import html
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from mabreport import evaluate, stage_settings, stages
from mabreport.study.writer import study_yaml

ROOT = Path(__file__).parent.parent
THREE_ARMS = {"kind": "bernoulli", "means": [0.3, 0.5, 0.7]}
TEN_DRAWN = {"kind": "gaussian", "arms": 10}


def greedy(epsilon, **more):
    return {"policy": "epsilon_greedy", "epsilon": epsilon, **more}


def study(*agents, environment=THREE_ARMS, steps=100, episodes=100, **more):
    agents = list(agents) or [greedy(0.3)]
    return {"environment": environment, "agents": agents, "steps": steps, "episodes": episodes, **more}


def save(folder, settings, name="study.yaml"):
    (folder / name).write_text(study_yaml(settings), "utf-8")
    return folder / name


@dataclass(frozen=True)
class Parts:
    """What `stages.render` takes."""

    study: object
    reduced: list
    compared: object
    overviews: list
    details: list


def parts_of(settings):
    """The stages before render, in this process."""
    done = evaluate(settings)
    loaded, reduced, compared = done.study, done.reduced, done.compared
    overviews = [stages.overview(loaded, reduced, compared, scope) for scope in stage_settings.overview_scopes(loaded)]
    details = [stages.plot(loaded, run, statistics) for run, statistics in zip(loaded.runs, reduced, strict=True)]
    return Parts(loaded, reduced, compared, overviews, details)


def rendered(parts):
    return dict(stages.render(**vars(parts)).files)


def words_of(page):
    """A page's text, without its styles, scripts and pictures."""
    bare = re.sub(r"(?s)<(style|script|svg)\b.*?</\1>|<[^>]+>", "", re.sub("<t[dh]", r" \g<0>", page.decode()))
    return " ".join(html.unescape(bare).split())


def command(*arguments):
    return [sys.executable, "-m", *map(str, arguments)]


def execute(folder, *arguments, status=0, **options):
    """Runs a module, and returns all that it printed."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8", "timeout": 280}
    done = subprocess.run(command(*arguments), cwd=folder, check=False, **pipes, **options)
    assert done.returncode == status, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def mabreport(folder, *arguments, **options):
    return execute(folder, "mabreport", *arguments, **options)


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def replace_in(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def program(*names):
    """Another project's tool. A test is skipped without it, except in CI, which installs them all."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return found
