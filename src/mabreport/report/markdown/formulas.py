"""LaTeX formulas as MathML, which a browser shows without a script."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup
from math_core import LatexError, LatexToMathML

from mabreport.core.errors import TextError
from mabreport.report.markdown.dialect import MACROS, rewritten
from mabreport.report.markdown.markers import ANCHOR, SHOW, SHOW_IN_HTML, SPELT_OUT, spelt_out

_TAG = re.compile(r"(\\tag\*?)\{((?:[^{}]|\{[^{}]*\})*)\}")


class Latex(NamedTuple):
    source: str
    display: bool


class FormulaError(TextError):
    def __init__(self, formulas: Sequence[Latex], index: int, cause: str) -> None:
        source = " ".join(formulas[index].source.split()).translate(SHOW)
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
    return [SPELT_OUT.sub(lambda code: f"&#{code[1]};", html).translate(SHOW_IN_HTML) for html in converted]


def _converted(formulas: Sequence[Latex]) -> list[str]:
    """What math-core does not know is looked up elsewhere, and then it tries again."""
    sources, macros = list(rewritten(formula.source for formula in formulas)), dict(MACROS)
    sources = [_TAG.sub(_plain_tag, source) for source in sources]
    while True:
        converter = LatexToMathML(
            macros=macros, global_group=True, allow_unreliable_rendering=True, fancy_error=False, id_prefix=ANCHOR
        )
        try:
            return converter.convert_all([(source, f.display) for source, f in zip(sources, formulas, strict=True)])
        except LatexError as error:
            place, _, cause = str(error).partition(" ")
            index, name = int(place.removeprefix("input").split(":")[0]), cause.partition('"')[2].strip('\\".')
            if cause.startswith("Unknown command") and name not in macros and (symbol := _symbol(name)):
                macros[name] = symbol
            elif cause.startswith("Unknown color") and (recoloured := _with_colour(name, sources)) != sources:
                sources = recoloured
            else:
                raise FormulaError(formulas, index, cause) from error


def _plain_tag(tag: re.Match[str]) -> str:
    r"""math-core takes only letters and digits in a `\tag`. So `\tag{$\star$}` is typeset first, and then spelt out."""
    try:
        latex = tag[2].replace("$", "") if "\\" in tag[2] else rf"\text{{{tag[2].replace('$', '')}}}"
        shown = mathml(latex).striptags()
    except FormulaError:
        return tag[0]  # which fails again, now within its own formula
    return tag[1] + "{" + re.sub(r"[^a-zA-Z0-9]", lambda char: spelt_out(ord(char[0])), shown) + "}"


def _with_colour(name: str, sources: list[str]) -> list[str]:
    """MathJax knows the colours of CSS, and so does Pillow."""
    from PIL.ImageColor import getrgb

    try:
        code = bytes(getrgb(name)[:3]).hex()
    except ValueError:
        return sources
    return [source.replace(f"color{{{name}}}", f"color[HTML]{{{code}}}") for source in sources]


def _symbol(command: str) -> str | None:
    """latex2mathml has a table of some thousands of rarer symbols."""
    from latex2mathml.symbols_parser import convert_symbol

    code = convert_symbol("\\" + command)
    symbol = chr(int(code, 16)) if code else None
    if symbol is None or unicodedata.combining(symbol):
        return None
    return "\\" + symbol if symbol in "#%&$" else symbol
