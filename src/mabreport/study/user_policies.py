"""Finds a user's policy and its parameters, without running it."""

import ast
import inspect
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, TypeAdapter, create_model, model_serializer

from mabreport.core.errors import StudyError
from mabreport.core.experiment import Json, UserCode
from mabreport.policies.base import REQUIRED
from mabreport.study.files import NamedFiles
from mabreport.study.reader import Location, Quoted
from mabreport.study.schema import Section
from mabreport.study.values import Line, UserValue, one_or_more

ENTRY_KEYS = {"policy", "label", "environments"}
"""These mean something else in an entry, so no parameter can be set by such a name."""
GIVEN_TO_CLASSES = {"arms", "steps", "rng"}
_UNKNOWN = object()
"""A default that only Python can work out. It is left to Python."""
_Values: Any = one_or_more(UserValue)


@dataclass(frozen=True)
class _Parameters:
    defaults: dict[str, Any]
    takes_others: bool


def read_policy(typed: Any, files: NamedFiles, location: Location) -> tuple[str, UserCode, type[Section]]:
    """The policy's name within the study, its code, and the model of its entry.

    `typed` is `my.py`, `my.py:Mine`, or a function or class. The model gives each parameter a list of values to sweep.
    """
    if callable(typed):
        is_class, name = isinstance(typed, type), getattr(typed, "__name__", type(typed).__name__)
        code = UserCode(name, {}, name if is_class else None, compiled=not is_class, definition=typed)
        return name, code, _entry_model(_parameters(inspect.signature(typed), is_class, name))
    path, class_name = (typed, None) if typed.endswith(".py") else map(str.strip, typed.rsplit(":", 1))
    file, source = files.read(path, location)
    if class_name == "choose":
        class_name = None
    real = (files.folder / path.replace("\\", "/")).absolute()
    folders = [real.parents[len(Path(file).parts) - 1].resolve(), files.folder.resolve()]
    places = tuple(map(str, dict.fromkeys(folders)))
    code = UserCode(file, {file: source.encode()}, class_name, compiled=not class_name, folders=places)
    return (
        f"{file}:{class_name}" if class_name else file,
        code,
        _entry_model(_read_parameters(file, source, class_name)),
    )


