"""Finds installed fonts that have every character of a figure. A PDF carries its fonts, where an SVG names them."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties, fontManager

from mabreport.core.errors import StudyError
from mabreport.core.notation import listed

BUNDLED = "DejaVu Sans"
"""It comes with matplotlib, so figures that need no other font have the same bytes everywhere."""
GENERIC = ("serif", "sans-serif", "monospace", "cursive", "fantasy")


def chosen_families(style: Mapping[str, Any]) -> list[str]:
    """The installed ones among the fonts that a style asks for, and then the bundled one."""
    if not (families := style.get("font.family", ["sans-serif"] if "font.sans-serif" in style else [])):
        return [BUNDLED]
    asked = [
        name
        for family in families
        for name in (style.get(f"font.{family}", [family]) if family in GENERIC else [family])
    ]
    if not _file_of(asked[0]):
        _register_new_fonts()
    if not (installed := [name for name in asked if _file_of(name)]):
        raise StudyError(
            f"figure_style asks for the font {listed(asked, last='or')}, which is not installed. "
            "Install it, or use one that comes with matplotlib: DejaVu Sans, DejaVu Serif, STIXGeneral or cmr10."
        )
    return [installed[0], BUNDLED]


def with_fallbacks(families: Sequence[str], texts: Sequence[str]) -> list[str]:
    """These font families, and any installed ones that the texts need besides."""
    families = list(families)
    missing = lacking(families, "".join(texts))
    if missing:
        _register_new_fonts()
        for family in _candidates():
            if found := missing - lacking([family], "".join(missing)):
                families.append(family)
                if not (missing := missing - found):
                    break
    return families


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
    return visible.difference(*(_characters(file) for family in families if (file := _file_of(family))))


def are_truetype(families: Sequence[str]) -> bool:
    """Whether all can be embedded as TrueType. Some viewers show nothing of another font that is embedded so."""
    return all(Path(_file_of(family) or "").suffix.lower() == ".ttf" for family in families)


def _file_of(family: str) -> str | None:
    try:
        return str(fontManager.findfont(FontProperties(family=[family]), fallback_to_default=False))
    except ValueError:
        return None


@cache
def _characters(file: str) -> frozenset[str]:
    return frozenset(map(chr, font_manager.get_font(file).get_charmap()))


def _candidates() -> Iterator[str]:
    """Sans-serif families come first. A "last resort" font has every character, but only as a box."""
    names = {font.name for font in fontManager.ttflist if "lastresort" not in font.name.lower().replace(" ", "")}
    yield from sorted(names, key=lambda name: ("Sans" not in name, "Mono" in name, name))


def _register_new_fonts() -> None:
    """matplotlib lists the installed fonts once, and keeps that list on disk. This adds any that came later."""
    for file in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):  # damaged, or made of bitmaps as emoji are
            fontManager.addfont(file)
