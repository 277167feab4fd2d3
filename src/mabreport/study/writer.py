"""Writes a study back as YAML that reads as the same study."""

import io
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from mabreport.core.experiment import Json
from mabreport.policies import POLICIES
from mabreport.study.model import Study
from mabreport.study.reader import Quoted


class _Representer(SafeRepresenter):
    """Repeats shared values in full, and keeps the quotes of quoted text."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Representer.add_representer(Quoted, lambda self, text: self.represent_scalar("tag:yaml.org,2002:str", str(text), "'"))


def study_yaml(settings: Json) -> str:
    """`Study.settings` as a study file: with every default filled in, but no key that is empty or switched off."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer, yaml.default_flow_style, yaml.width = _Representer, None, 100
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.indent(mapping=2, sequence=4, offset=2)
    used = {key: _pruned(value) for key, value in settings.items() if value not in (None, []) and value is not False}
    if "environment" in used:
        used["environment"] = _environment(used["environment"])
    if "environments" in used:
        used["environments"] = list(map(_environment, used["environments"]))
    if isinstance(settings.get("agents"), list):
        used["agents"] = list(map(_agent, settings["agents"]))
    yaml.dump(used, text := io.StringIO())
    return text.getvalue()


def frozen_files(study: Study) -> dict[str, bytes]:
    """A folder that builds the same study anywhere: study.yaml and the files that it names, with tallies for logs."""
    tallies = {each.entry: {"file": each.tally_file} for each in study.environments if each.tally_file}
    if entries := study.settings["environments"]:
        frozen: Json = {"environments": [entry | tallies.get(index, {}) for index, entry in enumerate(entries)]}
    else:
        frozen = {"environment": study.settings["environment"] | tallies.get(0, {})}
    return study.files | {"study.yaml": study_yaml(study.settings | frozen).encode()}


def _environment(entry: Json) -> Json:
    """Without the means and the number of arms, where a log decides them."""
    return {key: value for key, value in entry.items() if "file" not in entry or key not in ("means", "arms")}


def _pruned(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _pruned(item) for key, item in value.items() if item is not None}
    return list(map(_pruned, value)) if isinstance(value, list) else value


def _agent(entry: Json) -> Json:
    """A parameter of a user's policy keeps its null, and its text is quoted so that it cannot read as a number."""
    parameters = () if entry.get("policy") in POLICIES else entry.keys() - {"policy", "label", "environments"}
    kept = {key: value for key, value in entry.items() if value is not None or key in parameters}
    return {key: _quoted(value) if key in parameters else value for key, value in kept.items()}


def _quoted(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_quoted, value))
    return Quoted(value) if isinstance(value, str) else value
