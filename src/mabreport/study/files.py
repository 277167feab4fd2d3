"""The files that a study names: its text, its templates and its policies. None of them is run here."""

from pathlib import Path, PurePosixPath

from mabreport.study import limits
from mabreport.study.reader import Document, Location, read_limited


class NamedFiles:
    """Reads files relative to the study, under names that reveal nothing of the folders around it."""

    def __init__(self, folder: Path, document: Document) -> None:
        self.folder, self.document = folder, document
        self.texts: dict[str, str] = {}

    def read(self, typed: str, location: Location) -> tuple[str, str]:
        """The file's name within the study, and its text."""
        name, text = _inner_name(typed), self._text(self.folder / _portable(typed), location)
        if self.texts.setdefault(name, text) != text:
            raise self.document.error(location, f"is {typed}, the second file named {name}", "Rename one of them.")
        return name, text

    def read_bytes(self, typed: str, location: Location, limit: int) -> tuple[str, bytes]:
        """The file's name within the study, and its content."""
        path = self.folder / _portable(typed)
        try:
            return _inner_name(typed), read_limited(path, limit)
        except OSError as error:
            problem = f"names {path}, which cannot be read: {error.strerror}"
            raise self.document.error(location, problem, "Give a path relative to the study file.") from error

    def read_templates(self, typed: str, location: Location) -> tuple[str, dict[str, str]]:
        paths = sorted((self.folder / _portable(typed)).glob("[!.]*"))
        templates = {path.name: self._text(path, location) for path in paths if path.suffix in (".j2", ".css")}
        if not templates:
            raise self.document.error(location, f"is {typed}, which has no .j2 or .css file", "Name a folder that has.")
        return _inner_name(typed) or "templates", templates

    def _text(self, path: Path, location: Location) -> str:
        try:
            return read_limited(path, limits.TEXT_BYTES).decode("utf-8-sig").replace("\r\n", "\n")
        except OSError as error:
            problem = f"names {path}, which cannot be read: {error.strerror}"
            raise self.document.error(location, problem, "Give a path relative to the study file.") from error
        except UnicodeDecodeError as error:
            raise self.document.error(location, f"names {path}, which is not UTF-8", "Save it as UTF-8.") from error


def _portable(typed: str) -> PurePosixPath:
    return PurePosixPath(typed.replace("\\", "/"))


def _inner_name(typed: str) -> str:
    path = _portable(typed)
    return path.name.strip(".") if path.is_absolute() or ".." in path.parts or not path.parts else str(path)
