"""The default study at full size, through `snakemake`, and its page in a browser."""

import json
import math
import re

import numpy as np
import pytest
from builds import jobs_in
from helpers import ROOT, contents, execute, program, words_of
from playwright.sync_api import sync_playwright

from mabreport import evaluate, load

pytestmark = pytest.mark.xdist_group("flagship")
SNAKEMAKE = ("snakemake", "--snakefile", ROOT / "Snakefile", "--cores")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flagship")
    output = execute(folder, *SNAKEMAKE, 4)
    across = dict.fromkeys(["compare", "overview", "render", "check"], 1)
    assert jobs_in(output) == dict.fromkeys(["simulate", "reduce", "plot"], 6) | across
    assert output.endswith("0 fail, 6 do not apply.\nReport: results/egreedy/report.html\n")
    assert len(output.splitlines()) <= 40
    assert sum(log.stat().st_size > 0 for log in folder.glob(".mabreport/logs/*/*.log")) == 22
    return folder / "results/egreedy"


@pytest.fixture(scope="module")
def agents(results):
    return json.loads((results / "results.json").read_bytes(), parse_constant=pytest.fail)["agents"]


def test_means_match_the_published_ones(agents):
    published = [
        [0.556, 0.566, 0.649, 0.600, 0.550, 0.500],
        [0.061, 0.093, 0.300, 0.300, 0.300, 0.300],
        [0.158, 0.224, 0.501, 0.500, 0.500, 0.500],
        [0.336, 0.386, 0.700, 0.700, 0.700, 0.700],
    ]
    for agent, column in zip(agents, zip(*published, strict=True), strict=True):
        for ours, theirs in zip([agent["final"]["mean_reward"], *agent["final"]["estimates"]], column, strict=True):
            assert abs(ours["mean"] - theirs) < 0.0005 + 4 * ours["std"] * math.sqrt(2 / 1000)


@pytest.mark.parametrize(
    ("key", "published"),
    [
        (
            "naive_std",
            [
                [0.151, 0.142, 0.011, 0.051, 0.037, 0.005],
                [0.115, 0.163, 0.022, 0.020, 0.024, 0.023],
                [0.240, 0.254, 0.017, 0.012, 0.010, 0.009],
                [0.353, 0.344, 0.037, 0.037, 0.037, 0.038],
            ],
        ),
        (
            "float64_std",
            [
                [0.156, None, 0.005, 0.005, 0.005, 0.005],
                [0.121, None, 0.016, 0.012, 0.009, 0.008],
                [0.233, None, 0.018, 0.012, 0.010, 0.009],
                [0.350, None, 0.005, 0.005, 0.007, 0.008],
            ],
        ),
    ],
)
def test_stds_match_the_published_ones(agents, key, published):
    """Two stds of 1,000 episodes differ with a standard error of about 1/√1000 of their size."""
    for agent, column in zip(agents, zip(*published, strict=True), strict=True):
        for ours, theirs in zip([agent["precision"], *agent["precision"]["estimates"]], column, strict=True):
            assert theirs is None or abs(ours[key] - theirs) < 0.0005 + 4 * theirs / math.sqrt(1000)


def test_the_float16_fault_is_the_running_sums(agents):
    for precision in (agent["precision"] for agent in agents[2:5]):
        assert precision["predicted_naive_std"] == pytest.approx(precision["naive_std"], rel=0.02)
        assert sum(precision["error"].values()) == pytest.approx(precision["naive_std"] - precision["true_std"])
    assert agents[3]["precision"]["mean_inside_std"] == pytest.approx(0.548, abs=0.001)
    assert [agent["precision"]["shows_fault"] for agent in agents] == [False, False, True, True, True, False]
    assert all(a["final"]["mean_reward"]["std"] == pytest.approx(a["precision"]["true_std"]) for a in agents)


def test_the_line_is_checked_where_it_applies(agents):
    lines = [check for agent in agents for check in agent["checks"] if check["name"] == "line"]
    assert [line["verdict"] for line in lines] == ["not_applicable"] * 2 + ["pass"] * 4
    assert [line["expected"] for line in lines[2:]] == pytest.approx([0.65, 0.6, 0.55, 0.5])
    assert all(line["tolerance"] < 0.002 for line in lines[2:])


def test_the_report_is_small_and_opens_on_its_findings(results):
    page = (results / "report.html").read_bytes()
    assert len(page) < 4e6
    opening = words_of(page).partition("Setup A pull pays")[0]
    assert "agrees with the line 0.7 − 0.2ε for ε-greedy, ε = 0.25, 0.5, 0.75 and 1" in opening
    assert "falls short of the line for ε-greedy, ε = 0 and 0.0001" in opening
    assert opening.count("✓ policy and environment; short of the line") == 2


def test_a_number_is_rounded_alike_wherever_it_stands(results, agents):
    regret = agents[2]["final"]["regret"]
    exact = f"{regret['mean']:.2f} ± {regret['ci'][1] - regret['mean']:.2f}"
    words = words_of((results / "report.html").read_bytes())
    assert set(re.findall(r"\b506(?:\.\d+)? ± [\d.]*\d", words)) == {exact}
    assert words.count(exact) >= 4
    assert exact.replace(" ± ", r"}{\pm ") in (results / "values.tex").read_text("utf-8")


def test_the_three_number_example(results):
    ways = json.loads((results / "results.json").read_bytes())["theory"]["float16_example"]
    assert [way["std"] for way in ways] == pytest.approx([0.0012472191, 0.0013809204, 0.0012179874], abs=6e-11)


def test_one_core_in_another_folder_gives_the_same_bytes(results, tmp_path):
    (tmp_path / "matplotlibrc").write_text("lines.linewidth: 9\nfont.size: 30\nsavefig.bbox: tight\n")
    execute(tmp_path, *SNAKEMAKE, 1)
    assert contents(tmp_path / "results/egreedy") == contents(results)


def test_evaluate_and_load_give_the_same_numbers(results):
    direct, stored = evaluate(ROOT / "config/egreedy.yaml"), load(results)
    assert direct.summary == stored.summary
    for table in ("curves", "arms", "episodes"):
        np.testing.assert_equal(getattr(direct, table)(2), getattr(stored, table)("ε-greedy, ε = 0.25"))


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_works_offline(results, tmp_path, width):
    (alone := tmp_path / "report.html").write_bytes((results / "report.html").read_bytes())
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium", "chromium-browser", "google-chrome"))
        page, complaints, requests = browser.new_page(viewport={"width": width, "height": 800}, offline=True), [], []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(alone.as_uri())
        page.eval_on_selector_all("details", "all => all.forEach(details => details.open = true)")
        ids = page.eval_on_selector_all("[id]", "all => all.map(element => '#' + element.id)")
        links = page.eval_on_selector_all("a", "all => all.map(link => link.getAttribute('href'))")
        charts = page.eval_on_selector_all(".panel svg", "all => all.map(chart => chart.getBBox().width > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert not complaints
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
    assert len(set(ids)) == len(ids)
    assert {link for link in links if not link.startswith("data:")} <= set(ids)
    assert len(charts) > 90
    assert all(charts)
