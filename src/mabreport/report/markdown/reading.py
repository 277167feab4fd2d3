"""Reads a text that has been filled in into one flat list of tokens, each of which knows its line as typed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from mdit_py_plugins.footnote.index import footnote_tail

from mabreport.core.errors import TextError
from mabreport.report.markdown import markers
from mabreport.report.markdown.formulas import Latex
from mabreport.report.markdown.parser import parser
from mabreport.study.text.pieces import Kind, pieces, unquoted

Fault = Callable[[int, str], TextError]
"""Makes the error for a line as typed, and a problem there."""


@dataclass(frozen=True)
class Held:
    """What a marker holds the place of."""

    typed: str
    """What stands for it where only plain text can, as in a link's title."""
    formula: Latex | None = None
    block: Callable[[], str] | None = None
    """Gives the HTML of a figure or a table."""
    around: tuple[str, str] | None = None
    """The HTML before and after a claim, whose sentence is `typed`."""


class Reader:
    """Tokens have `meta["line"]`. A formula's token has `meta["latex"]`, and a figure's has `meta["block"]`."""

    def __init__(self, fault: Fault, cites: Callable[[str], bool] | None = None) -> None:
        self._fault, self._held = fault, list[Held]()
        self.env: dict[str, Any] = {"cites": cites} if cites else {}

    def hold(self, held: Held) -> str:
        """The marker to write into the Markdown."""
        self._held.append(held)
        return markers.held(len(self._held) - 1)

    def read(self, markdown: str, lines: Sequence[int]) -> list[Token]:
        """`lines` has the number as typed of each line."""
        markdown, lines = self._without_formulas(markdown, lines)
        tokens, rows, line = parser().parse(markdown, self.env), markdown.split("\n"), lines[0]
        self._refuse_lost_cells(tokens, rows, lines)
        for token in tokens:
            line = token.meta["line"] = lines[token.map[0]] if token.map else line
            if token.type == "inline":
                following = lines[token.map[0] : token.map[1]] if token.map else [line]
                token.children = list(self._expanded(token.children or [], following))
            elif token.type == "fence" and token.info.strip() == "math":
                token.type, token.meta["latex"] = "formula", Latex(token.content, True)
            else:
                token.content = self.as_typed(token.content)
        return self._with_footnotes_last(tokens)

    def inline(self, markdown: str, line: int) -> list[Token]:
        """The tokens of a few words, such as a claim's sentence."""
        markdown, _ = self._without_formulas(markdown, [line] * (markdown.count("\n") + 1))
        return list(self._expanded(parser().parseInline(markdown, self.env)[0].children or [], [line]))

    def as_typed(self, text: str) -> str:
        """With each marker replaced by what the author wrote."""
        return markers.HELD.sub(lambda found: self._held[int(found[1])].typed, text)

    def _without_formulas(self, markdown: str, lines: Sequence[int]) -> tuple[str, list[int]]:
        parts, kept, index = [], [lines[0]], 0
        for piece in pieces(markdown, template=False):
            part = markdown[piece.start : piece.end]
            breaks = part.count("\n")
            if piece.kind is Kind.UNCLOSED:
                raise self._fault(lines[index], f"{part} starts a formula that is never closed.")
            if piece.formula:
                latex = Latex(unquoted(markdown, piece, piece.formula.latex), piece.formula.display)
                part = self.hold(Held(part, latex))
            else:
                kept += lines[index + 1 : index + 1 + breaks]
            parts.append(part)
            index += breaks
        return "".join(parts), kept

    def _expanded(self, tokens: list[Token], lines: Sequence[int]) -> Iterator[Token]:
        """Markers become what they stand for. A claim's sentence is Markdown like any other."""
        row = 0
        for token in tokens:
            line = token.meta["line"] = lines[min(row, len(lines) - 1)]
            row += token.type.endswith("break")
            held = self._held[int(token.content[1:-1])] if token.type == "held" else None
            if held is None:
                token.content = self.as_typed(token.content)
                token.attrs = {name: self.as_typed(str(value)) for name, value in token.attrs.items()}
                if token.type == "footnote_ref" and "tokens" in (
                    note := self.env["footnotes"]["list"][token.meta["id"]]
                ):
                    note["tokens"] = list(self._expanded(note["tokens"], [line]))  # of a ^[note within the line]
                token.children = token.children and list(self._expanded(token.children, [line]))
                yield token
            elif held.around:
                yield html_token(held.around[0], line)
                yield from self.inline(held.typed, line)
                yield html_token(held.around[1], line)
            elif held.formula:
                yield Token("formula", "", 0, content=held.formula.source, meta={"line": line, "latex": held.formula})
            else:
                yield Token("block", "", 0, meta={"line": line, "block": held.block})

    def _refuse_lost_cells(self, tokens: list[Token], rows: list[str], lines: Sequence[int]) -> None:
        """Markdown drops the cells of a row that its table's header has no column for."""
        columns = 0
        for token in tokens:
            columns = 0 if token.type == "table_open" else columns + (token.type == "th_open")
            if token.type == "tr_open" and columns and token.map:
                cells = escapedSplit(rows[token.map[0]].lstrip(" \t>").removeprefix("|"))
                if "".join(cells[columns:]).strip():
                    problem = f"this row has more cells than the table's {columns}. Write a | within a cell as \\|."
                    raise self._fault(lines[token.map[0]], problem)

    def _with_footnotes_last(self, tokens: list[Token]) -> list[Token]:
        """A note that nothing refers to is listed too, without a link back."""
        if "footnotes" not in self.env:
            return tokens
        notes, numbers, defined = self.env["footnotes"]["list"], self.env["footnotes"]["refs"], set()
        for token in (token for token in tokens if token.type == "footnote_reference_open"):
            if (label := token.meta["label"]) in defined:
                raise self._fault(token.meta["line"], f"there are two footnotes [^{label}]. Rename one of them.")
            defined.add(label)
            if numbers[f":{label}"] < 0:
                notes[len(notes)] = {"label": label, "count": 0}
        footnote_tail(state := StateCore("", parser(), self.env, tokens))
        return [t for t in state.tokens if t.type != "footnote_anchor" or notes[t.meta["id"]].get("count") != 0]


def html_token(html: str, line: int) -> Token:
    """HTML of our own, which is written out as it is."""
    return Token("html_inline", "", 0, content=str(html), meta={"line": line})


def words(tokens: Sequence[Token]) -> str:
    """What inline tokens say, without their markup. A formula gives its LaTeX."""
    parts = (
        words(token.children) if token.children else token.content or " " * token.type.endswith("break")
        for token in tokens
        if token.type != "html_inline"
    )
    shown = "".join(parts).translate(markers.SHOW)
    return " ".join("".join(char if char.isprintable() else " " for char in shown).split())
