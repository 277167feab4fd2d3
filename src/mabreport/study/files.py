"""The files that a study names: its text, its templates and its policies. None of them is run here."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from mabreport.study import limits
from mabreport.study.reader import Document, Location, read_limited


class NamedFiles:
    """Reads files relative to the study, under names that reveal nothing of the folders around it."""

    def __init__(self, folder: Path, document: Document) -> None:
        self.folder, self.document = folder, document
        self.texts: dict[str, str] = {}

    def path(self, typed: str) -> Path:
        """Where a file is, given its path as the study has it."""
        return self.folder / _portable(typed)

    def read(self, typed: str, location: Location) -> tuple[str, str]:
        """The file's name within the study, and its text."""
        name, text = inner_name(typed), self._text(self.path(typed), location)
        if self.texts.setdefault(name, text) != text:
            raise self.document.error(location, f"is {typed}, the second file named {name}", "Rename one of them.")
        return name, text

    def read_bytes(self, typed: str, location: Location, limit: int) -> tuple[str, bytes]:
        """The file's name within the study, and its content."""
        with self.reading(self.path(typed), location):
            return inner_name(typed), read_limited(self.path(typed), limit)

    def read_templates(self, typed: str, location: Location) -> tuple[str, dict[str, str]]:
        """The folder's name within the study, and the text of each template and style in it."""
        paths = sorted(self.path(typed).glob("[!.]*"))
        templates = {path.name: self._text(path, location) for path in paths if path.suffix in (".j2", ".css")}
        if not templates:
            raise self.document.error(location, f"is {typed}, which has no .j2 or .css file", "Name a folder that has.")
        return inner_name(typed) or "templates", templates

    @contextmanager
    def reading(self, path: Path, location: Location) -> Iterator[None]:
        """Turns a failure to read this file into an error about the key that names it."""
        try:
            yield
        except OSError as error:
            problem = f"names {path}, which cannot be read: {error.strerror}"
            raise self.document.error(location, problem, "Give a path relative to the study file.") from error
        except UnicodeDecodeError as error:
            raise self.document.error(location, f"names {path}, which is not UTF-8", "Save it as UTF-8.") from error

    def _text(self, path: Path, location: Location) -> str:
        with self.reading(path, location):
            return read_limited(path, limits.TEXT_BYTES).decode("utf-8-sig").replace("\r\n", "\n")


def inner_name(typed: str) -> str:
    """A file's path within the study. One from outside the study's folder goes by its bare name."""
    path = _portable(typed)
    return path.name.strip(".") if path.is_absolute() or ".." in path.parts or not path.parts else str(path)


def _portable(typed: str) -> PurePosixPath:
    return PurePosixPath(typed.replace("\\", "/"))
