"""Markdown with formulas, images and citations, as HTML in which nothing of the author's can run or be fetched."""

import re

from mabreport.report.markdown.formulas import mathml

__all__ = ["escaped", "mathml"]


def escaped(text: str) -> str:
    """Markdown that shows just this text."""

    def escape(found: re.Match[str]) -> str:
        # A backslash before a bracket could start a formula, so these three are written as entities.
        return f"&#{ord(found[0])};" if found[0] in "\\[]" else "\\" + found[0]

    return re.sub(r"[\\`*_\[\]<>&$|~#^@}]|:(?=\S)|^[-+=]|(?<=\d)\.(?= )|(?<=www)\.", escape, text)
