"""Formulas in an author's text: where they are, what they show, and the live values in them."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from texts import body, shown

from mabreport.core.errors import TextError
from mabreport.report.markdown import mathml
from mabreport.report.quotes import Label

pytestmark = pytest.mark.xdist_group("text")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (r"With \(K\) arms, \[ T\mu^* - S_T \] holds.", "With ⟦K⟧ arms, ⟦Tμ∗−ST⟧ holds."),
        (r"In Jupyter \\(K\\) and \\[x^2\\].", "In Jupyter ⟦K⟧ and ⟦x2⟧."),
        (
            r"It runs 10$\times$ faster, with $ Q_t $ spaced, $\pm$0.3.",
            "It runs 10⟦×⟧ faster, with ⟦Qt⟧ spaced, ⟦±⟧0.3.",
        ),
        ("There are $$K$$ arms, the $k$th and $`a*b*c`$.", "There are ⟦K⟧ arms, the ⟦k⟧th and ⟦a∗b∗c⟧."),
        ("$a$$b$, $2 + 3$, $1$ and $2n$-armed", "⟦a⟧⟦b⟧, ⟦2+3⟧, ⟦1⟧ and ⟦2n⟧-armed"),
        ("```math\na < b\n```", "⟦a<b⟧"),
        ("So\n$$\na\n- b\n\n=\n> c\n$$\nand on.", "So ⟦a−b=>c⟧ and on."),
        ("> $$\n> a\n> > b\n> $$", "⟦a>b⟧"),
        ("- one\n\n  $$\n  a\n  + b\n  $$\n- two", "one ⟦a+b⟧ two"),
        ("one $a +\nb$ two", "one ⟦a+b⟧ two"),
        ("| $|x|$ | b |\n|-|-|\n| $P(a|b)$ | c |", "⟦|x|⟧ b ⟦P(a|b)⟧ c"),
        ("\\begin{align}\nx &= y \\\\\n  &= z\n\\end{align}", "⟦x=y(1)/=z(2)⟧"),
        (r"$\frac{{a}}{{b}} x^{{2}} {{n}\choose{k}} \frac{{f(x)}}{2} n_{#i}$", "⟦abx2(nk)f(x)2n#i⟧"),
        ("$e^{{ - x^2 }}$", "⟦e−x2⟧"),
        ("$$\\mathrm{%\nab} % a note\n+ 5% + c$$", "⟦ab+5%+c⟧"),
        ("$\\newcommand{\\R}[1]{\\mathbb{R}^{#1}}$ In $\\R{2}$ and $n_{#}$.", "In ⟦ℝ2⟧ and ⟦n#⟧."),
    ],
)
def test_formulas_are_found_however_they_are_marked(typed, expected):
    assert shown(typed, f=1) == expected


@pytest.mark.parametrize(
    "typed",
    [
        "It costs $5 or $6.",
        "$5-$10, $5/$6 and $1,200 ($40/day)",
        "5$ or 6$, and 5$/6$",
        "5 $ or 6 $",
        "$ 5 - $ 6",
        "US$5 against CA$7",
        "$360 went to waste, and in Canada 500$",
        "Set $HOME and $PATH, or $MY_VAR and $OTHER_VAR.",
        "Prices run from $ to $$ and $$$.",
        "https://example.org/?$top=1&$skip=2",
    ],
)
def test_prices_stay_text(typed):
    assert shown(typed) == typed


def test_prices_and_escapes_beside_formulas():
    assert (
        shown(r"$5 for $n$ pulls ($k$ arms), \$x\$, \[1\] and `$y$`") == "$5 for ⟦n⟧ pulls (⟦k⟧ arms), $x$, [1] and $y$"
    )
    assert shown("${{ a }}–${{ b }}, or ${{ a }} and ${{ b }}", a=5, b=1000) == "$5–$1,000, or $5 and $1,000"


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\begin{aligned} a &= b \\ &= c \end{aligned}", "a=b/=c"),
        (r"\begin{split} a &= b \\[4pt] &= c \\ \end{split}", "a=b/=c"),
        (r"\begin{eqnarray*} a &=& b \\ && + c \end{eqnarray*}", "a=b/+c"),
        (r"\begin{alignat}{2} a &= b & c &= d \end{alignat}", "a=bc=d(1)"),
        (r"\begin{array}{@{}*{2}{c}} a & b \end{array} \begin{smallmatrix} c \\ d \end{smallmatrix}", "abc/d"),
        (r"a \\ b", "a/b"),
        (r"a &= b \cr &= c", "a=b/=c"),
        (r"\mathbb{E} \mathcal{A} \mathbf{x} \mathds{1}", "𝔼𝒜𝐱𝟙"),
        (r"\operatorname*{arg\,max}_a \operatorname*{\arg\min}_b \mathop{\rm max}\limits_c", "argmaxaargminbmaxc"),
        (r"\DeclareMathOperator{\E}{\mathbb{E}} \renewcommand{\new}{x} \E \new", "𝔼x"),
        (r"\newcommand{\at}[2][t]{#2_{#1}} \at{a} \at[s]{b}", "atbs"),
        (r"\sum_{\substack{a \\ b}} \big{(} \left< x \right> \big{)}", "∑a/b(⟨x⟩)"),
        (r"\text{step_size & $\alpha^2$, 5\% of #} \mbox{a} \text{\epsilon-greedy}", "step_size&α2,5%of#aϵ-greedy"),
        (r"\upalpha \euro \verb|a_b| \unicode{x2605} \color{darkgreen} x \color{#f00} y", "α€a_b★xy"),
        (r"\vmatrix{a & b} \array{c \\ d} {e \above 1pt f} \raise{2pt}{g} \sqrt[\uproot{2}n]{x}", "|ab|c/defgxn"),
        (r"\Tiny \sout{a} \rule[-1ex]{0pt}{3ex} \rule{1ex}{1ex} \rule{2em}{1pt}", "a■\u0332"),
        (r"\newenvironment{pair}{\left(}{\right)} \begin{pair} x \end{pair}", "(x)"),
        (r"a \tag{$\star$}", "a(⋆)"),
        (r"\begin{aligned} a \tag{3} \\ b \tag{A.4} \end{aligned}", "a(3)/b(A.4)"),
    ],
)
def test_the_latex_of_mathjax_is_shown_whole(latex, expected):
    assert shown(f"$${latex}$$") == f"⟦{expected}⟧"


def test_limits_stand_under_a_starred_operator():
    assert "<munder>" in mathml(r"\operatorname*{arg\,max}_a", block=True)
    assert "<munder>" not in mathml(r"\operatorname{arg\,max}_a", block=True)


def test_equations_are_numbered_and_can_be_referred_to_from_before_them():
    text = "See \\eqref{b}, $\\ref{a}$.\n\n$$x \\label{a}$$\n\n\\begin{equation}y\\label{b}\\end{equation} [it](#b)"
    assert shown(text) == "See ⟦(2)⟧, ⟦1⟧. ⟦x(1)⟧ ⟦y(2)⟧ it"
    assert re.findall(r'(id|href)="#?(\w)"', body(text)) == [
        ("href", "b"), ("href", "a"), ("id", "a"), ("id", "b"), ("href", "b"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("typed", "value", "expected"),
    [
        ("$p = {{ v | percent(1) }} < 1$", 0.884, "⟦p=88.4%<1⟧"),
        (r"$\text{in {{ v | percent(0) }} of all}$", 0.5, "⟦in50%ofall⟧"),
        ("$x = {{ v }}$", -12345, "⟦x=−12,345⟧"),
        ("$x = {{ v }}$", "1,234.5\u00a0±\u00a00.3", "⟦x=1,234.5±0.3⟧"),
        ("$x = {{ v }}$", 1e-9, "⟦x=1×10−9⟧"),
        ("$x = {{v}}$", [1, 2], "⟦x=1,2⟧"),
        (r"$x^{{v}} \le{{v+1}} \frac{1}{{v*2}} + {{v+w}}$", 3, "⟦x3≤416+v+w⟧"),
        ("$R_{{{ v }}} + 1$", Label("50% {a_b} $5 & #\\x^"), "⟦R50%{a_b}$5&#\\x^+1⟧"),
        ("$a {{ v }} b$", r"\le", "⟦a≤b⟧"),
        ("${% for each in v %}x_{{ each }}{% endfor %}$", [1, 2], "⟦x1x2⟧"),
        ('{{ claim("$p = " ~ v | percent(1) ~ " < 1$", true) }}', 0.5, "⟦p=50.0%<1⟧ ✓ supported"),
    ],
)
def test_a_live_value_reads_in_a_formula_as_it_does_in_prose(typed, value, expected):
    assert shown(typed, v=value) == expected


def test_a_live_number_is_one_unit_of_its_formula():
    power = re.search(r"<msup><mi>x</mi>(.*)</msup>", body("$x^{{ v }}$", v=1234))[1]
    assert re.sub(r"<[^>]+>", "", power) == "1,234"
    for text in ("${{ v }}$", '{{ claim("$" ~ v | exact ~ "$", true) }}'):
        assert "<mo>,</mo>" not in body(text, v=1234), "a comma that parts thousands has no space after it"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (r"$\nonsense{x}$", r'Unknown command "\nonsense"'),
        (r"$\frac{a}{b$", "Expected closing token"),
        (r"\eqref{nowhere}", r"No numbered equation has \label{nowhere}"),
        (r"$$a \label{x}$$ $$b \label{x}$$", r"An earlier equation has \label{x}"),
        ("$$ a + b", "never closed"),
        (r"\begin{align} a", "never closed"),
        (r"\begin{tabular}{c} a \end{tabular}", "Unknown environment"),
        (r"$\def\x{\x}\x$", "Too many expansions"),
        ("$x = {{ nobody }}$", "'nobody' is undefined"),
        ("$x = {{nobody.regret()}}$", "'nobody' is undefined"),
        ("${{ figure('regret') }}$", "cannot stand inside a formula"),
        (r'{{ claim("$\nonsense$", true) }}', "Unknown command"),
    ],
)
def test_a_formula_that_cannot_be_shown_is_an_error_with_its_line(typed, message):
    with pytest.raises(TextError, match=rf"^t\.md, line 6: .*{re.escape(message)}"):
        body(f"$$\na\n$$\n\nThe fault follows:\n{typed}\n")


COMMANDS = r"\text \tag \label \href \style \class \color \operatorname \unicode \hspace \verb \eqref \mathrm \raisebox"
CONTENTS = ['"><script>', "javascript:x", "url(x)", "red;background:url(x)", "<img src=x>", "&lt;", "x", "1em", "x3c"]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.sampled_from(COMMANDS.split()), st.lists(st.sampled_from(CONTENTS), min_size=1, max_size=2))
def test_no_formula_runs_or_fetches_anything(command, arguments):
    try:
        markup = mathml(command + "".join(f"{{{argument}}}" for argument in arguments), block=True)
    except TextError:
        return
    for tag in re.findall(r"<[^>]*>", markup):
        assert re.fullmatch(r'</?m[a-z]+( [a-z]+="[^"]*")*/?>', tag)
        assert not re.search(r' (on\w+|href|src)=|style="[^"]*url', tag)
