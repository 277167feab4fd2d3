"""The author's text, with the files that it names.

Reading never fails on what the text says: a snapshot must load whatever its text holds. Faults are raised when the
text is rendered.
"""

from dataclasses import dataclass, field

from mabreport.core.experiment import Json
from mabreport.study.files import NamedFiles
from mabreport.study.text.hidden import without_hidden_parts
from mabreport.study.text.images import Images, read_images


@dataclass(frozen=True)
class Bibliography:
    name: str
    bibtex: str


@dataclass(frozen=True)
class AuthorText:
    name: str
    markdown: str
    """Without its front matter and comments."""
    typed_lines: tuple[int, ...] = ()
    """For each line of `markdown`, its number in the author's file. Empty if they are the same."""
    images: Images = field(default_factory=Images)
    bibliography: Bibliography | None = None

    @property
    def files(self) -> dict[str, bytes]:
        """The text and the files that it names, as they may be published, by their paths within the study."""
        cited = {self.bibliography.name: self.bibliography.bibtex.encode()} if self.bibliography else {}
        return {self.name: self.markdown.encode()} | self.images.contents | cited

    def typed_line(self, line: int) -> int:
        """The number that a line of `markdown` has in the author's file. Both count from 1."""
        return self.typed_lines[min(line, len(self.typed_lines)) - 1] if self.typed_lines else line


def read_text(settings: Json, files: NamedFiles) -> AuthorText | None:
    """Read the study's `text`, if it has one. Paths in `settings` become those within the study."""
    if not settings["text"]:
        settings["bibliography"] = None  # nothing cites it, so it is no input
        return None
    bibliography = _read_bibliography(settings, files) if settings["bibliography"] else None
    folder = (files.folder / settings["text"].replace("\\", "/")).parent
    settings["text"], typed = files.read(settings["text"], ("text",))
    markdown, typed_lines = without_hidden_parts(typed.replace("\r", "\n"))
    markdown, images = read_images(markdown, settings["text"], folder, files.folder)
    return AuthorText(settings["text"], markdown, typed_lines, images, bibliography)


def _read_bibliography(settings: Json, files: NamedFiles) -> Bibliography:
    typed, location = settings["bibliography"], ("bibliography",)
    if not typed.lower().endswith((".bib", ".bibtex")):
        raise files.document.error(location, f"is {typed}, which is not a .bib file", "Export it as BibTeX.")
    settings["bibliography"], bibtex = files.read(typed, location)
    return Bibliography(settings["bibliography"], bibtex)
