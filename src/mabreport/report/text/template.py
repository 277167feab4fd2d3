"""Runs a text through Jinja, and remembers which line as typed each line of the result comes from."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from jinja2 import FunctionLoader, TemplateSyntaxError, nodes
from jinja2.lexer import TOKEN_STRING, Lexer

from mabreport.core.errors import TextError
from mabreport.report.markdown import markers
from mabreport.report.markdown.reading import Fault
from mabreport.report.sandbox import LONGEST, Sandbox, blaming
from mabreport.report.text import values
from mabreport.report.text.braces import Braces
from mabreport.study.text import AuthorText

_LONE_TAG = re.compile(r"(?m)^[ \t]*(\{%(?!\W*raw)(?:(?!%\}).)*(?<!-)%\})[ \t]*\n")


def filled_in(text: AuthorText, names: dict[str, Any], fault: Fault) -> tuple[str, list[int]]:
    """The Markdown that a text gives with these names, and the number as typed of each of its lines."""
    source = Braces(names, lambda line, problem: fault(text.typed_line(line), problem)).template(text.markdown)
    # A tag alone on its line leaves no empty line, which would end a table. The comment keeps the lines' numbers.
    source = _LONE_TAG.sub(r"\1{#\n#}", source)
    jinja, parts, length = _ProseSandbox(text), [], 0
    with blaming([text.name]):
        tree = jinja.parse(source, text.name, text.name)
        _mark_lines(tree.body)
        template = jinja.template_class.from_code(jinja, jinja.compile(tree, text.name, text.name), jinja.globals)
        for part in template.generate(names):
            parts.append(part)
            if (length := length + len(markers.LINE.sub("", part))) > LONGEST:
                raise TextError(f"{text.name}: it expands past the limit of {LONGEST:,} characters.")
    return _split_off_lines("".join(parts).replace(markers.BRACE, "{"))


class _ProseSandbox(Sandbox):
    def __init__(self, text: AuthorText) -> None:
        super().__init__(loader=FunctionLoader(lambda _: None), finalize=values.in_prose, keep_trailing_newline=True)
        self.filters |= {"in_code": values.in_code, "in_formula": values.in_formula}
        self._text = text

    @cached_property
    def lexer(self) -> Lexer:
        return _ProseLexer(self, self._text)


class _ProseLexer(Lexer):
    """Numbers the lines as they were typed, and leaves LaTeX in strings alone."""

    def __init__(self, environment: Sandbox, text: AuthorText) -> None:
        super().__init__(environment)
        self._text = text

    def tokeniter(self, *arguments: Any, **named: Any) -> Iterator[tuple[int, str, str]]:
        try:
            for line, kind, value in super().tokeniter(*arguments, **named):
                if kind == TOKEN_STRING:  # the \b of \beta is no backspace
                    value = re.sub(r"""\\[\\"']?""", lambda found: found[0].ljust(2, "\\"), value)
                if kind != "data":
                    yield self._text.typed_line(line), kind, value
                    continue
                for index, row in enumerate(re.findall(r".*\n|.+", value)):  # so that each has a node with its number
                    yield self._text.typed_line(line + index), kind, row
        except TemplateSyntaxError as error:
            error.lineno = self._text.typed_line(error.lineno)
            raise


def _mark_lines(body: list[nodes.Node]) -> None:
    """Put its line's number before all that is written, but not into macros and blocks, which the text can inspect."""
    for node in body:
        if isinstance(node, nodes.Output):
            node.nodes = [new for old in node.nodes for new in (nodes.TemplateData(markers.line(old.lineno)), old)]
        elif isinstance(node, nodes.For | nodes.If | nodes.With):
            _mark_lines(list(node.iter_child_nodes(only=("body", "elif_", "else_"))))


def _split_off_lines(marked: str) -> tuple[str, list[int]]:
    rows, numbers, current = [], [], 1
    for row in marked.replace("\r", "\n").split("\n"):
        marks = list(map(int, markers.LINE.findall(row))) or [current]
        rows.append(markers.LINE.sub("", row))
        numbers.append(marks[0])
        current = marks[-1]
    return "\n".join(rows), numbers
