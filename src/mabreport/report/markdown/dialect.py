"""Rewrites the LaTeX that MathJax accepts, on GitHub and in Jupyter, into the smaller dialect of math-core."""

import re

from mabreport.report.markdown.markers import HIDE_FROM_LATEX

MACROS = {
    **dict.fromkeys(("mathclap", "mathllap", "mathrlap", "smash", "vcenter", "mathnormal", "ensuremath"), "{#1}"),
    **dict.fromkeys(("clap", "llap", "rlap"), r"\text{#1}"),
    **dict.fromkeys(("href", "class", "cssId", "style", "colorbox"), "{#2}"),
    **dict.fromkeys(("strut", "hfil", "hfill", "allowbreak", "nobreak", "protect"), "{}"),
    "substack": r"\begin{subarray}{c}#1\end{subarray}",
    "displaylines": r"\begin{gathered}#1\end{gathered}",
    "eqalign": r"\begin{aligned}#1\end{aligned}",
    **{name: rf"\begin{{{name}}}#1\end{{{name}}}" for name in ("matrix", "pmatrix", "bmatrix", "cases")},
    "fbox": r"\boxed{\text{#1}}",
    "pmb": r"\boldsymbol{#1}",
    "mathbbm": r"\mathbb{#1}",
    "mathds": r"\mathbb{#1}",
    "intop": r"\int",
    "varliminf": r"\liminf",
    "varlimsup": r"\limsup",
    "LaTeX": r"\text{LaTeX}",
    "TeX": r"\text{TeX}",
}
"""Commands that math-core lacks."""

_ENVIRONMENTS = {
    "split": "aligned",
    "alignedat": "aligned",
    "alignat": "align",
    "flalign": "align",
    "eqnarray": "align",
    "displaymath": "equation*",
}
_NUMBERED = r"(?:equation|align|gather|multline)\*?"
_END = r"(?![a-zA-Z])"


def _group(depth: int) -> str:
    return rf"\{{(?:\\.|[^\\{{}}]{'|' + _group(depth - 1) if depth else ''})*+\}}"


_GROUP = _group(12)
"""A pair of braces with all that it holds."""
_DEFINITION = re.compile(
    rf"\\(?:(?:re)?newcommand|providecommand)\*?\s*\{{?\s*(?P<name>\\[a-zA-Z]+)\s*\}}?\s*(?:\[(?P<count>\d)\])?\s*(?=\{{)"
    rf"|\\DeclareMathOperator(?P<star>\*?)\s*\{{?(?P<operator>\\[a-zA-Z]+)\}}?\s*(?P<shown>{_GROUP})"
)
_TEXT = re.compile(rf"\\(text(?:rm|bf|it|sf|tt|normal|up|md)?|[mh]box)\s*({_GROUP})", re.DOTALL)
_NUMBERING = re.compile(rf"\\(?:label|tag\*?)\s*{_GROUP}|\\(?:nonumber|notag){_END}")
_SPELLINGS = (
    (r"(?<!\\)((?:\\\\)+)\*?\[\s*-?[\d.]+\s*[a-z]{2}\s*\]", r"\1"),  # the space after a row
    (rf"\\(?:cr|newline){_END}", r"\\\\"),
    (r"\\\\\s*(?=\\end\{|\Z)", ""),
    (r"\\hspace\*", r"\\hspace"),
    (r"\\smash\[[tb]\]", r"\\smash"),
    (rf"\\(?:tiny|scriptsize|footnotesize|small|normalsize|large|Large|LARGE|huge|Huge){_END}", ""),
    (r"(\\[bB]igg?[lrm]?)\s*\{\s*(\\[a-zA-Z]+|\\?.)\s*\}", r"\1\2 "),
    (r"(\\(?:left|[bB]igg?l?))\s*<", r"\1\\langle "),
    (r"(\\(?:right|[bB]igg?r?))\s*>", r"\1\\rangle "),
    (rf"\\mathop\s*({_GROUP})\s*\\limits\s*_\s*({_GROUP}|\\[a-zA-Z]+|\w)", r"\\mathop{\\underset{\2}\1}"),
    (rf"(\\mathop\s*{_GROUP})\s*\\(?:no)?limits{_END}", r"\1"),
    (r"(\\(?:text)?color)\{#(\w)(\w)(\w)\}", r"\1[HTML]{\2\2\3\3\4\4}"),
    (r"(\\(?:text)?color)\{#(\w{6})\}", r"\1[HTML]{\2}"),
    (r"\\tag\{\$?(?:\*|\\ast)\$?\}", r"\\tag{*}"),
    (r"\\require\{\w+\}|\\(?:begin|end)\{(?:subequations|math)\}", ""),
    (r"\\ref\{", r"\\eqref{"),
)


