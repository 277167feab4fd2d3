"""Tables and figures for a paper, as LaTeX and PDF readers see them."""

import os
import re
import subprocess
import sys
from dataclasses import replace

import matplotlib.font_manager
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from helpers import ROOT, greedy, parts_of, program, rendered, words_of

from mabreport import stages
from mabreport.core.disk import write
from mabreport.core.errors import StudyError
from mabreport.exhibits.drawing import draw
from mabreport.exhibits.figure import Figure, Panel, Series
from mabreport.exhibits.style import check_style
from mabreport.exhibits.table import Column, Table, verdicts, words

COLUMN_STYLE = (
    "figure.figsize: 3.3, 2.2  # inches\nfont.size: 8\nfont.family: serif\nfont.serif: Nowhere, STIXGeneral\n"
)
PREAMBLE = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,booktabs}"
IN_NO_FONT = "\U0010fff0"


def pdf_of(label="UCB", style=None):
    panel = Panel("p", "step", "regret", [Series(label, [1, 1000], [-1.0, 3.0])])
    return draw([Figure("f", "", "", [panel])], True, style)["f.pdf"]


def read_with(tool, pdf):
    arguments = [program(tool), "-", *["-"] * (tool == "pdftotext")]
    return subprocess.run(arguments, input=pdf, capture_output=True, check=True).stdout.decode()


