"""The author's text: fills in its numbers, judges its claims, and turns it into HTML."""

import re
from collections.abc import Callable
from typing import Any

from jinja2 import FunctionLoader, Undefined
from markupsafe import Markup

from mabreport.core.errors import TextError
from mabreport.core.experiment import Json
from mabreport.core.notation import exact, significant
from mabreport.report import markdown
from mabreport.report.prose import ProseSandbox
from mabreport.report.quotes import AgentView, Rounded, Shelf, Source, vocabulary
from mabreport.report.sandbox import LONGEST, Located, blaming


class Text:
    """Without a shelf, it leaves figures and tables out."""

    def __init__(self, source: Source, shelf: Shelf | None = None) -> None:
        self._study = source.study
        self._name, self._typed = (self._study.text.name, self._study.text.markdown) if self._study.text else ("", "")
        self._slots: dict[str, Callable[[], str]] = {}
        self.claims: list[Json] = []
        names = vocabulary(source, shelf, lambda html: self._hold(html, block=True))
        self.title, self._tokens = markdown.split_title(self._filled_in(names | {"claim": self._claim}))

    def html(self) -> Markup:
        try:
            return markdown.html(self._tokens, self._slots)
        except markdown.FormulaError as error:
            formula = str(error).strip()
            line = f", line {self._typed.count(chr(10), 0, at) + 1}" if (at := self._typed.find(formula)) >= 0 else ""
            raise Located(f"{self._name}{line}: the formula {formula} is not LaTeX that can be shown.") from error

    def _filled_in(self, names: dict[str, Any]) -> str:
        loader = FunctionLoader(lambda name: (self._typed, name, None) if name == self._name else None)
        pieces, length = [], 0
        with blaming([self._name]):
            for piece in ProseSandbox(loader=loader, finalize=_written).get_template(self._name).generate(names):
                pieces.append(piece)
                if (length := length + len(piece)) > LONGEST:
                    raise TextError(f"{self._name}: it expands past the limit of {LONGEST:,} characters.")
        return "".join(pieces)

    def _hold(self, html: Callable[[], str], block: bool) -> str:
        self._slots[marker := markdown.marker(len(self._slots), block)] = html
        return f"\n\n{marker}\n\n" if block else marker

    def _claim(self, sentence: str, condition: bool) -> str:
        if not isinstance(sentence, str) or not isinstance(condition, bool):
            str(condition), str(sentence)  # if one is undefined, that is the better message
            raise TextError("claim takes a sentence and a condition that is true or false, such as a.beats(b).")
        if re.search(r"\{\{.*\}\}", re.sub(r"\$.*?\$", "", sentence)):
            raise TextError('braces are not filled in inside a sentence. Join with ~, as in "It earns " ~ a.regret().')
        self.claims.append({"sentence": markdown.plain(sentence), "holds": condition})
        kind, mark = ("pass", "✓ supported") if condition else ("fail", "✗ not supported")
        shape = Markup('<span class="claim {}">{} <small>{}</small></span>')
        return self._hold(lambda: shape.format(kind, markdown.inline(sentence), mark), block=False)


def _written(value: Any) -> Any:
    """What `{{ value }}` puts into the text. A long fraction is rounded, and a setting stays as it was typed."""
    if isinstance(value, Rounded | Undefined | str | AgentView):
        return value
    if isinstance(value, int | float):
        return exact(value) if isinstance(value, int) or float(f"{value:.9g}") == value else significant(value)
    if isinstance(value, list | tuple):
        return ", ".join(str(_written(item)) for item in value)
    if callable(value):
        raise TextError("that is a function, and needs brackets after it, as in regret().")
    raise TextError(f"that is {'empty' if value is None else 'not a number or text'}, so it cannot be written.")
