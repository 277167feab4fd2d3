"""The author's text: fills in its numbers, judges its claims, and turns it into HTML."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from markupsafe import Markup

from mabreport.core.errors import TextError
from mabreport.report.markdown.document import Document
from mabreport.report.markdown.reading import Held, Reader, words
from mabreport.report.quotes import Shelf, Source, vocabulary
from mabreport.report.sandbox import Located
from mabreport.report.text.template import filled_in
from mabreport.results.model import Claim
from mabreport.study.text import AuthorText

if TYPE_CHECKING:
    from mabreport.report.markdown.citations import Citations


class Text:
    """The study's text with its results. Without a shelf, it leaves figures and tables out."""

    def __init__(self, source: Source, shelf: Shelf | None = None) -> None:
        self._text = source.study.text or AuthorText("", "")
        self.claims: list[Claim] = []
        citations = _citations(self._text)
        self._reader = Reader(self._fault, citations.library.has if citations else None)
        names = vocabulary(source, shelf, self._hold) | {"claim": self._claim}
        tokens = self._reader.read(*filled_in(self._text, names, self._fault))
        self._document = Document(tokens, self._text, citations, self._fault)
        self.title = self._document.title

    def html(self) -> Markup:
        """The text, without its title. The page that holds it must then pass through `placed_in`."""
        return self._document.html()

    def placed_in(self, page: str) -> str:
        """The finished page, with the text's ids clear of the page's own. A link that leads nowhere is an error."""
        return self._document.anchors.placed_in(page)

    def _fault(self, line: int, problem: str) -> TextError:
        return Located(f"{self._text.name}, line {line}: {problem}")

    def _hold(self, html: Callable[[], str]) -> str:
        return f"\n\n{self._reader.hold(Held('', block=html))}\n\n"

    def _claim(self, sentence: str, condition: bool) -> str:
        if not isinstance(sentence, str) or not isinstance(condition, bool):
            str(condition), str(sentence)  # if one is undefined, that is the better message
            raise TextError("claim takes a sentence and a condition that is true or false, such as a.beats(b).")
        if re.search(r"\{\{.*\}\}", re.sub(r"\$.*?\$|`.*?`|\\\(.*?\\\)", "", sentence)) or "{{ " in sentence:
            raise TextError('braces are not filled in inside a sentence. Join with ~, as in "It earns " ~ a.regret().')
        plain = words(Reader(lambda _, problem: TextError(problem)).inline(self._reader.as_typed(sentence), 0))
        self.claims.append(Claim(plain, condition))
        kind, mark = ("pass", "✓ supported") if condition else ("fail", "✗ not supported")
        return self._reader.hold(
            Held(sentence, around=(f'<span class="claim {kind}">', f" <small>{mark}</small></span>"))
        )


def _citations(text: AuthorText) -> "Citations | None":
    """Only a text with a bibliography loads the libraries for one."""
    if text.bibliography is None:
        return None
    from mabreport.report.markdown.citations import Citations

    return Citations(text.bibliography)
