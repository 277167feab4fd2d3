"""LaTeX formulas as MathML, which a browser shows without a script."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup
from math_core import LatexError, LatexToMathML

from mabreport.core.errors import TextError
from mabreport.report.markdown.dialect import MACROS, rewritten
from mabreport.report.markdown.markers import ANCHOR, SHOW_IN_HTML


class Latex(NamedTuple):
    source: str
    display: bool


class FormulaError(TextError):
    def __init__(self, formulas: Sequence[Latex], index: int, cause: str) -> None:
        source = " ".join(formulas[index].source.split()).translate(SHOW_IN_HTML)
        super().__init__(f"the formula {source[:100]}{'…' * (len(source) > 100)} cannot be shown. {cause}")
        self.index = index


def mathml(formula: str, block: bool = False) -> Markup:
    """One formula by itself, within a line or as a `block` of its own."""
    return Markup(convert([Latex(formula, block)])[0])


def convert(formulas: Sequence[Latex]) -> list[str]:
    """The MathML of a text's formulas, which share their macros, their equation numbers and their labels."""
    converted = _converted(formulas)
    labels: set[str] = set()
    for index, html in enumerate(converted):
        if unknown := re.search(rf'href="#{ANCHOR}([^"]*)">\(\?\?\)', html):
            raise FormulaError(formulas, index, f"No numbered equation has \\label{{{unknown[1]}}}.")
        for label in re.findall(rf' id="{ANCHOR}([^"]*)"', html):
            if label in labels:
                raise FormulaError(formulas, index, f"An earlier equation has \\label{{{label}}} too.")
            labels.add(label)
        if r"\ref{" in formulas[index].source:  # it was converted as \eqref, which adds brackets
            converted[index] = re.sub(r'(<a href="[^"]*">)\((.*?)\)</a>', r"\1\2</a>", html)
    return [html.translate(SHOW_IN_HTML) for html in converted]


def _converted(formulas: Sequence[Latex]) -> list[str]:
    sources, macros = [rewritten(formula.source) for formula in formulas], dict(MACROS)
    snippets = [(source, formula.display) for source, formula in zip(sources, formulas, strict=True)]
    while True:
        converter = LatexToMathML(
            macros=macros, global_group=True, allow_unreliable_rendering=True, fancy_error=False, id_prefix=ANCHOR
        )
        try:
            return converter.convert_all(snippets)
        except LatexError as error:
            place, _, cause = str(error).partition(" ")
            unknown = re.match(r'Unknown command "\\(\w+)"', cause)
            if not (unknown and unknown[1] not in macros and (symbol := _symbol(unknown[1]))):
                raise FormulaError(formulas, int(place.removeprefix("input").split(":")[0]), cause) from error
            macros[unknown[1]] = symbol


def _symbol(command: str) -> str | None:
    """latex2mathml has a table of some thousands of rarer symbols."""
    from latex2mathml.symbols_parser import convert_symbol

    code = convert_symbol("\\" + command)
    symbol = chr(int(code, 16)) if code else None
    if symbol is None or unicodedata.combining(symbol):
        return None
    return "\\" + symbol if symbol in "#%&$" else symbol
