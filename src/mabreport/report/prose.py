"""Jinja2 as it should behave around Markdown and LaTeX."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from jinja2 import TemplateSyntaxError
from jinja2.lexer import TOKEN_COMMENT, TOKEN_STRING, Lexer

from mabreport.report.sandbox import Sandbox


class ProseSandbox(Sandbox):
    @cached_property
    def lexer(self) -> Lexer:
        return _ProseLexer(self)


class _ProseLexer(Lexer):
    def tokeniter(self, source: str, name: str | None, *rest: Any, **named: Any) -> Iterator[tuple[int, str, str]]:
        # A tag alone on its line leaves no empty line, which would end a table. A comment keeps the lines' numbers.
        source = re.sub(r"(?m)^[ \t]*(\{%(?!\W*raw)(?:(?!%\}).)*(?<!-)%\})[ \t]*\n", r"\1{#\n#}", source)
        for line, kind, value in super().tokeniter(source, name, *rest, **named):
            if kind == TOKEN_COMMENT and re.match(r"[^\s-].*\}", value):
                mend = "Put a space after the # to mean that, or before it if you do not."
                raise TemplateSyntaxError(f"{{# starts a comment, which would hide what follows. {mend}", line, name)
            if kind == TOKEN_STRING:  # the \b of \beta is no backspace
                value = re.sub(r"""\\[\\"']?""", lambda found: found[0].ljust(2, "\\"), value)
            yield line, kind, value
