"""Imports a user's policy file and its helper modules, apart from whatever else this process has imported."""

import ast
import importlib.util
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path, PurePosixPath
from types import CodeType, ModuleType

from mabreport.core.experiment import UserCode
from mabreport.simulation.user.inputs import Inputs
from mabreport.simulation.user.nan_watch import WATCHERS, compile_watched
from mabreport.simulation.user.packages import distribution_of, in_library

PACKAGE = "_mabreport_policy"
"""The package of the policy's own file, whatever that is called. It lets `from . import helper` work."""
RESERVED = {"__main__", "mabreport", "numba", "numpy", "scipy", *sys.stdlib_module_names}
"""No file of the user's hides these: a policy named random.py can still import random."""

_compiled = lru_cache(maxsize=64)(compile_watched)


class UserModules:
    """An import finder for the modules beside the policy's file, and in the study's folder."""

    def __init__(self, code: UserCode, inputs: Inputs) -> None:
        self.code, self.inputs = code, inputs
        self.path = inputs.folders[0] / code.file
        self.search_path = [self.path.parent, inputs.folders[-1]]
        self.loaded: set[str] = set()

    def import_policy(self) -> ModuleType:
        """Run the policy's file afresh, and each helper as it is imported."""
        self.forget()
        package = ModuleSpec(PACKAGE, None, is_package=True)
        package.submodule_search_locations = [str(self.path.parent)]
        sys.modules[PACKAGE] = importlib.util.module_from_spec(package)
        name = f"{PACKAGE}.{self.path.stem.replace('.', '_')}"
        loader = _Loader(name, str(self.path), self.code.files[self.code.file])
        spec = ModuleSpec(name, loader, origin=loader.path)
        spec.has_location = True
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        self.loaded |= {PACKAGE, name}
        self.inputs.blame.names[loader.path] = self.code.file
        loader.exec_module(module)
        return module

    def forget(self, but: frozenset[str] = frozenset()) -> None:
        """Unload the user's modules, so that they run again when they are next imported."""
        for name in self.loaded - but:
            sys.modules.pop(name, None)
        self.loaded &= but

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] in RESERVED:
            return None
        spec = PathFinder.find_spec(name, [*map(str, self.search_path), *sys.path] if path is None else path)
        if spec is None:
            return None
        origin = spec.origin or next(iter(spec.submodule_search_locations or ()))
        if (place := self.inputs.locate(origin)) is None:
            if spec.origin and self.inputs.blame.callers():
                self._refuse_if_not_installed(name, origin)
            return None
        self.loaded.add(name)
        if spec.origin is None:  # a folder without __init__.py
            spec.submodule_search_locations = list(spec.submodule_search_locations or ())
            return spec
        self.inputs.read(origin)
        if isinstance(spec.loader, SourceFileLoader):
            self.inputs.blame.names[origin] = place[0]
            spec.loader = _Loader(name, origin, spec.loader.get_data(origin))
        return spec

    def follow_import_statements(self) -> dict[str, str]:
        """Add the helpers that only a rare branch imports to the inputs. Returns each library's distribution."""
        libraries, done = set[str](), set[str]()
        sources = {self.code.file: 0}
        while waiting := sorted(
            name for name in sources | self.inputs.files if name[-3:] == ".py" and name not in done
        ):
            done.add(name := waiting[0])
            file = self.inputs.folders[(sources | self.inputs.files)[name]] / name
            for level, module in _import_statements(file):
                bases = (
                    [file.joinpath(*[".."] * level).resolve()] if level else [*self.search_path, *map(Path, sys.path)]
                )
                own = [] if not level and module.parts[0] in RESERVED else self._files_of(module, bases)
                for helper in own:
                    self.inputs.read(str(helper))
                if not own and not level:
                    libraries.add(module.parts[0])
        held = (value for name in self.loaded & sys.modules.keys() for value in vars(sys.modules[name]).values())
        libraries |= {value.__name__.partition(".")[0] for value in held if isinstance(value, ModuleType)}
        libraries -= {"mabreport", "__main__", *sys.stdlib_module_names, *self.loaded}
        for name in libraries:
            if origin := getattr(sys.modules.get(name), "__file__", None):
                self._refuse_if_not_installed(name, origin)
        return {name: distribution for name in sorted(libraries) if (distribution := distribution_of(name))}

    def _files_of(self, module: PurePosixPath, bases: list[Path]) -> list[Path]:
        """The user's files that importing this module would run."""
        for base in filter(self.inputs.locate, bases):
            stems = [base / part for part in (module, *module.parents[:-1])]
            files = [file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py")) if file.is_file()]
            if files:
                return files
        return []

    def _refuse_if_not_installed(self, name: str, origin: str) -> None:
        if not in_library(origin) and not distribution_of(name.partition(".")[0]):
            advice = "Move it into the study's folder, so that snapshots hold it, or install it as a package."
            self.inputs.refuse(f"it imports {name} from {origin}, which is outside the study's folder", advice)


@contextmanager
def importing(code: UserCode, inputs: Inputs) -> Iterator[UserModules]:
    """Let the user's modules be imported meanwhile. Afterwards no trace of them is left."""
    modules = UserModules(code, inputs)
    entries = [entry for folder in modules.search_path for entry in folder.iterdir()]
    own = {entry.stem for entry in entries if entry.suffix == ".py" or _is_package(entry)} - RESERVED
    clashing = list(sys.modules) if own & sys.modules.keys() else []
    hidden = {name: sys.modules.pop(name) for name in clashing if name.partition(".")[0] in own}
    path, finders = list(sys.path), dict(sys.path_importer_cache)
    sys.path_importer_cache.clear()  # these remember what each folder held
    sys.meta_path.insert(0, modules)
    try:
        yield modules
    finally:
        sys.meta_path.remove(modules)
        modules.forget()
        sys.modules.update(hidden)
        sys.path[:] = path
        sys.path_importer_cache.clear()
        sys.path_importer_cache.update(finders)


def _is_package(folder: Path) -> bool:
    """Whether importing its name gives this folder. Without __init__.py, it gives way to a library."""
    loaded = getattr(sys.modules.get(folder.name), "__file__", None)
    return folder.name in sys.modules and folder.is_dir() and (not loaded or (folder / "__init__.py").is_file())


class _Loader(SourceFileLoader):
    """Runs the given source, watched for NaNs. It neither reads nor writes bytecode, which could be stale."""

    def __init__(self, name: str, path: str, source: bytes) -> None:
        super().__init__(name, path)
        self.source = source

    def get_code(self, fullname: str) -> CodeType:
        return _compiled(self.source, self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(WATCHERS)
        exec(self.get_code(self.name), vars(module))


def _import_statements(file: Path) -> Iterator[tuple[int, PurePosixPath]]:
    """The leading dots and the path of each module that the file may import."""
    try:
        tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError):
        return  # that is an error only if the file is run
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = (getattr(node, "module", None) or "").split(".")
            for alias in node.names:
                yield getattr(node, "level", 0), PurePosixPath(*package, *alias.name.split("."))
