"""Rewrites the LaTeX that MathJax accepts, on GitHub and in Jupyter, into the smaller dialect of math-core."""

import re
from collections.abc import Iterable, Iterator

from mabreport.report.markdown.markers import HIDE, spelt_out

MACROS = {
    **dict.fromkeys(
        ("mathclap", "mathllap", "mathrlap", "smash", "vcenter", "mathnormal", "ensuremath", "bbox"), "{#1}"
    ),
    **dict.fromkeys(("clap", "llap", "rlap"), r"\text{#1}"),
    **dict.fromkeys(("href", "class", "cssId", "style", "colorbox"), "{#2}"),
    **dict.fromkeys(("raise", "lower", "moveleft", "moveright"), "{#2}"),
    **dict.fromkeys(("strut", "hfil", "hfill", "allowbreak", "nobreak", "protect", "oldstyle"), "{}"),
    "substack": r"\begin{subarray}{c}#1\end{subarray}",
    "displaylines": r"\begin{gathered}#1\end{gathered}",
    **dict.fromkeys(("eqalign", "eqalignno"), r"\begin{aligned}#1\end{aligned}"),
    **{
        name: rf"\begin{{{name}}}#1\end{{{name}}}"
        for name in ("matrix", "pmatrix", "bmatrix", "Bmatrix", "vmatrix", "Vmatrix", "cases")
    },
    "array": r"\begin{matrix}#1\end{matrix}",
    "fbox": r"\boxed{\text{#1}}",
    "pmb": r"\boldsymbol{#1}",
    "mathbbm": r"\mathbb{#1}",
    "mathds": r"\mathbb{#1}",
    "mathsfit": r"\mathsf{#1}",
    "mit": r"\mathit{#1}",
    "scr": r"\mathscr{#1}",
    "nicefrac": "{#1}/{#2}",
    "vspace": r"\vphantom{#1}",
    "qed": r"\square",
    "fcolorbox": r"\boxed{#3}",
    "intop": r"\int",
    "varliminf": r"\liminf",
    "varlimsup": r"\limsup",
    "varinjlim": r"\underrightarrow{\lim}",
    "varprojlim": r"\underleftarrow{\lim}",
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
    rf"\\(?:(?:re)?newcommand|providecommand)\*?\s*\{{?\s*(?P<name>\\[a-zA-Z]+)\s*\}}?\s*"
    r"(?:\[(?P<count>\d)\])?\s*(?:\[(?P<default>[^\]]*)\])?\s*(?=\{)"
    rf"|\\DeclareMathOperator(?P<star>\*?)\s*\{{?(?P<operator>\\[a-zA-Z]+)\}}?\s*(?P<shown>{_GROUP})"
)
_NEW_ENVIRONMENT = re.compile(rf"\\(?:re)?newenvironment\s*\{{(\w+)\}}\s*({_GROUP})\s*({_GROUP})")
_TEXT = re.compile(rf"\\(text(?:rm|bf|it|sf|tt|normal|up|md)?|[mh]box)\s*({_GROUP})", re.DOTALL)
_THOUSANDS = re.compile(r"(?<![\w.,(\[{])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")  # but not the interval [1,100]
_NUMBERING = re.compile(rf"\\(?:label|tag\*?)\s*{_GROUP}|\\(?:nonumber|notag){_END}")
_SYMBOL_IN_TEXT = rf"\\(?!text|(?:ss|ae|oe|aa|it|bf|rm|em|tt|sf|sc){_END})[a-zA-Z]{{2,}}+(?!\s*\{{)"
_SCRIPT = rf"(?:{_GROUP}|\\[a-zA-Z]+(?:{_GROUP})?|\w)"
_SPELLINGS = (
    # Looser syntax, and older names.
    (r"\\(begin|end)\s+\{", r"\\\1{"),
    (r"\\tag\s*(\w)", r"\\tag{\1}"),
    (rf"\\root\s*(.+?)\s*\\of{_END}", r"\\sqrt[\1]"),
    (r"(?<!\\)\^(\{[^{}]*\}|\w)'", r"^{\1}{}'"),
    (r"\\require\{\w+\}|\\(?:begin|end)\{(?:subequations|math)\}", ""),
    (r"\\ref\{", r"\\eqref{"),
    (rf"\\sout{_END}", r"\\cancel"),
    (r"\\above\s*0[a-z]{2}", r"\\atop "),
    (r"\\above\s*[\d.]+[a-z]{2}", r"\\over "),
    (r"\\rule\{([^{}]+)\}\{\1\}", r"\\blacksquare "),  # the end of a proof
    # An operator's name may be any formula, and anything may have limits.
    (rf"\\operatorname\*\s*(?=\{{[^{{}}]*\\[a-zA-Z])({_GROUP})(?:\s*\\limits)?", r"\\mathop\1\\limits"),
    (r"\\operatorname\s*(?=\{[^{}]*\\[a-zA-Z])", r"\\mathop"),
    (rf"(\\(?:text|math(?!op))[a-z]*\s*{_GROUP})(?=\s*\\limits)", r"\\mathop{\1}"),
    (rf"\\mathop\s*({_GROUP})\s*\\limits\s*_\s*({_SCRIPT})", r"\\mathop{\\underset{\2}\1}"),
    (rf"(\\mathop\s*{_GROUP})\s*\\(?:no)?limits{_END}", r"\1"),
    # The ends of rows, with any space after them.
    (r"(?<!\\)((?:\\\\)+)\*?\[\s*-?[\d.]+\s*[a-z]{2}\s*\]", r"\1"),  # the space after a row
    (rf"\\(?:cr|newline){_END}", r"\\\\"),
    (r"\\\\\s*(?=\\end\{|\Z)", ""),
    # Fine spacing and font sizes.
    (r"\\(?:raise|lower)\s*[-\d.]+\s*[a-z]{2}|\\[bB]igg?[lr]?\s*\.", ""),
    (r"(\\[hv]space\*?\{[-\d.]+)px", r"\1pt"),
    (r"\\rule(?:\[.*?\])?\{0[a-z]{2}\}\{.*?\}|\\(?:skew|leftroot|uproot)\s*(?:\d|\{.*?\})", ""),
    (r"\\rule(?:\[.*?\])?(\{.*?\})\{.*?\}", r"\\underline{\\hspace\1}"),
    (r"\\hspace\*", r"\\hspace"),
    (r"(\\smash|\\bbox)\[.*?\]", r"\1"),
    (rf"\\(?:[tT]iny|scriptsize|footnotesize|small|normalsize|large|Large|LARGE|huge|Huge){_END}", ""),
    # Sized brackets.
    (r"(\\[bB]igg?[lrm]?)\s*\{\s*(\\[a-zA-Z]+|\\?.)\s*\}", r"\1\2 "),
    (r"(\\(?:left|[bB]igg?l?))\s*<", r"\1\\langle "),
    (r"(\\(?:right|[bB]igg?r?))\s*>", r"\1\\rangle "),
    # Colours by their code.
    (r"(\\(?:text)?color)\{#(\w)(\w)(\w)\}", r"\1[HTML]{\2\2\3\3\4\4}"),
    (r"(\\(?:text)?color)\{#(\w{6})\}", r"\1[HTML]{\2}"),
)
"""Patterns and their replacements, which are applied in this order."""


