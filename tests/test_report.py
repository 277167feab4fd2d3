"""The report stays true for unusual studies, and users' text stays text."""

import base64
import csv
import io
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from helpers import ROOT, TEN_DRAWN, greedy, parts_of, program, rendered, save, study, words_of
from hypothesis import given, settings
from hypothesis import strategies as st

from mabreport.core.errors import TextError


def bernoulli(*means):
    return {"kind": "bernoulli", "means": list(means)}


def demo(*agents, **settings):
    return study(*agents, float16_demo=True, **settings)


@pytest.mark.parametrize(
    ("settings", "said", "unsaid"),
    [
        (
            demo(greedy([0.5, 0]), environment=bernoulli(0.9, 0.1), steps=1000),
            ["agrees with the line 0.9 − 0.4ε for ε-greedy, ε = 0.5", "ε = 0 has the lowest regret: 113 ± 55"],
            ["0.7 − 0.2"],
        ),
        (
            study(greedy([0.1, 0.5, 0.9]), environment=bernoulli(0.45, 0.5, 0.55), episodes=1000),
            ["falls short of the long-run line 0.55 − 0.05ε for ε-greedy, ε = 0.1 and 0.5"],
            ["agrees with the line"],
        ),
        (
            demo({"policy": "ucb"}, environment={"kind": "gaussian", "means": [-1.3, 0.7], "noise": 0}, episodes=1000),
            ["in place of 0.0000. A float64 accumulator repairs it."],
            [],
        ),
        (demo(environment=bernoulli(0.4)), ["on 1 Bernoulli arm.", "with a regret of 0"], ["falls short", "Lai"]),
        (demo(steps=1, episodes=1), ["1 episode of 1 step", "does not show the float16 fault"], ["± 0"]),
        (
            demo(greedy([0, 1]), environment=bernoulli(0.5, 0.5)),
            ["Every agent has the same regret"],
            ["has the lowest"],
        ),
        (
            demo(greedy([0, 1]), environment=bernoulli(0, 1), episodes=2),
            ["The data do not separate it from"],
            ["It is provably better on average than ε", "has the lowest regret:"],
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
    assert hostile["report.html"].count(b"<script") == 1  # our own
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
    settings = parts.study.settings | {"templates": "mine"}
    return rendered(replace(parts, study=replace(parts.study, templates=files, settings=settings)))["report.html"]


@pytest.mark.xdist_group("small")
def test_the_authors_templates_override_and_extend_ours(small):
    page = '{% extends "default/report.html.j2" %}{% block footer %}<p>Seed {{ study.seed }}!</p>{% endblock %}'
    setup = '{{ results.agents | length }} agents. {{ figure("regret") }} {% include "part.j2" %}'
    html = with_templates(small, report_html_j2=page, setup_html_j2=setup, part_j2="A part.", more_css="b { top: 0 }")
    assert all(part in html for part in (b"Seed 1!", b"3 agents.", b"A part.", b"b { top: 0 }", b"--ink"))
    assert html.index(b'id="figure-regret"') < html.index(b'id="theory"')


RELEASED_TEMPLATES = "agents checks discussion exploration findings float16 provenance results setup theory verdict"


@pytest.mark.xdist_group("small")
def test_every_released_template_can_still_be_replaced(tmp_path):
    (tmp_path / "t.md").write_text("Words.")
    parts = parts_of(demo(greedy([0, 0.5]), steps=1000, episodes=500, text=str(tmp_path / "t.md")))
    names = RELEASED_TEMPLATES.split()
    html = with_templates(parts, **{f"{name}_html_j2": f"Own {name}." for name in names})
    assert [name for name in names if f"Own {name}.".encode() not in html] == []


@pytest.mark.xdist_group("small")
@pytest.mark.parametrize(
    ("templates", "message"),
    [
        ({"setup_html_j2": "\n{{ study.__class__.__mro__ }}"}, r"mine/setup.html.j2, line 2: .*__class__"),
        ({"set-up_html_j2": "Mine."}, r"(?s)mine/set-up.html.j2: the report has no template.*mean setup.html.j2"),
        (
            {"report_html_j2": '{% extends "default/report.html.j2" %}\n{% block foot %}{% endblock %}'},
            r"(?s)mine/report.html.j2, line 2: .* has no block foot.*Did you mean footer",
        ),
        ({"findings_html_j2": "{{ found.leaders }}"}, r"mine/findings.html.j2, line 1: 'found' is undefined"),
    ],
)
def test_an_override_that_cannot_apply_is_an_error(small, templates, message):
    with pytest.raises(TextError, match=message):
        with_templates(small, **templates)


@pytest.mark.xdist_group("small")
def test_a_failed_check_stands_at_the_top(small):
    checks = [[replace(c, verdict="fail") if c.name == "reward" else c for c in run] for run in small.compared.checks]
    words = words_of(rendered(replace(small, compared=replace(small.compared, checks=checks)))["report.html"])
    assert words.index("✗ Failed: 3 of") < words.index("Findings")
    assert "Passed" not in words


def test_the_banner_counts_by_subject_and_names_an_unchecked_policy():
    parts = parts_of(study({"policy": "ucb"}, {"policy": str(ROOT / "config/count_bonus.py"), "bonus": 1}))
    page = rendered(parts)["report.html"]
    passed = Counter(check.subject for run in parts.compared.checks for check in run if check.verdict == "pass")
    banner = words_of(page).partition("Findings")[0]
    assert f"1 check of the policies and {passed['environment']} of the environment" in banner
    assert f"{passed['bookkeeping']} bookkeeping checks passed too. Nothing checked the policy of count_bonus" in banner
    assert b'class="banner pass"' not in page
    assert "policy not checked" in words_of(page)


@pytest.mark.xdist_group("small")
def test_the_reasons_are_grouped_where_the_banner_points(small):
    page = rendered(small)["report.html"].decode()
    reasons = words_of(page.partition('<h3 id="not-applied">')[2].partition("<details")[0].encode())
    unapplied = [check for run in small.compared.checks for check in run if check.verdict == "not_applicable"]
    assert 'href="#not-applied">for stated reasons' in page
    assert all(reasons.count(check.reason[1:]) == 1 and f'id="check-{check.name}"' in page for check in unapplied)
    assert len({check.reason for check in unapplied}) < len(unapplied)


def test_the_steps_of_the_provenance_rebuild_the_report(tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / "notes.md").write_text("Regret is {{ leader().regret() }}.")
    shutil.copy(ROOT / "config/count_bonus.py", home)
    original = parts_of(save(home, study({"policy": "count_bonus.py", "bonus": 1}, text="notes.md")))
    provenance = rendered(original)["report.html"].decode().partition('<section id="provenance">')[2]
    for link in re.findall(r"<a [^>]*base64[^>]*>", provenance):
        content = base64.b64decode(re.search(r'base64,([^"]*)', link)[1])
        (tmp_path / re.search(r'download="([^"]*)', link)[1]).write_bytes(content)
    assert rendered(parts_of(tmp_path / "study.yaml")) == rendered(original)


@settings(max_examples=25)
@given(st.data())
def test_any_small_study_gives_a_page_without_holes(data):
    kinds = [bernoulli(0.2, 0.8), bernoulli(0.5, 0.5), bernoulli(1), {"kind": "gaussian", "arms": 3}]
    kinds += [bernoulli(0.2, 0.8) | {"batch": [1, 7]}, {"kind": "gaussian", "arms": [1, 12], "best": 0, "gap": 0.5}]
    kinds += [bernoulli(0.2, 0.8) | {"changes": [{"step": 2, "means": [0.9, 0.1]}], "names": ["a", "b"]}]
    environments = data.draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=2, unique_by=str))
    entries = [greedy([0, 0.3]), greedy(0.1, decay=[None, 5], label="Decay"), {"policy": "ucb", "c": [0, 0.1, 30]}]
    described = {
        "environments": [environment | {"label": f"E{n}"} for n, environment in enumerate(environments)],
        "agents": data.draw(st.lists(st.sampled_from([*entries, {"policy": "ucb"}]), min_size=1, unique_by=str)),
        "steps": data.draw(st.sampled_from([2, 3, 150])),
        "episodes": data.draw(st.sampled_from([1, 2, 40])),
        "float16_demo": data.draw(st.booleans()),
    }
    page = rendered(parts_of(described))["report.html"]
    assert not re.search(r"\b(nan|inf|None|Undefined)\b", words_of(page))
    ids = re.findall(rb' id="([^"]*)"', page)
    assert len(set(ids)) == len(ids)
    assert set(re.findall(rb'href="#([^"]*)"', page)) <= set(ids)
