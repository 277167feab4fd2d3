"""What the tests of users' policies share."""

import textwrap

import pytest
from helpers import save, study

from mabreport import MabreportError, evaluate
from mabreport.study.inspection import inspect_policies
from mabreport.study.load import load_study

HEAD = "import math, os, random\nimport numpy as np\nfrom mabreport import best\n"
"""Three lines, so that the code below it starts on line 4."""
STUDY_KEYS = ("environment", "steps", "episodes", "seed")


def write(folder, source, policy="mine.py", **keys):
    """Saves the policy and a small study of it, and returns the study's path."""
    (file := folder / policy.partition(":")[0]).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(HEAD + textwrap.dedent(source).lstrip("\n"), "utf-8")
    sizes = {"steps": 50, "episodes": 8} | {key: keys.pop(key) for key in STUDY_KEYS if key in keys}
    return save(folder, study({"policy": policy, **keys}, **sizes))


def runs(folder, source, **keys):
    return evaluate(write(folder, source, **keys)).summary["agents"]


def pulls(run):
    return [arm["mean"] for arm in run["final"]["pulls"]]


def inspected(path, cache=None, **options):
    return inspect_policies(load_study(path), cache, **options)


def code_of(folder, source, **keys):
    return inspected(write(folder, source, **keys)).runs[0].agent.code


def refused(folder, source, message, **keys):
    with pytest.raises(MabreportError, match=message):
        runs(folder, source, **keys)
