"""The author's text, with the files that it names."""

from dataclasses import dataclass

from mabreport.core.experiment import Json
from mabreport.study.files import NamedFiles


@dataclass(frozen=True)
class AuthorText:
    name: str
    markdown: str

    @property
    def files(self) -> dict[str, bytes]:
        """The text and the files that it names, as they may be published, by their paths within the study."""
        return {self.name: self.markdown.encode()}


def read_text(settings: Json, files: NamedFiles) -> AuthorText | None:
    """Read the study's `text`, if it has one. Paths in `settings` become those within the study."""
    if not settings["text"]:
        return None
    settings["text"], markdown = files.read(settings["text"], ("text",))
    return AuthorText(settings["text"], markdown)