def rewritten(formulas: Iterable[str]) -> Iterator[str]:
    """The same formulas, as math-core reads them. One may define macros for those after it."""
    defaults: dict[str, str] = {}
    environments: dict[str, str] = {}
    for typed in formulas:
        latex = _without_own_environments(typed, environments)
        for found in _DEFINITION.finditer(latex):
            defaults.pop(found["name"], None)
            if found["default"] is not None:
                defaults[found["name"]] = found["default"]
        yield _rewritten(_with_defaults(latex, defaults))


def _without_own_environments(latex: str, edges: dict[str, str]) -> str:
    r"""`edges` keeps what each `\begin` and `\end` of a `\newenvironment` stands for."""
    for name, begin, end in _NEW_ENVIRONMENT.findall(latex):
        edges |= {rf"\begin{{{name}}}": f"{begin[1:-1]} ", rf"\end{{{name}}}": f"{end[1:-1]} "}
    return re.sub(r"\\(?:begin|end)\{\w+\}", lambda edge: edges.get(edge[0], edge[0]), _NEW_ENVIRONMENT.sub("", latex))


def _with_defaults(latex: str, defaults: dict[str, str]) -> str:
    """A macro's optional argument becomes an ordinary one."""

    def called(found: re.Match[str]) -> str:
        if found[1] not in defaults:
            return found[0]
        return f"{found[1]}{{{defaults[found[1]] if found[2] is None else found[2]}}}"

    return re.sub(r"\\\w*command\W*\w+|(\\[a-zA-Z]+)(?:\[([^\]]*)\])?", called, latex)


