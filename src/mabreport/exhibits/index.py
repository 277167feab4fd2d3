"""What drawing tells the page about the files that it made."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass

INDEX = "index.json"
"""Among the drawn files, the one that describes the others."""
INLINE = ".inline"
"""The ending of SVG that only the page uses: a shared legend, and the panels without their own."""


@dataclass(frozen=True)
class DrawnPanel:
    stem: str
    """The name of its files, without the ending."""
    inline: str
    """The name of the file that the page holds as its picture."""
    alt: str
    small: bool
    svg_bytes: int
    csv_bytes: int


@dataclass(frozen=True)
class DrawnFigure:
    name: str
    title: str
    reading: str
    panels: list[DrawnPanel]
    legend: str | None = None
    """The name of the file with the legend that the panels share, if they do."""


def is_published(file: str) -> bool:
    """Whether a drawn file goes into the results folder."""
    return file != INDEX and not file.endswith(INLINE)


def write_index(figures: Iterable[DrawnFigure]) -> bytes:
    """The content of `INDEX`."""
    return json.dumps([asdict(figure) for figure in figures]).encode()


def read_index(files: Mapping[str, bytes]) -> dict[str, DrawnFigure]:
    """The figures among these files, by name. Files without an `INDEX` have none."""
    return {
        figure["name"]: DrawnFigure(**figure | {"panels": [DrawnPanel(**panel) for panel in figure["panels"]]})
        for figure in json.loads(files.get(INDEX, b"[]"))
    }
