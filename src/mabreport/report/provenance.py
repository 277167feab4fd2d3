"""What a reader needs to build the report again."""

from dataclasses import dataclass
from functools import cached_property

from mabreport.study.model import Study
from mabreport.study.writer import study_yaml

EMBEDDED_BYTES = 1_000_000


@dataclass(frozen=True)
class Provenance:
    study: Study

    @property
    def yaml(self) -> str:
        return study_yaml(self.study.settings)

    @cached_property
    def embedded(self) -> dict[str, bytes]:
        """The files that the page offers: text, code and styles, the smallest first. Data is never among them."""
        study = self.study
        names = {name for name in study.files if name.endswith((".py", ".j2", ".css"))}
        names |= {study.settings["figure_style"], *(study.text.files if study.text else ())}
        chosen, size = {}, 0
        for name, content in sorted(study.files.items(), key=lambda file: len(file[1])):
            if name in names and (size := size + len(content)) <= EMBEDDED_BYTES:
                chosen[name] = content
        return dict(sorted(chosen.items()))

    @property
    def missing(self) -> list[str]:
        """The files that the study needs and the page does not hold."""
        logs = {named.settings["file"] for named in self.study.environments if named.settings.get("file")}
        return sorted(logs | (self.study.files.keys() - self.embedded.keys() - self.study.tallies.keys()))
