"""matplotlib's settings for PDF figures: ours, and on top of them the author's `figure_style`."""

import difflib
import re
from typing import Any

import matplotlib as mpl

from mabreport.core.errors import StudyError
from mabreport.exhibits import fonts
from mabreport.exhibits.figure import INK

OURS: dict[str, Any] = {
    "font.size": 10,
    "text.color": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titley": 1.0,
    "axes.titlesize": "medium",
    "axes.titlelocation": "left",
    "grid.color": "#e6e6e6",
    "xtick.bottom": False,
    "ytick.left": False,
    "legend.frameon": False,
    "legend.fontsize": "small",
    "legend.columnspacing": 1.2,
    "legend.handlelength": 3,
    "legend.labelspacing": 0.3,
    "legend.borderaxespad": 0.1,
    "path.simplify_threshold": 0.2,
}
FIXED = {"text.parse_math": False, "lines.scale_dashes": False}
"""No style changes these: labels stay text, and dashes keep their lengths."""
_BEFORE_A_COMMENT = re.compile(r'(?:"[^"]*"|[^#])*')


def check_style(content: str) -> None:
    """Refuses a style with a wrong line or a font that is not installed, before any figure is drawn."""
    fonts.families_for(read_style(content), [])


def read_style(content: str) -> dict[str, Any]:
    """The settings in a matplotlib style file. matplotlib's own reader would skip a wrong line with a warning."""
    settings: Any = mpl.RcParams()
    for number, line in enumerate(content.removeprefix("\ufeff").splitlines(), 1):
        if setting := _BEFORE_A_COMMENT.findall(line)[0].strip():
            try:
                _apply(setting, settings)
            except ValueError as error:
                raise StudyError(f"figure_style, line {number}: {error}") from None
    return dict(settings)


def _apply(setting: str, settings: Any) -> None:
    key, colon, value = (part.strip() for part in setting.partition(":"))
    if not colon:
        raise ValueError(f"expected a setting such as `font.size: 8`, but found `{setting}`.")
    if key not in mpl.rcParams:
        near = difflib.get_close_matches(key, list(mpl.rcParams), 1)
        raise ValueError(f"matplotlib has no setting `{key}`." + (f" Did you mean `{near[0]}`?" if near else ""))
    if not value and "color" in key:
        raise ValueError(
            f"`{key}` has no value. A # starts a comment, so write a colour as 0072b2 or in double quotes."
        )
    try:
        settings[key] = value[1:-1] if value.startswith('"') and value.endswith('"') else value
    except ValueError as error:
        raise ValueError(f"`{key}` cannot be `{value}`: {str(error).removeprefix(f'Key {key}: ')}") from None
    if key == "text.usetex" and settings[key]:
        raise ValueError("labels are not passed through LaTeX. To match your paper, name its font in `font.family`.")
    if key == "font.size" and not 2 <= settings[key] <= 72:
        raise ValueError("`font.size` is in points, from 2 to 72.")
    if key == "figure.figsize" and not all(1 <= inches <= 100 for inches in settings[key]):
        raise ValueError("`figure.figsize` is the width and height in inches, each from 1 to 100.")
