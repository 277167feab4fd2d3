"""Writes a study back as YAML that reads as the same study."""

import io
from typing import Any

from ruamel.yaml import YAML

from mabreport.core.experiment import Json
from mabreport.study.model import Study


def study_yaml(settings: Json) -> str:
    """With every default filled in, but without the keys that are empty or switched off."""
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style, yaml.width = None, 100
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda data: True
    yaml.indent(mapping=2, sequence=4, offset=2)
    used = {key: _pruned(value) for key, value in settings.items() if value not in (None, []) and value is not False}
    yaml.dump(used, text := io.StringIO())
    return text.getvalue()


def frozen_files(study: Study) -> dict[str, bytes]:
    """A folder that builds the same study anywhere: study.yaml, and the files that it names."""
    return study.files | {"study.yaml": study_yaml(study.settings).encode()}


def _pruned(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _pruned(item) for key, item in value.items() if item is not None}
    return list(map(_pruned, value)) if isinstance(value, list) else value
