"""Finds a place for the text of each mark. Positions are fractions of the axes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mabreport.exhibits import lettering
from mabreport.exhibits.axes import Axis, Values, drawable
from mabreport.exhibits.figure import Mark
from mabreport.exhibits.traces import Trace

_LINES_AWAY = (1, -1, 2, -2, 3, -3)
"""How far above or below its mark a text may stand, in order of preference."""


@dataclass(frozen=True)
class Note:
    """A mark with its text, which is empty if there is no room for it."""

    mark: Mark
    text: str = ""
    x: float = 0
    """The left end of the text."""
    y: float = 0
    """The middle of the text's height."""


def place_notes(
    marks: Sequence[Mark], x_axis: Axis, y_axis: Axis, traces: Sequence[Trace], plot_size: tuple[float, float]
) -> list[Note]:
    """Each text goes near its mark, clear of other texts and, if it can, of the lines.

    Vertical lines with the same text are named once. `plot_size` is in units of the font's size.
    """
    em, line, notes = 1 / plot_size[0], lettering.LINE_HEIGHT / plot_size[1], list[Note]()
    ink_x, ink_y = _inked(traces, x_axis, y_axis) if marks else (np.empty(0), np.empty(0))

    def width(note: Note) -> float:
        return em * lettering.width(note.text)

    def is_free(note: Note) -> bool:
        inside = 0 <= note.x <= 1 - width(note) and line / 3 < note.y < 1 - line / 3
        level = (other for other in notes if other.text and abs(other.y - note.y) < 0.9 * line)
        return inside and not any(-width(note) < note.x - other.x < width(other) for other in level)

    def covers_a_line(note: Note) -> bool:
        return bool(np.any((ink_x > note.x) & (ink_x < note.x + width(note)) & (np.abs(ink_y - note.y) < line / 2)))

    for mark in marks:
        x = float(x_axis.fraction(drawable(mark.x, x_axis.log)))
        y = 1 + line / 2 if mark.y is None else float(y_axis.fraction(drawable(mark.y, y_axis.log)))
        if np.isnan(x + y):
            continue
        text, gap = lettering.wrapped(mark.text, 0.95 / em, 1), em * (0.3 if mark.y is None else 0.9)
        length = em * lettering.width(text)
        starts = x + gap, x - gap - length, min(max(x - length / 2, 0), 1 - length)
        places = list(filter(is_free, (Note(mark, text, s, y + n * line) for n in _LINES_AWAY for s in starts)))
        if mark.y is None and any(note.text == text for note in notes):
            places = []
        notes.append(min(places, key=covers_a_line, default=Note(mark)))
    return notes


def _inked(traces: Sequence[Trace], x_axis: Axis, y_axis: Axis) -> tuple[Values, Values]:
    """Points along all lines and error bars, closely spaced."""
    xs, ys = [np.empty(0)], [np.empty(0)]
    for points in (points for trace in traces for points in (trace.line, trace.whiskers) if len(points.x)):
        corners = np.arange(len(points.x))
        between = np.linspace(0, corners[-1], 400)
        xs.append(np.interp(between, corners, x_axis.fraction(points.x)))
        ys.append(np.interp(between, corners, y_axis.fraction(points.y)))
    return np.concatenate(xs), np.concatenate(ys)
