"""The report stays true for unusual studies, and users' text stays text."""

import csv
import io
import re
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from helpers import TEN_DRAWN, greedy, parts_of, program, rendered, study, words_of

from mabreport.core.errors import TextError
from mabreport.report import placing


def bernoulli(*means):
    return {"kind": "bernoulli", "means": list(means)}


def demo(*agents, **settings):
    return study(*agents, float16_demo=True, **settings)


@pytest.mark.parametrize(
    ("settings", "said", "unsaid"),
    [
        (
            demo(greedy([0.5, 0]), environment=bernoulli(0.9, 0.1), steps=1000),
            ["agrees with the line 0.9 − 0.4ε for ε-greedy, ε = 0.5", "lowest regret is that of ε-greedy, ε = 0:"],
            ["0.7 − 0.2"],
        ),
        (
            study(greedy([0.1, 0.5, 0.9]), environment=bernoulli(0.45, 0.5, 0.55), episodes=1000),
            [],
            ["little exploration"],
        ),
        (
            demo({"policy": "ucb"}, environment={"kind": "gaussian", "means": [-1.3, 0.7], "noise": 0}, episodes=1000),
            ["in place of 0. A float64 accumulator repairs it."],
            [],
        ),
        (demo(environment=bernoulli(0.4)), ["on 1 Bernoulli arm.", "with a regret of 0"], ["falls short", "Lai"]),
        (demo(steps=1, episodes=1), ["1 episode of 1 step", "does not show the float16 fault"], ["95% interval."]),
        (demo(greedy([0, 1]), environment=bernoulli(0.5, 0.5)), ["Every agent has the same regret"], ["is behind"]),
        (
            demo(greedy([0, 1]), environment=bernoulli(0, 1), episodes=2),
            ["takes at least 6 to separate"],
            ["is behind"],
        ),
        (demo(environment=bernoulli(0, 0)), ["all have the mean 0", "does not show the float16"], ["spoils"]),
        (demo(environment={"kind": "gaussian", "means": [1e6, -1e6]}), ["gives no finite number"], ["repairs it."]),
        (
            study({"policy": "ucb"}, environment=TEN_DRAWN),
            ["draws the means of its 10 arms"],
            ["ε", "float16", "Theory"],
        ),
    ],
)
def test_the_sentences_follow_the_study(settings, said, unsaid):
    words = words_of(rendered(parts_of(settings))["report.html"])
    assert [phrase for phrase in said if phrase not in words] == []
    assert [phrase for phrase in unsaid if phrase in words] == []
    assert not re.search(r"\b(nan|inf|None|Undefined)\b", words)


HOSTILE = '=1+1 <script>alert("x")</script> $a_b$ {{ 7*7 }} & 100% \\input{x} #^~ *b*'


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    (text := tmp_path_factory.mktemp("text") / "t.md").write_text("Of {{ study.title }}: {{ leader().regret(step=7) }}")
    agents = greedy(0.3, label=HOSTILE), greedy(0.5, label="_ε")
    return rendered(parts_of(study(*agents, title=HOSTILE, authors=[HOSTILE], text=str(text), pdf=True)))


@pytest.mark.xdist_group("hostile")
def test_titles_and_labels_stay_text(hostile):
    assert b"<script" not in hostile["report.html"]
    assert f"Of {HOSTILE}: " in words_of(hostile["report.html"])
    drawn = " ".join(" ".join(ElementTree.fromstring(hostile["figures/mean_reward.svg"]).itertext()).split())
    assert HOSTILE in drawn
    assert "_ε" in drawn
    cells = {
        cell
        for name in hostile
        if name.endswith(".csv")
        for row in csv.reader(io.StringIO(hostile[name].decode()))
        for cell in row
    }
    assert f"'{HOSTILE}" in cells
    assert not [cell for cell in cells if cell.startswith("=")]


@pytest.mark.xdist_group("hostile")
def test_a_latex_document_shows_the_same_numbers(hostile, tmp_path):
    def compiled(body):
        preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,graphicx}\input{values}"
        (tmp_path / "paper.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
        latex = [program("pdflatex"), "-interaction=nonstopmode", "paper"]
        return subprocess.run(latex, cwd=tmp_path, capture_output=True, check=False).returncode == 0

    (tmp_path / "values.tex").write_bytes(hostile["values.tex"])
    (tmp_path / "regret.pdf").write_bytes(hostile["figures/regret-log.pdf"])
    agent = re.search(r"\\mabset\{([^/]*)/regret/7\}", hostile["values.tex"].decode())[1]
    assert not compiled(rf"\mabvalue[8]{{{agent}}}{{regret}}")
    assert compiled(
        rf"\section{{\mablabel{{{agent}}}}} \mabtitle\par \mabvalue[7]{{{agent}}}{{regret}}\par "
        rf"$\mabmean{{{agent}}}{{estimate2}}$ \mabsteps\par\includegraphics{{regret}}"
    )
    printed = subprocess.check_output([program("pdftotext"), tmp_path / "paper.pdf", "-"], text=True)
    quoted = re.search(r"Discussion Of .*?\*b\*: ([\d.]+ ± [\d.]+)", words_of(hostile["report.html"]))[1]
    assert quoted in printed
    assert r"& 100% \input{x}" in printed


@pytest.fixture(scope="module")
def small():
    return parts_of(study(greedy([0.1, 0.3, 0.5]), templates=None))


def with_templates(parts, **templates):
    files = {name.replace("_", "."): text for name, text in templates.items()}
    return replace(
        parts, study=replace(parts.study, templates=files, settings=parts.study.settings | {"templates": "mine"})
    )


@pytest.mark.xdist_group("small")
def test_the_authors_templates_override_and_extend_ours(small):
    page = '{% extends "default/report.html.j2" %}{% block footer %}<p>Seed {{ study.seed }}!</p>{% endblock %}'
    html = rendered(with_templates(small, report_html_j2=page, setup_html_j2="Own setup.", more_css="b { top: 0 }"))[
        "report.html"
    ]
    assert all(part in html for part in (b"Seed 1!", b"Own setup.", b"b { top: 0 }", b"--ink"))
    with pytest.raises(TextError, match=r"mine/setup.html.j2, line 2: .*__class__"):
        rendered(with_templates(small, setup_html_j2="\n{{ study.__class__.__mro__ }}"))


@pytest.mark.xdist_group("small")
def test_past_its_budget_the_page_links_to_files_that_exist(small, monkeypatch):
    monkeypatch.setattr(placing, "BUDGET", 500_000)
    files = rendered(small)
    linked = set(re.findall(r'(?:src|href)="(?!data:|#)([^"]+)"', files["report.html"].decode()))
    assert len(files["report.html"]) < 650_000
    assert {name[-3:] for name in linked} == {"svg", "csv"}
    assert linked <= files.keys()


@pytest.mark.xdist_group("small")
def test_a_failed_check_stands_at_the_top(small):
    checks = [
        [check | {"verdict": "fail"} if check["name"] == "reward" else check for check in c]
        for c in small.comparison["checks"]
    ]
    words = words_of(rendered(replace(small, comparison=small.comparison | {"checks": checks}))["report.html"])
    assert words.index("✗ Failed: 3 of") < words.index("Findings")
