"""Finds installed fonts that have every character of a figure. A PDF carries its fonts, where an SVG names them."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties, fontManager

from mabreport.core.errors import StudyError
from mabreport.core.notation import listed

BUNDLED = "DejaVu Sans"
"""It comes with matplotlib, so figures that need no other font have the same bytes everywhere."""
GENERIC = ("serif", "sans-serif", "monospace", "cursive", "fantasy")


def families_for(style: Mapping[str, Any], texts: Sequence[str]) -> list[str]:
    """The style's font, and then any others that are installed and have characters that are still lacking."""
    first, *preferred = [*_asked_for(style), BUNDLED]
    families, missing = [first], lacking([first], "".join(texts))
    candidates = chain(preferred, _families_with_any_of(missing))
    while missing and (family := next(candidates, None)):
        if (still_missing := lacking([family], "".join(missing))) != missing:
            families, missing = [*families, family], still_missing
    return families


def _asked_for(style: Mapping[str, Any]) -> list[str]:
    """The installed ones among the fonts that a style names. matplotlib would take another one without a word."""
    asked = []
    for family in style.get("font.family", ["sans-serif"] if "font.sans-serif" in style else []):
        names = style.get(f"font.{family}", [family]) if family in GENERIC else [family]
        asked += [name.strip("'\"") for name in names]
    if not all(map(_file_of, asked)):
        _register_new_fonts()
    installed = list(filter(_file_of, asked))
    if asked and not installed:
        raise StudyError(
            f"figure_style asks for the font {listed(asked, last='or')}, which is not installed. "
            "Install it, or use one that comes with matplotlib: DejaVu Sans, DejaVu Serif or STIXGeneral."
        )
    return installed


def require_glyphs(families: Sequence[str], texts: Sequence[str]) -> None:
    """Refuses a text that would come out with empty boxes."""
    for text in texts:
        if missing := lacking(families, text):
            characters = listed([f"{char} (U+{ord(char):04X})" for char in sorted(missing, key=text.index)], most=4)
            raise StudyError(
                f"The label {text!r} cannot be drawn in a PDF figure, because no installed font has {characters}. "
                "Install a font that does, such as one of the Noto family; or change the label; or set `pdf: false`."
            )


def lacking(families: Sequence[str], text: str) -> set[str]:
    """The visible characters that none of the families has."""
    visible = {char for char in set(text) if unicodedata.category(char) not in ("Cc", "Cf")}
    return visible.difference(*(_found_in(file, visible) for family in families if (file := _file_of(family))))


def are_truetype(families: Sequence[str]) -> bool:
    """Whether all can be embedded as TrueType. Some viewers show nothing of another font that is embedded so."""
    return all(Path(_file_of(family) or "").suffix.lower() == ".ttf" for family in families)


def _file_of(family: str) -> str | None:
    try:
        return str(fontManager.findfont(FontProperties(family=[family]), fallback_to_default=False))
    except ValueError:
        return None


def _found_in(file: str, characters: set[str]) -> set[str]:
    font = font_manager.get_font(file)
    return {char for char in characters if font.get_char_index(ord(char))}


def _families_with_any_of(characters: set[str]) -> Iterator[str]:
    """A "last resort" font has every character, but only as a box."""
    _register_new_fonts()
    for font in sorted(fontManager.ttflist, key=lambda font: _preference(font.name)):
        usable = "lastresort" not in font.name.lower().replace(" ", "") and Path(font.fname).is_file()
        if usable and _found_in(font.fname, characters):
            yield font.name


def _preference(family: str) -> tuple[bool, bool, bool, str]:
    """Proportional sans-serif families sort first, and among Noto's regional ones the Japanese."""
    return "Sans" not in family, "Mono" in family, not family.endswith("JP"), family


def _register_new_fonts() -> None:
    """matplotlib lists the installed fonts once, and keeps that list on disk. This adds any that came later."""
    for file in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):  # damaged, or made of bitmaps as emoji are
            fontManager.addfont(file)
