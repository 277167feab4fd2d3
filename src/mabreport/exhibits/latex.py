"""Text as LaTeX that prints it, whatever characters it has."""

from functools import cache, lru_cache
from typing import Any

_OWN_SPELLINGS = {
    "{": r"\textbraceleft",  # BibTeX counts braces even after a backslash
    "}": r"\textbraceright",
    "−": r"\ensuremath{-}",
    "✓": "",  # these two need a package, and always stand beside a word that says the same
    "✗": "",
}


@cache
def _encoder() -> Any:
    from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

    own = UnicodeToLatexConversionRule(RULE_DICT, {ord(char): latex for char, latex in _OWN_SPELLINGS.items()})
    return UnicodeToLatexEncoder(
        conversion_rules=[own, "defaults"], replacement_latex_protection="braces-all", unknown_char_warning=False
    )


@lru_cache(maxsize=4096)
def latex_text(text: str) -> str:
    """LaTeX that prints this text, and runs nothing in it."""
    return str(_encoder().unicode_to_latex(text))
