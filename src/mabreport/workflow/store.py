"""Intermediate files. Each is named by its key and ends in a checksum, so it is either right or seen to be damaged."""

import hashlib
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from mabreport.core.disk import replacing

STORE = Path(".mabreport")
_SEAL_LENGTH = 64


def lock(store: Path = STORE) -> AbstractContextManager[None]:
    """Held by any command that changes the store or the results, for as long as it runs."""
    from mabreport.core.locks import locked

    waiting = "Another run is at work in this folder. Waiting for it to end."
    return locked(store / "run.lock", partial(print, waiting, file=sys.stderr, flush=True))


def _seal(path: Path, file: BinaryIO, length: int) -> bytes:
    """The name goes in too, so that one intact file cannot pass for another."""
    digest = hashlib.sha256(path.name.encode())
    file.seek(0)
    while length > 0 and (chunk := file.read(min(length, 2**20))):
        digest.update(chunk)
        length -= len(chunk)
    return digest.hexdigest().encode()


def intact(path: Path) -> bool:
    """Whether the file exists, and is as `save` left it."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _seal(path, file, path.stat().st_size - _SEAL_LENGTH) == file.read()


def save(path: Path, members: Mapping[str, Any]) -> None:
    """Write a sealed file, whose members are arrays, bytes, or dicts that JSON can hold."""

    def as_array(value: Any) -> Any:
        value = json.dumps(value).encode() if isinstance(value, dict) else value
        return np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value

    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **{name: as_array(value) for name, value in members.items()})
        file.write(_seal(path, file, file.tell()))


@lru_cache(maxsize=64)
def _opened(path: Path) -> Any:
    """Opening costs more than reading a member does, but only so many files may be open."""
    return np.load(path)


class Arrays(Mapping[str, NDArray[Any]]):
    """A saved file, read a member at a time so that hundreds can be at hand. A build checks seals before any job."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._names = dict.fromkeys(_opened(self._path).files)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return np.asarray(_opened(self._path)[name])

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class Files(Mapping[str, bytes]):
    """A saved file whose members are bytes."""

    def __init__(self, path: Path) -> None:
        self._arrays = Arrays(path)

    def __getitem__(self, name: str) -> bytes:
        return self._arrays[name].tobytes()

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)