def _rewritten(latex: str) -> str:
    latex = re.sub(r"\\verb(\W)(.*?)\1", lambda found: rf"\texttt{{{found[2].translate(HIDE)}}}", latex)
    latex = re.sub(r"\\.|(?<=\d)%|%.*\n|%", _comment, latex)
    latex = re.sub(r"\\unicode\{x([\da-fA-F]{1,5})\}", lambda code: rf"\text{{{spelt_out(int(code[1], 16))}}}", latex)
    latex = _THOUSANDS.sub(lambda number: number[0].replace(",", "{,}"), latex)
    latex = _TEXT.sub(_text, latex)
    latex = _DEFINITION.sub(_definition, latex)
    for pattern, replacement in _SPELLINGS:
        latex = re.sub(pattern, replacement, latex, flags=re.DOTALL)
    if not re.search(r"\\g?def|command", latex):
        latex = re.sub(r"(?<!\\)#", r"\\#", latex)
    if r"\begin{eqnarray" in latex:
        latex = re.sub(r"&([^&]{0,20}?)&", r"&\1 ", latex)
    latex = re.sub(r"\\(begin|end)\{([a-zA-Z]+)(\*?)\}(\{\d+\}|\[[lcrtb]\])?", _environment, latex)
    return _laid_out(re.sub(rf"(?<=\\begin\{{array\}})\s*({_GROUP})", _columns, latex))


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
    formula = rf"(?<!\\)\$(.+?)\$|\\\((.+?)\\\)|\\ensuremath({_GROUP})|({_SYMBOL_IN_TEXT})"
    parts = re.split(formula, found[2][1:-1], flags=re.DOTALL)

    def words(part: str) -> str:
        shown = re.sub(r"\\?([_&$%]|#(?!\d))|(?<!\\)(\^)", lambda sign: sign[0][-1].translate(HIDE), part)
        return rf"\{command}{{{shown}}}"

    written = "".join(words(part) if index % 5 == 0 else part or "" for index, part in enumerate(parts))
    return f"{{{written}}}" if len(parts) > 1 else written


def _environment(found: re.Match[str]) -> str:
    edge, name, star, option = found.groups("")
    if name == "smallmatrix" and edge == "begin":
        return r"\scriptstyle\begin{matrix}" + option
    name = "matrix" if name == "smallmatrix" else _ENVIRONMENTS.get(name, name)
    keeps_option = edge == "end" or not (star or found[2].startswith("align") or name in ("array", "gathered"))
    return rf"\{edge}{{{name}{'' if name.endswith('matrix') else star}}}" + option * keeps_option


def _columns(found: re.Match[str]) -> str:
    """An array's columns, with `*{3}{c}` written out, and without the spacing of `@{…}`."""
    columns = re.sub(r"\*\{(\d\d?)\}\{([lcr|]+)\}", lambda repeated: repeated[2] * int(repeated[1]), found[1][1:-1])
    return "{" + (re.sub(r"@\{(?:\\\W|\\q?quad|\s)*\}", "", columns).strip() or "c") + "}"


def _laid_out(latex: str) -> str:
    r"""MathJax allows rows, a `\tag` and a `\label` in any formula. math-core wants an environment around them."""
    numbered = re.fullmatch(rf"(?s)(.*?)\\begin\{{({_NUMBERED})\}}(.*)\\end\{{\2\}}(.*)", latex)
    if numbered and (not numbered[2].startswith("equation") or rf"\end{{{numbered[2]}}}" in numbered[3]):
        return re.sub(rf"(\\(?:label|tag){_GROUP})\s*(\\end\{{aligned\}})", r"\2\1", latex)  # of a `split` within it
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
