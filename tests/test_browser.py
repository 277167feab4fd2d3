"""The report as a reader meets it: in a browser, at a desk and on a phone, in dark mode and in print."""

import io
import re

import numpy as np
import pytest
from helpers import greedy, parts_of, program, rendered, study
from PIL import Image
from playwright.sync_api import sync_playwright

from mabreport.report import exhibits

pytestmark = pytest.mark.xdist_group("browser")
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
MARKUP = "<img src=x> & 'a' | b"
LONG = "ε-greedy that explores for a long while, ε = 0.5"


@pytest.fixture(scope="module")
def parts():
    agents = greedy(0, label="greedy"), greedy(0.1, label=MARKUP), greedy(0.5, label=LONG)
    return parts_of(study(*agents, steps=2000, episodes=300))


@pytest.fixture(scope="module")
def files(parts):
    return rendered(parts)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium", "chromium-browser", "google-chrome"))


@pytest.fixture
def visit(browser, files, tmp_path):
    """Opens the report by itself and offline. No page may complain, or ask for anything else."""
    pages, complaints = [], []

    def visit(device=DESKTOP, html=files["report.html"], anchor="", **options):
        (file := tmp_path / "report.html").write_bytes(html)
        pages.append(page := browser.new_page(offline=True, **device, **options))
        page.set_default_timeout(20_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("request", lambda ask: ask.url.startswith(("data:", file.as_uri())) or complaints.append(ask.url))
        page.goto(file.as_uri() + anchor)
        return page

    yield visit
    for page in pages:
        page.context.close()
    assert not complaints


def unfold(page):
    page.eval_on_selector_all("details", "all => all.forEach(details => details.open = true)")


def over_tick(page, label):
    """A point in the first regret panel, above this label of its step axis."""
    panel = page.locator("#figure-regret .panel").first
    panel.evaluate("panel => panel.scrollIntoView()")
    tick = panel.locator(".x-ticks text").get_by_text(label, exact=True).bounding_box()
    return tick["x"] + tick["width"] / 2, tick["y"] - 60


def readout(page):
    rows = page.eval_on_selector_all(".readout p", "all => all.map(p => [1, 2].map(i => p.children[i].textContent))")
    return page.inner_text(".readout header"), dict(rows)


def row_at(csv, step):
    return next(row for row in np.genfromtxt(io.BytesIO(csv), delimiter=",", names=True) if row["step"] == step)


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["pointing", "tapping"])
def test_a_curve_shows_each_agents_value(visit, parts, files, device):
    page = visit(device)
    (page.touchscreen.tap if device is PHONE else page.mouse.move)(*over_tick(page, "1,000"))
    heading, values = readout(page)
    assert heading == "step 1,000"
    assert list(values) == sorted(values, key=lambda name: -float(values[name].split()[0]))
    for run in parts.study.runs:
        truth = row_at(files[f"agents/{run.id}/curves.csv"], 1000)
        mean, margin = values[run.label].split("\u00a0±\u00a0")
        assert float(mean) == round(truth["regret"], len(mean.partition(".")[2]))
        assert float(margin) == float(f"{truth['regret_high'] - truth['regret']:.2g}")
        assert f">{values[run.label]}<" in files["report.html"].decode()  # as in the table of horizons
    box = page.locator(".readout").bounding_box()
    assert 0 <= box["x"] <= box["x"] + box["width"] <= device["viewport"]["width"]


def test_the_legend_singles_out_a_line_and_the_keyboard_reads_it(visit):
    page = visit()
    panel = page.locator("#figure-regret .panel > svg").first
    faint = "all => all.filter(series => getComputedStyle(series).opacity < 0.5).map(series => series.dataset.name)"
    entry = page.locator("#figure-regret").get_by_role("button", name=MARKUP)
    entry.click()
    assert {"greedy", LONG, MARKUP}.intersection(panel.locator(".series").evaluate_all(faint)) == {"greedy", LONG}
    panel.press("ArrowLeft")
    heading, values = readout(page)
    assert (heading, list(values)) == ("step 2,000", [MARKUP])
    entry.press("Enter")
    assert panel.locator(".series").evaluate_all(faint) == []


