"""The files that a study names: its text, its templates and its policies. None of them is run here."""

import ast
import sys
from pathlib import Path, PurePosixPath
from typing import Any

from mabreport.errors import StudyError
from mabreport.lockstep.block import MAX_PARAMETERS
from mabreport.policies.base import REQUIRED
from mabreport.study import limits
from mabreport.study.reader import Document, Location, read_limited

IMPORTABLE = {"mabreport", "numba", "numpy", "scipy", *sys.stdlib_module_names}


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


def policy_parameters(name: str, source: str) -> dict[str, Any]:
    """The parameters of a policy file's `choose`, with their defaults."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        raise StudyError(f"{name}, line {getattr(error, 'lineno', 1)}: not valid Python: {error.args[0]}.") from error
    _refuse_local_imports(name, tree)
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == "choose"]
    if not functions:
        raise StudyError(f"{name}: there is no function named choose.\n  Add `def choose(episode, rng):`.")
    arguments, where = functions[-1].args, f"{name}, line {functions[-1].lineno}"
    positional = [*arguments.posonlyargs, *arguments.args]
    if len(positional) < 2 or arguments.vararg or arguments.kwarg or arguments.kwonlyargs:
        raise StudyError(f"{where}: choose must take episode and rng, then each parameter by name, with no * or **.")
    defaults = [None] * (len(positional) - len(arguments.defaults)) + [*arguments.defaults]
    parameters = {a.arg: _default(where, node) for a, node in zip(positional[2:], defaults[2:], strict=True)}
    if len(parameters) > MAX_PARAMETERS or {"policy", "label"} & parameters.keys():
        raise StudyError(f"{where}: choose may have {MAX_PARAMETERS} parameters at most, none named policy or label.")
    return parameters


def _default(where: str, node: ast.expr | None) -> Any:
    if node is None:
        return REQUIRED
    try:
        if isinstance(value := ast.literal_eval(node), int | float):
            return value
    except ValueError:
        pass
    raise StudyError(f"{where}: the default {ast.unparse(node)} must be a plain number, True or False.")


def _refuse_local_imports(name: str, tree: ast.Module) -> None:
    """An edit to another file of the user's would go unnoticed, and a snapshot would lack that file."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module or "."]
            if foreign := [module for module in modules if module.split(".")[0] not in IMPORTABLE]:
                raise StudyError(
                    f"{name}, line {node.lineno}: a policy cannot import {foreign[0]}.\n"
                    "  Keep its helpers in this file. It may import NumPy, SciPy, Numba and the standard library."
                )
