"""Reads the local images that a text shows, and names them so that the study can be moved and frozen."""

import hashlib
import html
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from mabreport.study.text.pieces import Kind, pieces

IMAGE_BYTES = 20_000_000
"""Of all a text's images together."""
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".avif", ".bmp")

_ALT = r"!\[((?:\\.|[^\[\]]|\[[^\[\]]*\])*+)\]"
_IMAGE = re.compile(rf"{_ALT}(?:\(\s*(<[^<>\n]*>|(?:\\.|[^\s()]|\([^\s()]*\))+)|\[([^\[\]]*)\])?")
_DEFINITION = re.compile(r"^[ \t>]*\[([^\[\]]+)\]:\s*(<[^<>\n]*>|\S+)", re.MULTILINE)
_PORTABLE_NAME = re.compile(r"(?:\w[\w .,+=@()-]*(?<![ .])(?:/|$))+")
_NOT_PROSE = "\0"


@dataclass(frozen=True)
class Images:
    """Both mappings are keyed by `image_name`."""

    contents: dict[str, bytes] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    """Why an image could not be read."""


def is_local(address: str) -> bool:
    """Whether an address is a path. A Windows drive letter is no scheme."""
    return not re.match(r"[a-zA-Z][\w+.-]+:|//", address)


def image_name(address: str, text_name: str) -> str:
    """An image's path within the study. As on GitHub, its address is relative to the text."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(text_name), _path(address)))


def read_images(markdown: str, text_name: str, text_folder: Path, study_folder: Path) -> tuple[str, Images]:
    """The text and its images. One from outside the study gets a name beside the text, and the text is changed to it.

    So a snapshot holds every image, and says nothing of the folders around the study.
    """
    images = Images()
    for start, end in sorted(set(_addresses(markdown)), reverse=True):
        address = html.unescape(re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", markdown[start:end].strip("<>")))
        if not is_local(address):
            continue
        name, path = image_name(address, text_name), text_folder / _path(address)
        if address.startswith("/") and (from_root := study_folder / _path(address).lstrip("/")).is_file():
            path = from_root  # on GitHub, / is the repository
        try:
            content = images.contents.get(name) or _read(path, IMAGE_BYTES - sum(map(len, images.contents.values())))
        except (OSError, ValueError) as error:
            images.faults[name] = f"cannot be read: {getattr(error, 'strerror', error)}"
            continue
        clashes = any(other != name and other.casefold() == name.casefold() for other in images.contents)
        if clashes or not _PORTABLE_NAME.fullmatch(name):
            address = _new_address(name, content)
            name, markdown = image_name(address, text_name), markdown[:start] + address + markdown[end:]
        images.contents[name] = content
    return markdown, Images(dict(sorted(images.contents.items())), images.faults)


def _addresses(markdown: str) -> Iterator[tuple[int, int]]:
    """Where the address of each image stands: after the image, or in the definition that it refers to."""
    if "![" not in markdown:
        return
    prose = "".join(
        markdown[piece.start : piece.end] if piece.kind is Kind.PROSE else _NOT_PROSE * (piece.end - piece.start)
        for piece in pieces(markdown)
    )
    defined = {_label(found[1]): found.span(2) for found in reversed(list(_DEFINITION.finditer(prose)))}
    for image in _IMAGE.finditer(prose):
        span = image.span(2) if image[2] else defined.get(_label(image[3] or image[1]))
        if span and _NOT_PROSE not in prose[slice(*span)]:
            yield span


def _label(typed: str) -> str:
    return " ".join(typed.casefold().split())


def _path(address: str) -> str:
    """Without what GitHub allows after it, such as `?raw=true`."""
    return unquote(re.split(r"[?#]", address)[0]).replace("\\", "/")


def _read(path: Path, room: int) -> bytes:
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"a browser shows only {', '.join(SUFFIXES)}")
    if path.stat().st_size > room:
        raise ValueError(f"it takes the text's images past the limit of {IMAGE_BYTES:,} bytes")
    if not path.is_file():
        raise ValueError("it is not a file")
    return path.read_bytes()


def _new_address(name: str, content: bytes) -> str:
    path = PurePosixPath(name)
    stem = re.sub(r"\W+", "-", path.stem).strip("-") or "image"
    return f"{stem}-{hashlib.sha256(content).hexdigest()[:8]}{path.suffix}"