def test_dark_mode_keeps_each_colour_and_turns_the_ink(visit):
    page, looks = visit(), {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        panel = page.locator("#figure-regret .panel > svg").first
        pixels = np.array(Image.open(io.BytesIO(panel.screenshot())).convert("RGB")).reshape(-1, 3).astype(int)
        for colour in panel.locator(".series[color]").evaluate_all("all => all.map(s => s.getAttribute('color'))"):
            assert (np.abs(pixels - list(bytes.fromhex(colour[1:]))).max(axis=1) < 4).sum() > 50
        ink = panel.locator("text").first.evaluate("text => getComputedStyle(text).fill")
        looks[scheme] = np.median(pixels), int(re.search(r"\d+", ink)[0])
    assert looks["light"][0] > 200 > 60 > looks["light"][1]
    assert looks["dark"][0] < 60 < 200 < looks["dark"][1]


def test_a_desktop_opens_on_the_findings_beside_a_picture_and_cuts_nothing(visit):
    page = visit(java_script_enabled=False)
    findings, picture = (page.locator(f".opening {part}").first.bounding_box() for part in (".findings", ".panel"))
    assert findings["x"] + findings["width"] <= picture["x"]
    assert picture["y"] + 300 < 800
    unfold(page)
    assert page.eval_on_selector_all(".scroll", "all => all.filter(s => s.scrollWidth > s.clientWidth).length") == 0
    outside = """all => all.filter(text => {
        const own = text.getBoundingClientRect(), around = text.closest('.panel').getBoundingClientRect();
        return own.left < around.left - 1 || own.right > around.right + 1 || own.bottom > around.bottom + 1;
    }).map(text => text.textContent)"""
    assert page.eval_on_selector_all(".panel text", outside) == []
    assert page.locator(".panel > svg[role=img][aria-label]").count() == page.locator(".panel").count() > 30


def test_a_phone_opens_on_the_findings_and_keeps_each_rows_name_in_view(visit):
    page = visit(PHONE)
    missing_the_line = page.locator(".findings li", has_text="short of the line").bounding_box()
    assert missing_the_line["y"] + 48 < 667
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    row = page.locator("#table-summary tbody tr", has_text=LONG)
    name = row.locator("td").first.bounding_box()
    edges = page.eval_on_selector_all(
        ".scroll th:nth-child(2)", "all => all.map(th => th.getBoundingClientRect().right)"
    )
    assert max(edges) <= 375 - 15
    assert page.locator("#table-summary .scroll").evaluate("table => (table.scrollLeft = 999, table.scrollLeft)") > 0
    assert row.locator("td").first.bounding_box()["x"] == name["x"]


def test_downloads_say_whose_they_are_and_excel_can_tell_their_encoding(visit, parts, files):
    page, run = visit(), parts.study.runs[2]
    names = page.eval_on_selector_all("a.data", "all => all.map(link => link.download)")
    assert len(set(names)) == len(names)
    unfold(page)
    for anchor, name, path in [
        ("table-summary", "summary-table.csv", "tables/summary.csv"),
        (f"figure-{run.id}-overlaid", f"{run.id}-overlaid.csv", f"agents/{run.id}/overlaid.csv"),
    ]:
        with page.expect_download() as download:
            page.locator(f"[id='{anchor}'] a.data").click()
        assert download.value.suggested_filename == name
        assert download.value.path().read_bytes() == b"\xef\xbb\xbf" + files[path]
        assert files[path][:1].isalpha()


@pytest.mark.parametrize("script", [True, False])
def test_a_link_into_a_folded_section_shows_its_target(visit, parts, script):
    run = parts.study.runs[1].id
    for anchor in (f"figure-{run}-overlaid", f"agent-{run}"):
        page = visit(anchor=f"#{anchor}", java_script_enabled=script)
        assert page.locator(f"[id='{anchor}'] .panel").first.evaluate("panel => panel.checkVisibility()")
        assert -1 <= page.locator(f"[id='{anchor}']").bounding_box()["y"] < 800


def test_print_unfolds_everything_within_the_papers_width(visit):
    page = visit({"viewport": {"width": 700, "height": 1000}}, color_scheme="dark")
    page.emulate_media(media="print")
    assert page.eval_on_selector_all(".panel", "all => all.every(panel => panel.checkVisibility())")
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


@pytest.mark.parametrize(("share", "endings"), [(0.8, {"csv"}), (0.4, {"svg", "csv"})])
def test_past_its_budget_the_page_says_so_and_links_to_files_that_exist(parts, files, monkeypatch, share, endings):
    budget = share * len(files["report.html"])
    monkeypatch.setattr(exhibits, "BUDGET", budget)
    files = rendered(parts)
    page = files["report.html"].decode()
    linked = set(re.findall(r'(?:src|href)="(?!data:|#|http)([^"]+)"', page))
    assert len(files["report.html"]) < budget + 50_000
    assert {name[-3:] for name in linked} == endings
    assert linked <= files.keys()
    assert "To keep this file small" in page
    assert not [name for name in linked if name.startswith("figures/") and name.endswith(".svg")]


def test_a_table_of_many_environments_is_cut_into_blocks_that_fit(visit):
    agents = {"policy": "ucb", "label": LONG}, greedy(1)
    environment = {"kind": "bernoulli", "means": [[0.9, worse / 100] for worse in range(10, 88, 6)]}
    html = rendered(parts_of(study(*agents, environment=environment, steps=20, episodes=20)))["report.html"]
    page = visit(html=html)
    blocks = page.locator("#table-regret .scroll")
    assert blocks.count() > 1
    assert blocks.evaluate_all("all => all.every(block => block.scrollWidth <= block.clientWidth)")
    assert page.locator("#table-regret th").count() == 13 + blocks.count()
    assert page.locator("#table-regret td:first-child", has_text=LONG).count() == blocks.count()