def typeset(folder, document):
    """The PDF file, and LaTeX's log."""
    (folder / "paper.tex").write_text(document, "utf-8")
    latex = [program("pdflatex"), "-interaction=nonstopmode", "paper"]
    done = subprocess.run(latex, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout
    return (folder / "paper.pdf").read_bytes(), done.stdout


def test_a_table_prints_any_text_and_sets_its_leaders_in_bold(tmp_path):
    labels = ["[1] 50% & more", r"*\input{x} $a_b$ #2", "ε = 0.1,\n\nlate"]
    cells = ["−1.25\u00a0±\u00a00.95", "1,200\u00a0±\u00a015", "n/a"]
    regret = Column("Regret", cells, {"Regret": [-1.25, 1200, None]}, leaders=frozenset([0]))
    columns = [regret, words("Agent", labels), verdicts("Checks", ["pass", "fail", None])]
    table = Table("t", "100%\n\\oops", "", columns, front=("Agent",))
    (tmp_path / "t.tex").write_bytes(table.tex())
    pdf, _ = typeset(tmp_path, PREAMBLE + r"\begin{document}\input{t}\end{document}")
    printed = " ".join(read_with("pdftotext", pdf).split())
    assert all(text in printed for text in (*labels[:2], "−1.25 ± 0.95", "1,200 ± 15", "pass"))
    assert printed.startswith("Agent")
    assert table.csv().startswith(b"Regret,Agent")
    assert [line.count("textbf") for line in table.tex().decode().splitlines() if "pm" in line] == [1, 0]
    assert "Bold" in read_with("pdffonts", pdf)


def test_a_style_sets_the_size_and_the_fonts_and_the_bytes_repeat():
    pdf = pdf_of("$ε$ = 0.1", COLUMN_STYLE)
    assert re.search(r"Page size: +237.6 x 158.4 pts", read_with("pdfinfo", pdf))
    assert set(re.findall(r"\+(\w+)\S* +(CID TrueType|Type 3)", read_with("pdffonts", pdf))) == {
        ("STIXGeneral", "CID TrueType")
    }
    assert "$ε$ = 0.1" in read_with("pdftotext", pdf)
    assert pdf_of("$ε$ = 0.1", "\ufeff" + COLUMN_STYLE.replace("\n", "\r\n")) == pdf


@pytest.mark.parametrize(
    ("style", "message"),
    [
        ("# mine\nfont.sise: 8", r"line 2: .*Did you mean `font.size`"),
        ("font.size = 8", r"line 1: expected a setting such as"),
        ("font.size: large", r"line 1: `font.size` cannot be `large`"),
        ("font.size: nan", r"line 1: `font.size` is in points"),
        ("figure.figsize: 240, 160", r"line 1: .*in inches"),
        ("grid.color: #dddddd", r"line 1: .*A # starts a comment"),
        ("text.usetex: True", r"line 1: labels are not passed through LaTeX"),
        ("font.family: Nowhere Sans", r"Nowhere Sans, which is not installed"),
    ],
)
def test_a_wrong_style_is_refused_with_the_cause(style, message):
    with pytest.raises(StudyError, match=f"figure_style.*{message}"):
        pdf_of(style=style)
    with pytest.raises(StudyError, match=f"figure_style.*{message}"):
        check_style(style)


def test_a_label_needs_a_font_and_one_installed_since_matplotlib_made_its_list_will_do(tmp_path):
    with pytest.raises(StudyError, match=r"no installed font has .*U\+10FFF0"):
        pdf_of(f"UCB {IN_NO_FONT}")

    pen, font = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0)), pen.lineTo((300, 700)), pen.lineTo((600, 0)), pen.closePath()
    glyphs = dict.fromkeys([".notdef", "sign"], pen.glyph())
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap({ord(IN_NO_FONT): "sign"})
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (600, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Newcomer", "styleName": "Regular", "psName": "Newcomer"})
    font.setupOS2(), font.setupPost()
    (tmp_path / "fonts").mkdir()
    font.save(tmp_path / "fonts/newcomer.ttf")
    assert "Newcomer" not in matplotlib.font_manager.get_font_names()  # the list is on disk by now

    code = "import sys, test_paper as t; sys.stdout.buffer.write(t.pdf_of('UCB ' + t.IN_NO_FONT))"
    places = {"XDG_DATA_HOME": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    pdf = subprocess.check_output([sys.executable, "-c", code], env=os.environ | places)
    assert "Newcomer" in read_with("pdffonts", pdf)


def test_the_manuals_two_column_paper_compiles_from_a_study_with_several_environments(tmp_path):
    manual = (ROOT / "docs/paper.md").read_text("utf-8")
    paper, style = (re.search(f"(?s)```{language}\n(.*?)```", manual)[1] for language in ("latex", "ini"))
    environments = [
        {"label": label, "kind": "bernoulli", "means": [0.9, worse]}
        for label, worse in (("easy", 0.1), ("50% & so", 0.6))
    ]
    settings = {"environments": environments, "agents": [{"policy": "ucb"}, greedy(1)], "steps": 300, "episodes": 200}
    parts = parts_of(settings)
    files = rendered(parts)
    easy = replace(parts.study, settings=parts.study.settings | {"pdf": True}, figure_style=style)
    figures = stages.overview(easy, parts.reduced, parts.compared, 0)  # PDF files are slow: only those that it needs
    for name, content in (files | {f"figures/easy/{name}": content for name, content in figures.items()}).items():
        write(tmp_path / "results/study" / name, content)

    pdf, log = typeset(tmp_path, paper)
    assert "Overfull" not in log
    printed, page = " ".join(read_with("pdftotext", pdf).split()), words_of(files["report.html"])
    regret = re.search(r"UCB has a regret of ([\d.]+ ± [\d.]+)\.", printed)[1]
    assert printed.count(regret) == 2  # the table has it too
    assert regret in page
    assert "50% & so" in printed
    assert "Lai–Robbins" in printed  # which stands in the figure alone
    assert "STIXGeneral" in read_with("pdffonts", pdf)
    rows = files["tables/regret.tex"].decode().splitlines()
    assert [row.count("textbf") for row in rows[1:] if "pm" in row] == [2, 0]


@pytest.mark.parametrize(
    ("cells", "paddings"),
    [
        (["506.19 ± 0.95", "1,400 ± 96", "1,501.8 ± 1.0"], ["", ".0", "0"]),
        (["145.0", "206", "0.125"], ["00", ".000", ""]),
    ],
)
def test_numbers_line_up_at_their_sign_or_else_their_point(cells, paddings):
    assert Column("Regret", cells, {}).paddings == paddings
