"""Jinja2 for texts and templates: it reaches nothing but what it is given, and its errors name a file and line."""

import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from jinja2 import StrictUndefined, TemplateError, TemplateSyntaxError
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

from mabreport.core import notation
from mabreport.core.errors import MabreportError, TextError

LONGEST = 2_000_000
"""The most characters that a text may expand to."""
_NOTATION = ("counted", "exact", "fixed", "listed", "percent", "rounded_up", "setting", "significant")


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset(["*", "**"])

    def __init__(self, **options: Any) -> None:
        super().__init__(undefined=StrictUndefined, **options)
        self.filters |= {name: getattr(notation, name) for name in _NOTATION}
        del self.filters["random"], self.globals["lipsum"]  # a rebuild must give the same bytes

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**":
            return (
                left**right
                if isinstance(right, int) and 0 <= right < 64 and abs(left) < 2**64
                else float(left) ** right
            )
        for repeated, times in ((left, right), (right, left)):
            if isinstance(repeated, str | list | tuple) and isinstance(times, int) and len(repeated) * times > LONGEST:
                raise SecurityError(f"that would be longer than the limit of {LONGEST:,}")
        return left * right


@contextmanager
def blaming(files: Collection[str]) -> Iterator[None]:
    """Turn an error that arose in one of these templates into a message about its line."""
    try:
        yield
    except TemplateSyntaxError as error:
        raise TextError(f"{error.filename or error.name}, line {error.lineno}: {error.message}") from error
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files]
        if not frames or isinstance(error, Located):
            raise
        kind = "" if isinstance(error, MabreportError | TemplateError) else f"{type(error).__name__}: "
        raise Located(f"{frames[-1].filename}, line {frames[-1].lineno}: {kind}{error}") from error


class Located(TextError):
    """Its message already names the file and line."""