def _read_parameters(file: str, source: str, class_name: str | None) -> _Parameters:
    """Where only running the file would show them, any are accepted here, and checked when the policy is tried."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        raise StudyError(f"{file}, line {getattr(error, 'lineno', 1)}: not valid Python: {error.args[0]}.") from error
    name = class_name or "choose"
    bindings = _bindings(tree, name)
    if not bindings:
        classes = [f"{file}:{node.name}" for node in tree.body if isinstance(node, ast.ClassDef)]
        advice = "Name one of its classes: " if class_name else "Add `def choose(episode, rng):`, or name a class: "
        kind = "class" if class_name else "function"
        raise StudyError(f"{file}: there is no {kind} named {name}.\n  {advice}{', '.join(classes) or file + ':Mine'}.")
    last = next((each for each in reversed(bindings) if getattr(each, "name", name) != "*"), None)
    node = last if last in tree.body else None
    if class_name and isinstance(node, ast.FunctionDef) and [each.arg for each in node.args.args[:1]] == ["episode"]:
        raise StudyError(
            f"{file}: {name} is a function, not a class.\n  Call it choose, and give the file's name alone."
        )
    function = next(reversed(_bindings(node, "__init__")), None) if isinstance(node, ast.ClassDef) else node
    if not isinstance(function, ast.FunctionDef) or not all(map(_is_numbas, function.decorator_list)):
        return _Parameters({}, takes_others=True)
    signature = _signature(function.args, is_method=function is not node)
    return _parameters(signature, bool(class_name), f"{file}, line {function.lineno}")


def _bindings(scope: ast.AST, name: str) -> list[ast.AST]:
    """The nodes that may give this name a value in this scope, in their order."""
    found = list[ast.AST]()
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found += [node] if node.name == name else []
        elif isinstance(node, ast.alias):
            found += [node] if (node.asname or node.name) in (name, "*") else []
        elif isinstance(node, ast.Name):
            found += [node] if node.id == name and isinstance(node.ctx, ast.Store) else []
        else:
            found += _bindings(node, name)
    return found


def _is_numbas(decorator: ast.expr) -> bool:
    """Numba's decorators leave a function's parameters as they are. Others may not."""
    return bool(re.match(r"(\w+\.)?(n?jit|register_jitable)\b", ast.unparse(decorator)))


def _signature(arguments: ast.arguments, is_method: bool) -> inspect.Signature:
    """With each default that is a literal, and `_UNKNOWN` for the others."""

    def parameter(argument: ast.arg, kind: Any, node: ast.expr | None = None) -> inspect.Parameter:
        try:
            default = inspect.Parameter.empty if node is None else ast.literal_eval(node)
        except (ValueError, TypeError):
            default = _UNKNOWN
        return inspect.Parameter(argument.arg, kind, default=default)

    kinds, positional = inspect.Parameter, [*arguments.posonlyargs, *arguments.args]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + [*arguments.defaults]
    found = [parameter(a, kinds.POSITIONAL_OR_KEYWORD, node) for a, node in zip(positional, defaults, strict=True)]
    found = found[1:] if is_method else found
    found += [parameter(arguments.vararg, kinds.VAR_POSITIONAL)] if arguments.vararg else []
    keywords = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    found += [parameter(argument, kinds.KEYWORD_ONLY, node) for argument, node in keywords]
    found += [parameter(arguments.kwarg, kinds.VAR_KEYWORD)] if arguments.kwarg else []
    try:
        return inspect.Signature(found)
    except ValueError:  # a repeated name, which Python reports when it runs the file
        return inspect.signature(lambda *arguments, **keywords: None)


def _parameters(signature: inspect.Signature, is_class: bool, where: str) -> _Parameters:
    """Those that a study may set."""
    try:
        given = GIVEN_TO_CLASSES if is_class else set(signature.bind_partial(None, None).arguments)
    except TypeError:
        raise StudyError(f"{where}: choose must take episode and rng, and then its parameters.") from None
    named = [each for each in signature.parameters.values() if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    defaults = {each.name: REQUIRED if each.default is each.empty else each.default for each in named}
    if taken := sorted(name for name in ENTRY_KEYS - given if defaults.get(name) is REQUIRED):
        raise StudyError(f"{where}: no parameter can be named {taken[0]}, which is a key of the entry.\n  Rename it.")
    takes_others = any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
    return _Parameters({name: each for name, each in defaults.items() if name not in given | ENTRY_KEYS}, takes_others)


class _Entry(Section):
    @model_serializer(mode="wrap")
    def _without_unknown_defaults(self, dump: Any) -> Json:
        return {key: value for key, value in dump(self).items() if value != []}


class _OpenEntry(_Entry):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, _Values] = Field(init=False)


def _entry_model(parameters: _Parameters) -> type[Section]:
    """Aliases keep the user's names clear of pydantic's own."""
    fields: dict[str, Any] = {
        f"parameter_{index}": (_Values, Field(_as_typed(default), alias=name))
        for index, (name, default) in enumerate(parameters.defaults.items())
    }
    base = _OpenEntry if parameters.takes_others else _Entry
    return create_model("UserPolicy", __base__=base, policy=(Line, REQUIRED), label=(Line | None, None), **fields)


def _as_typed(default: Any) -> Any:
    """The default as a sweep of one value, if a study could have given it. Otherwise as no value, left to Python."""
    if default is REQUIRED:
        return REQUIRED
    if type(default) not in (bool, int, float, str, type(None)) or (
        isinstance(default, str) and not default.isprintable()
    ):
        return []
    try:
        return TypeAdapter(_Values).validate_python([Quoted(default) if isinstance(default, str) else default])
    except ValueError:
        return []
