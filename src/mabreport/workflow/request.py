"""Which study a Snakemake command asks for, and with which keys overridden."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mabreport import bundle
from mabreport.core.errors import StudyError
from mabreport.workflow.engine import Engine
from mabreport.workflow.launch import FLAGSHIP, STUDY_VARIABLE, default_study

MODULE_KEY = "mabreport"
"""The one key of a host's config that a module reads: `study`, a path, and any keys of it to override."""


@dataclass(frozen=True)
class Request:
    source: Path
    overrides: dict[str, Any]


def read_request(engine: Engine, config: Mapping[str, Any]) -> Request:
    """`config` is the Snakefile's. Only a module uses it, since Snakemake's own reading of YAML changes values."""
    if engine.is_module:
        if not isinstance(given := config.get(MODULE_KEY, {}), Mapping):
            raise StudyError(f"The config key {MODULE_KEY} is no mapping.\n  Write `{MODULE_KEY}: {{study: FILE}}`.")
        overrides = dict(given)
        named = [overrides.pop("study", None)]
    else:
        overrides = {key: text for key, _, text in (word.partition("=") for word in engine.config_arguments)}
        named = [*engine.configfiles, os.environ.get(STUDY_VARIABLE)]
    sources = [Path(os.path.relpath(path)) for path in named if path]
    if len(sources) > 1:
        raise StudyError(f"{' and '.join(map(str, sources))} are both given as the study.\n  Use `mabreport run`.")
    return Request(sources[0] if sources else default_study() or bundle.ROOT / FLAGSHIP, overrides)
