"""Follows what a user's code reads. Files in the study's folder are inputs, and all else of theirs is refused."""

import dis
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mabreport.core.experiment import UserCode
from mabreport.simulation.user.blame import Blame, Refusal
from mabreport.simulation.user.packages import LIBRARY_FOLDERS, in_library

_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/usr/")
"""Libraries look here for the number of cores, time zones and the like."""
_MACHINERY = {"importlib", "_frozen_importlib", "_frozen_importlib_external", "linecache", "numba"}
"""What these read is no doing of the user's: they load libraries, quote source lines and keep compiled code."""
_ENVIRONMENT_HELPERS = {"os", "collections", "posixpath", "pathlib", "getpass", "mabreport"}


@dataclass
class Inputs:
    """What the code has read, by names within the study. Each name has the index of its folder."""

    folders: list[Path]
    """The study's comes last. Before it comes the policy's own, if that lies elsewhere."""
    blame: Blame
    complete: UserCode | None = None
    """Given if the folder holds only a copy of the known inputs, so that no other may be asked for."""
    files: dict[str, int] = field(default_factory=dict)
    """Those that it looked for in vain are here too."""
    listed: dict[str, int] = field(default_factory=dict)
    """The folders whose entries it has listed."""
    written: set[Path] = field(default_factory=set)
    refusal: Refusal | None = None
    """Kept, in case the user's code catches everything."""

    def locate(self, path: str | os.PathLike[str]) -> tuple[str, int] | None:
        """A file's name within the study, and its folder. None if it lies outside, or in a library within."""
        real = Path(os.path.realpath(path))
        libraries = [library for library in LIBRARY_FOLDERS if real.is_relative_to(library)]
        places = list(enumerate(self.folders))
        for index, folder in places if Path(path).is_absolute() else reversed(places):
            if real.is_relative_to(folder) and not any(library.is_relative_to(folder) for library in libraries):
                return real.relative_to(folder).as_posix(), index
        return None

    def read(self, path: str) -> None:
        """Take this file for an input, or refuse it."""
        if Path(os.path.realpath(path)) in self.written:
            self.refuse(f"it reads {Path(path).name}, which it also writes", "No episode may see what another left.")
        if (place := self.locate(path)) is None:
            advice = "Copy it into the study's folder and give a relative path, so that snapshots hold it."
            return self.refuse(f"it reads {path}, which is not reached through the study's folder", advice)
        name, folder = place
        if self.complete and name not in self.complete.files and name not in self.complete.absent:
            advice = "Read it at the top of the file, or in __init__, so that it is known before the run starts."
            self.refuse(f"it reads {name}, which it did not read when it was tried", advice)
        self.files.setdefault(name, folder)

    def refuse(self, problem: str, advice: str) -> None:
        self.refusal = Refusal(problem, advice, self.blame.current_line())
        raise self.refusal

    def _on_open(self, path: str, flags: int) -> None:
        packages = self._packages_between()
        if packages is None or packages & _MACHINERY or path == os.devnull or Path(path).is_dir():
            return
        access, real = flags & os.O_ACCMODE, os.path.realpath(path)
        if access == os.O_WRONLY or flags & (os.O_TRUNC | os.O_EXCL):
            if (place := self.locate(path)) and place[0] in self.files:
                self.refuse(f"it writes {place[0]}, which it also reads", "No episode may see what another left.")
            self.written.add(Path(real))
        elif access == os.O_RDWR:
            self.refuse(f"it opens {Path(path).name} to read and write", "No episode may see what another left.")
        elif self.locate(path) or not in_library(real):
            by_library = bool(packages - {"mabreport", *sys.stdlib_module_names})
            if self.locate(path) or not (by_library and real.startswith(_SYSTEM_FOLDERS)):
                self.read(path)

    def _on_listing(self, path: str) -> None:
        packages = self._packages_between()
        if packages is not None and not packages & _MACHINERY and (place := self.locate(path)):
            self.listed.setdefault(*place)

    def _on_variable(self, what: str) -> None:
        packages = self._packages_between()
        if packages is not None and packages <= _ENVIRONMENT_HELPERS:
            self.refuse(f"it reads {what}", "Make that a parameter of the policy, so that the study records it.")

    def _packages_between(self) -> set[str] | None:
        """The packages through which the user's code got here. None if it is not their code that did."""
        frames = self.blame.callers()
        return {str(frame.f_globals.get("__name__")).partition(".")[0] for frame in frames[:-1]} if frames else None


_following: list[Inputs] = []


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if _following and event in ("open", "os.listdir", "os.scandir") and not isinstance(arguments[0], int):
        path = os.fsdecode(arguments[0] or ".")
        if event == "open":
            _following[-1]._on_open(path, arguments[2])
        else:
            _following[-1]._on_listing(path)


sys.addaudithook(_audit)  # Python has no way to remove one, so it idles between policies


class _FollowedEnvironment(os._Environ):  # type: ignore[type-arg]
    def __getitem__(self, key: str) -> str:
        _following[-1]._on_variable(f"the environment variable {os.fsdecode(key)}")
        return super().__getitem__(key)  # type: ignore[no-any-return]

    def setdefault(self, key: str, value: Any = None) -> Any:
        """As a statement by itself, it tells the code nothing."""
        caller = sys._getframe(1)
        following = next(each for each in dis.get_instructions(caller.f_code) if each.offset > caller.f_lasti)
        if following.opname != "POP_TOP":
            return super().setdefault(key, value)
        if key not in super().__iter__():
            self[key] = value
        return value

    def __iter__(self) -> Iterator[str]:
        _following[-1]._on_variable("the environment variables")
        return super().__iter__()


@contextmanager
def following(inputs: Inputs) -> Iterator[None]:
    """Report to `inputs` meanwhile. Variables that the code sets are put back afterwards."""
    variables, kind = dict(os.environ), type(os.environ)
    _following.append(inputs)
    os.environ.__class__ = os.environb.__class__ = _FollowedEnvironment
    try:
        yield
    finally:
        os.environ.__class__ = os.environb.__class__ = kind  # type: ignore[assignment]
        _following.pop()
        for name in os.environ.keys() - variables.keys():
            del os.environ[name]
        os.environ.update(variables.items() - os.environ.items())
    if inputs.refusal:
        raise inputs.refusal