def rewritten(latex: str) -> str:
    """The same formula, as math-core reads it."""
    latex = re.sub(r"\\.|(?<=\d)%|%.*\n|%", _comment, latex)
    latex = _TEXT.sub(_text, latex)
    for pattern, replacement in _SPELLINGS:
        latex = re.sub(pattern, replacement, latex, flags=re.DOTALL)
    latex = _DEFINITION.sub(_definition, latex)
    if not re.search(r"\\g?def|command", latex):
        latex = re.sub(r"(?<!\\)#", r"\\#", latex)
    if r"\begin{eqnarray" in latex:
        latex = re.sub(r"&([^&]{0,20}?)&", r"&\1 ", latex)
    latex = re.sub(r"\\(begin|end)\{([a-zA-Z]+)(\*?)\}(\{\d+\}|\[[lcrtb]\])?", _environment, latex)
    return _laid_out(latex)


def _comment(found: re.Match[str]) -> str:
    """A `%` is a percent sign after a digit, and where it would hide the formula's end. Otherwise it is a comment."""
    return r"\%" if found[0] == "%" else "\n" if found[0][0] == "%" else found[0]


def _definition(found: re.Match[str]) -> str:
    r"""Unlike `\newcommand`, `\def` does not mind whether math-core has a command of that name."""
    if found["operator"]:
        return rf"\def{found['operator']}{{\operatorname{found['star']}{found['shown']}}}"
    return rf"\def{found['name']}" + "".join(f"#{number + 1}" for number in range(int(found["count"] or 0)))


def _text(found: re.Match[str]) -> str:
    """Words may have any character, and formulas between them."""
    command = found[1] if found[1][-2:] in ("rm", "bf", "it", "sf", "tt") else "text"
    parts = re.split(rf"(?<!\\)\$(.+?)\$|\\\((.+?)\\\)|\\ensuremath({_GROUP})", found[2][1:-1], flags=re.DOTALL)

    def words(part: str) -> str:
        shown = re.sub(r"\\?([_&$%]|#(?!\d))|(?<!\\)(\^)", lambda sign: sign[0][-1].translate(HIDE_FROM_LATEX), part)
        return rf"\{command}{{{shown}}}"

    written = "".join(words(part) if index % 4 == 0 else part or "" for index, part in enumerate(parts))
    return f"{{{written}}}" if len(parts) > 1 else written


def _environment(found: re.Match[str]) -> str:
    edge, name, star, option = found.groups("")
    if name == "smallmatrix" and edge == "begin":
        return r"\scriptstyle\begin{matrix}" + option
    name = "matrix" if name == "smallmatrix" else _ENVIRONMENTS.get(name, name)
    keeps_option = edge == "end" or not (star or found[2].startswith("align") or name in ("array", "gathered"))
    return rf"\{edge}{{{name}{'' if name.endswith('matrix') else star}}}" + option * keeps_option


def _laid_out(latex: str) -> str:
    r"""MathJax allows rows, a `\tag` and a `\label` in any formula. math-core wants an environment around them."""
    numbered = re.fullmatch(rf"(?s)(.*?)\\begin\{{({_NUMBERED})\}}(.*)\\end\{{\2\}}(.*)", latex)
    if numbered and (not numbered[2].startswith("equation") or rf"\end{{{numbered[2]}}}" in numbered[3]):
        return latex
    before, name, body, after = numbered.groups() if numbered else ("", "", latex, "")
    numbering = [command for command in _NUMBERING.findall(body) if command.endswith("}")]
    if sum(command.startswith(r"\tag") for command in numbering) > 1 or len(numbering) > 2:
        return re.sub(r"\\(begin|end)\{(align|gather)ed\}", r"\\\1{\2*}", before + body + after)  # a number per row
    if name == "equation" and re.search(r"\\no(number|tag)", body):
        name = "equation*"
    elif numbering and not name:
        name = "equation"
    body = _in_rows(_NUMBERING.sub("", body)) + "".join(numbering)
    return rf"{before}\begin{{{name}}}{body}\end{{{name}}}{after}" if name else body


def _in_rows(latex: str) -> str:
    outermost = re.sub(
        rf"(?s)\\begin\{{.*\\end\{{.*?\}}|\\left{_END}.*\\right{_END}|\\[^\\]|(\\\\)|{_GROUP}", r"\1", latex
    )
    if "&" not in outermost and r"\\" not in outermost:
        return latex
    name = "aligned" if "&" in outermost else "gathered"
    return rf"\begin{{{name}}}{latex}\end{{{name}}}"
