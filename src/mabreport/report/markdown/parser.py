"""The Markdown parser: GitHub's flavour, with pandoc's attributes, inline footnotes and citations.

Formulas never reach it, because their LaTeX is full of what Markdown would read as emphasis, lists and tables.
"""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.footnote.index import footnote_inline
from mdit_py_plugins.gfm import gfm_plugin

from mabreport.report.markdown import markers
from mabreport.study.text.pieces import ATTRIBUTES

_KEY = r"@(?:\{(?P<braced>[^{}\s]+)\}|(?P<key>\w+(?:[:.#$%&+?~/-]\w+)*))"
_CITATION = re.compile(rf"(?<![\w/@.])(?P<dash>-?){_KEY}")
_IN_BRACKETS = re.compile(rf"\[(?=(?:[^\[\]]*[\s;])?-?{_KEY})(?P<inside>[^\[\]]*)\]")
_LOCATOR = re.compile(r" \[(?!\^)([^\[\]@]+)\](?![(\[])")
_EMOJI = re.compile(r"(?<![^\W_]):[a-z\d_+-]+:(?![^\W_])")
_HTML_ANCHOR = re.compile(r"""<\w+ (?:[^<>]* )?(?:id|name)=["']?([^\s"'<>]+)""")


@cache
def parser() -> MarkdownIt:
    """Its `env` may have `cites`: a function that says whether the bibliography has a key."""
    markdown = MarkdownIt("js-default").use(gfm_plugin)
    markdown.options["strikethrough_single_tilde"] = False  # in research, ~5% and 20~30 are numbers
    markdown.core.ruler.disable("footnote_tail")  # the document runs it, once it has read its claims
    markdown.inline.add_terminator_char(markers.held(0)[0])
    markdown.inline.ruler.before("text", "held", _held)
    for rule in (_inline_footnote, _citations_in_brackets, _citation, _image_attributes, _emoji, _html_anchor):
        markdown.inline.ruler.push(rule.__name__, rule)
    is_safe = markdown.validateLink
    markdown.validateLink = lambda url: url.startswith("data:image/") or is_safe(url)  # type: ignore[method-assign]
    return markdown


def attributes(typed: str) -> dict[str, str]:
    """The id and the named values in `{#name .class width=50%}`."""
    named = {name: value.strip('"') for name, value in re.findall(r'([\w-]+)=("[^"]*"|[^\s}]+)', typed)}
    return named | ({"id": found[1]} if (found := re.search(r"[{ ]#([\w:.-]+)", typed)) else {})


def _take(state: StateInline, silent: bool, found: re.Match[str], kind: str, content: str) -> bool:
    if not silent:
        state.push(kind, "", 0).content = content
    state.pos = found.end()
    return True


def _held(state: StateInline, silent: bool) -> bool:
    found = markers.HELD.match(state.src, state.pos, state.posMax)
    return found is not None and _take(state, silent, found, "held", found[0])


def _inline_footnote(state: StateInline, silent: bool) -> bool:
    """^[A note has several words], and 2^[n] is none."""
    return bool(re.compile(r"\^\[[^\]]* ").match(state.src, state.pos)) and footnote_inline(state, silent)


def _citations_in_brackets(state: StateInline, silent: bool) -> bool:
    """`[see @a, p. 3; -@b]` gives (see A, 2002, p. 3; 1985)."""
    found = _IN_BRACKETS.match(state.src, state.pos, state.posMax)
    if not found or silent or state.linkLevel or "cites" not in state.env:
        return False
    state.pending += "("
    _read_to_bracket(state, *found.span("inside"))
    return True


def _citation(state: StateInline, silent: bool) -> bool:
    """Outside brackets, `@a [p. 3]` gives A (2002, p. 3), and a key that the bibliography lacks is a user name."""
    found = _CITATION.match(state.src, state.pos, state.posMax)
    if not found or silent or state.linkLevel or "cites" not in state.env:
        return False
    key, in_brackets = found["key"] or found["braced"], state.env.get("in_brackets")
    if not in_brackets and not state.env["cites"](key):
        return False
    shape = ("{year}" if found["dash"] else "{authors}, {year}") if in_brackets else found["dash"] + "{authors} ({year}"
    locator = None if in_brackets else _LOCATOR.match(state.src, found.end(), state.posMax)
    _take(state, silent, found, "citation", found[0])
    state.tokens[-1].meta |= {"key": key, "shape": shape if in_brackets or locator else f"{shape})"}
    if locator:
        state.pending += ", "
        _read_to_bracket(state, *locator.span(1))
    return True


def _read_to_bracket(state: StateInline, start: int, end: int) -> None:
    """The words around a citation's key are Markdown too."""
    limit, state.pos, state.posMax, state.env["in_brackets"] = state.posMax, start, end, True
    first = len(state.tokens)
    state.md.inline.tokenize(state)
    state.pos, state.posMax, state.env["in_brackets"] = end + 1, limit, False
    for token in state.tokens[first:]:
        if token.type == "text":
            token.content = token.content.replace("--", "–")  # a range of pages
    state.pending += ")"


def _image_attributes(state: StateInline, silent: bool) -> bool:
    if silent or state.pending or not state.tokens or state.tokens[-1].type != "image":
        return False
    if found := re.compile(ATTRIBUTES).match(state.src, state.pos, state.posMax):
        state.tokens[-1].meta |= attributes(found[0])
        state.pos = found.end()
    return found is not None


def _emoji(state: StateInline, silent: bool) -> bool:
    if not (found := _EMOJI.match(state.src, state.pos, state.posMax)):
        return False
    from emoji import emojize

    shown = emojize(found[0], language="alias")
    return shown != found[0] and _take(state, silent, found, "emoji", shown)


def _html_anchor(state: StateInline, silent: bool) -> bool:
    """Raw HTML is shown as text, but a link to its id still leads there."""
    if not silent and (found := _HTML_ANCHOR.match(state.src, state.pos, state.posMax)):
        state.push("anchor", "", 0).meta["id"] = found[1]
    return False
