"""Starts a study folder from the files beside this one, or from a bundled study."""

import json
import os
import re
from pathlib import Path

from mabreport import bundle
from mabreport.core.errors import MabreportError
from mabreport.study.json_schema import json_schema
from mabreport.study.load import load_study
from mabreport.study.schema import suggest

HERE = Path(__file__).parent
_TEXT_KEY = "text: discussion.md  # your own words, around live numbers\n"


def start(folder: Path, example: str | None) -> list[Path]:
    """Returns the files written. If any would replace one of the user's, none is."""
    files = _study_files(example) | {
        "Snakefile": (HERE / "Snakefile").read_text("utf-8"),
        "profiles/default/config.yaml": (bundle.PROFILES / "default/config.yaml").read_text("utf-8"),
        "study.schema.json": json.dumps(json_schema(), indent=1, ensure_ascii=False) + "\n",
    }
    if not os.path.lexists(folder / ".gitignore"):
        files[".gitignore"] = "/results/\n.mabreport/\n.snakemake/\n"
    if taken := [str(folder / name) for name in files if os.path.lexists(folder / name)]:
        raise MabreportError(f"Nothing was written, because these exist: {', '.join(taken)}.\n  Give another folder.")
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return [folder / name for name in files]


def _study_files(example: str | None) -> dict[str, str]:
    examples = {path.stem: path for path in sorted(bundle.STUDIES.glob("*.yaml"))}
    if example is not None and example not in examples:
        raise MabreportError(f"There is no bundled study called {example}.\n  {suggest(example, examples)}")
    path = examples[example] if example else HERE / "study.yaml"
    study, yaml = load_study(path), re.sub(r"\$schema=\S+", "$schema=study.schema.json", path.read_text("utf-8"))
    files = {name: content.decode() for name, content in study.files.items()}
    if study.text is None:
        return {
            "study.yaml": yaml + _TEXT_KEY,
            "discussion.md": (HERE / "discussion.md").read_text("utf-8"),
        } | files
    return {"study.yaml": yaml} | files
