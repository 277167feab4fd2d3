"""Intermediate files. Each is named by its key and ends in a checksum, so it is either right or seen to be damaged."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from mabreport.core.disk import replacing
from mabreport.core.errors import ResultsError

STORE = Path(".mabreport")
_SEAL_LENGTH = 64


def path_of(rule: str, key: str) -> Path:
    return STORE / rule / f"{key}.npz"


def _seal(path: Path, file: BinaryIO, length: int) -> bytes:
    """The name goes in too, so that one intact file cannot pass for another."""
    digest = hashlib.sha256(path.name.encode())
    file.seek(0)
    while length > 0 and (chunk := file.read(min(length, 2**20))):
        digest.update(chunk)
        length -= len(chunk)
    return digest.hexdigest().encode()


def intact(path: Path) -> bool:
    with path.open("rb") as file:
        return _seal(path, file, path.stat().st_size - _SEAL_LENGTH) == file.read()


def save(path: Path, members: Mapping[str, Any]) -> None:
    """Members are arrays, bytes, or dicts that JSON can hold."""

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
    """A saved file, read a member at a time so that hundreds can be at hand."""

    def __init__(self, path: Path) -> None:
        if not intact(path):
            raise ResultsError(f"{path} is damaged. Run the same command again, and it will be rebuilt.")
        self._path = path.absolute()
        self._names = dict.fromkeys(_opened(self._path).files)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return np.asarray(_opened(self._path)[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def json(self, name: str) -> Any:
        return json.loads(self[name].tobytes())


class Files(Mapping[str, bytes]):
    """A saved file whose members are bytes."""

    def __init__(self, path: Path) -> None:
        self._arrays = Arrays(path)

    def __getitem__(self, name: str) -> bytes:
        return self._arrays[name].tobytes()

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)
