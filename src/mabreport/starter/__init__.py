"""Starts a study folder: from the files beside this one, from a bundled study, or from a log."""

import json
import os
import re
from pathlib import Path

from mabreport import bundle
from mabreport.core.errors import MabreportError
from mabreport.starter import from_log
from mabreport.study.json_schema import json_schema
from mabreport.study.load import load_study
from mabreport.study.schema import suggest

HERE = Path(__file__).parent
_TEXT_KEY = b"text: discussion.md  # your own words, around live numbers\n"
_POLICY_ENTRY = b"  - policy: policy.py:Mine  # your own; any other keys are its parameters\n"
_GENERATED = b"/results/\n.mabreport/\n.snakemake/\n"


def start(
    folder: Path,
    example: str | None = None,
    *,
    policy: bool = False,
    data: Path | None = None,
    arm: str | None = None,
    reward: str | None = None,
    trials: str | None = None,
) -> list[Path]:
    """Write a study with all that builds it, and return the files. If any would replace the user's, none is written.

    The study is a small one, the bundled study `example`, or one on the log `data` with the columns `arm`, `reward`
    and `trials`. With `policy`, it also gets a policy file to edit.
    """
    if data and example:
        raise MabreportError("--data and --from each give the study.\n  Keep one of the two.")
    if not data and (arm or reward or trials):
        raise MabreportError("--arm, --reward and --trials name the columns of a log.\n  Add --data LOG.csv.")
    files = from_log.study_files(data, folder, arm, reward, trials) if data else _copy_of(example)
    if policy:
        with_entry = re.sub(rb"(?m)^agents:.*\n(?: .*\n)+", rb"\g<0>" + _POLICY_ENTRY, files["study.yaml"])
        files |= {"study.yaml": with_entry, "policy.py": (HERE / "policy.py").read_bytes()}
    files |= {
        "Snakefile": (HERE / "Snakefile").read_bytes(),
        "profiles/default/config.yaml": (bundle.PROFILES / "default/config.yaml").read_bytes(),
        "study.schema.json": (json.dumps(json_schema(), indent=1, ensure_ascii=False) + "\n").encode(),
    }
    if not os.path.lexists(folder / ".gitignore"):
        files[".gitignore"] = _GENERATED + (from_log.ignored(data, folder) if data else b"")
    if taken := [str(folder / name) for name in files if os.path.lexists(folder / name)]:
        raise MabreportError(f"Nothing was written, because these exist: {', '.join(taken)}.\n  Give another folder.")
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return [folder / name for name in files]


def _copy_of(example: str | None) -> dict[str, bytes]:
    """A study with its files as they were typed, comments included."""
    examples = {path.stem: path for path in sorted(bundle.STUDIES.glob("*.yaml"))}
    if example is not None and example not in examples:
        raise MabreportError(f"There is no bundled study called {example}.\n  {suggest(example, examples)}")
    path = examples[example] if example else HERE / "study.yaml"
    study, yaml = load_study(path), re.sub(rb"\$schema=\S+", b"$schema=study.schema.json", path.read_bytes())
    logs = {environment.settings["file"] for environment in study.environments if environment.tally_file}
    files = {name: (path.parent / name).read_bytes() for name in sorted(study.files.keys() - study.tallies | logs)}
    if study.text is None:
        return {"study.yaml": yaml + _TEXT_KEY, "discussion.md": (HERE / "discussion.md").read_bytes()} | files
    return {"study.yaml": yaml} | files
