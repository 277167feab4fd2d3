"""A picture shows its data, tells its lines apart, and keeps labels as text."""

import csv
import io
import json
import re
import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mabreport.exhibits.axes import data_range, ticks
from mabreport.exhibits.drawing import draw, matplotlib_figure
from mabreport.exhibits.figure import AGENT_COLOURS, ARM_COLOURS, GREY, INK, SLATE, Figure, Mark, Panel, Series

STEPS = np.r_[1:101, 110:2001:10]
A_THIRD_OF_A_POINT = 3.4


def figure_of(*series, **options):
    return Figure("f", "A figure", "", [Panel("p", "step", "regret", list(series), **options)])


def curve(number, height):
    y = height * np.sqrt(STEPS) * (1 + 0.1 * np.sin(STEPS / 40))
    return Series(f"agent {number}", STEPS, y, AGENT_COLOURS[number], "line", 0.9 * y, 1.1 * y, dashes=number)


def drawn(figure, file="f.svg"):
    return ElementTree.fromstring(draw([figure], pdf=False)[file])


def having(element, name):
    return element.findall(f".//*[@class='{name}']")


def series_in(picture, label):
    return next(series for series in having(picture, "series") if series.get("data-name") == label)


def strokes(series, part):
    """Each stroke of a path, as rows of x and y. A marker counts as its centre."""
    for stroke in re.findall("M[^Mmz]*", having(series, part)[0].get("d")):
        yield np.array(re.findall(r"-?\d+", stroke), float).reshape(-1, 2).cumsum(axis=0)


def placed(picture, axis, values, log=False):
    """Where a reader would look for these values, going by the labels of the ticks alone."""
    labels, scale = having(picture, f"{axis}-ticks")[0], np.log if log else np.asarray
    numbers = [float(label.text.replace(",", "").replace("−", "-")) for label in labels]
    places = [float(label.get(axis)) - 35 * (axis == "y") for label in labels]  # a baseline lies below the middle
    line = np.polyfit(scale(numbers), places, 1)
    return np.polyval(line, scale(values)) - float(having(picture, "plot")[0].get(axis))


@pytest.mark.parametrize(("log_x", "log_y"), [(False, False), (True, False), (True, True)])
def test_lines_and_bands_pass_through_their_data(log_x, log_y):
    curves = [curve(0, 1), curve(1, 7)]
    picture = drawn(figure_of(*curves, log_x=log_x, log_y=log_y))
    for series in curves:
        group, xs = series_in(picture, series.label), placed(picture, "x", STEPS, log_x)
        (line,), (band,) = strokes(group, "line"), strokes(group, "area")
        turn = band[:, 0].argmax() + 1
        assert group.get("color") == series.colour
        for path, values in ((line, series.y), (band[:turn], series.low), (band[turn:][::-1], series.high)):
            ys = placed(picture, "y", values, log_y)
            nearby = [np.interp(xs + shift, *path.T) for shift in (-1, 0, 1)]  # ticks and points are both rounded
            assert np.all(ys > np.min(nearby, axis=0) - A_THIRD_OF_A_POINT)
            assert np.all(ys < np.max(nearby, axis=0) + A_THIRD_OF_A_POINT)


def test_a_spike_of_one_step_and_a_gap_survive():
    y = np.ones(len(STEPS))
    y[10], y[[150, 152]] = 2, np.nan
    picture = drawn(figure_of(Series("a", STEPS, y)))
    before, *_, after = strokes(series_in(picture, "a"), "line")
    (between,) = strokes(series_in(picture, "a"), "markers")
    assert before[:, 1].min() == pytest.approx(placed(picture, "y", 2), abs=2)
    assert [before[-1, 0], between[0, 0], after[0, 0]] == pytest.approx(placed(picture, "x", STEPS[149:154:2]), abs=2)


def test_boxes_lie_beside_their_names():
    names = ["first", "a second agent, with a long name = 1"]
    boxes = [
        Series(name, [row], [20.0 + row], INK, "boxes", [1.0], [90.0 * (row + 1)], quartiles=([10.0], [40.0 + 9 * row]))
        for row, name in enumerate(names)
    ]
    files = draw([figure_of(*boxes, x_names=names)], pdf=False)
    picture = ElementTree.fromstring(files["f.svg"])
    box, top = series_in(picture, names[1]), float(having(picture, "plot")[0].get("y"))
    xs = np.unique(np.concatenate(list(strokes(box, "whiskers")))[:, 0])
    assert xs == pytest.approx(placed(picture, "x", [1, 10, 21, 49, 180]), abs=2)
    _, *lines = having(picture, "y-ticks")[0]
    assert " ".join(line.text for line in lines) == names[1]
    middle = np.mean([float(line.get("y")) for line in lines]) - 35 - top
    assert next(strokes(box, "markers"))[0, 1] == pytest.approx(middle, abs=2)
    rows = list(csv.DictReader(io.StringIO(files["f.csv"].decode())))
    assert [rows[1][f"regret ({part})"] for part in ("median", "upper quartile", "high")] == ["21.0", "49.0", "180.0"]


def test_dots_by_category_name_every_row_and_do_not_hide_each_other():
    names = [f"a problem with a long name, {number}" for number in range(20)]
    dots = [Series(label, range(20), np.arange(20.0), INK, "dots") for label in "ab"]
    picture = drawn(figure_of(*dots, x_names=names))
    assert " ".join(line.text for line in having(picture, "y-ticks")[0]) == " ".join(names)
    first, second = (np.concatenate(list(strokes(series_in(picture, label), "markers"))) for label in "ab")
    assert first[:, 0] == pytest.approx(placed(picture, "x", range(20)), abs=2)
    assert np.all(np.diff(np.column_stack([first[:, 1], second[:, 1]]).ravel()) > 50)


def test_a_marks_text_keeps_off_the_line():
    for slope in (-1, 1):
        line = Series("a", [0, 1], [-slope, slope], INK, "joined")
        picture = drawn(figure_of(line, marks=(Mark("the lowest regret", 0.5, 0),)))
        ring, text = having(picture, "mark")[0]
        x, y = map(float, re.findall(r"\d+", ring.get("d"))[:2])
        assert (float(text.get("x")) - x) * (float(text.get("y")) - y) * slope > 0


def test_dots_bars_and_marks_stand_at_their_values():
    dots = [Series(f"agent {i}", [0.1 * i], [50.0 - 9 * i], INK, "dots", [20.0], [60.0], dashes=i) for i in range(3)]
    picture = drawn(figure_of(*dots, marks=(Mark("best", 0.2, 32), Mark("change", 0.05))))
    x, y = placed(picture, "x", [0.2, 0.05]), placed(picture, "y", [32, 20, 60])
    assert next(strokes(series_in(picture, "agent 2"), "markers"))[0] == pytest.approx([x[0], y[0]], abs=2)
    assert next(strokes(series_in(picture, "agent 2"), "whiskers"))[:, 1] == pytest.approx(y[1:], abs=2)
    (ring, best), (rule, change) = having(picture, "mark")
    assert (best.text, change.text) == ("best", "change")
    assert [float(n) for n in re.findall(r"\d+", ring.get("d"))[:2]] == pytest.approx([x[0], y[0]], abs=2)
    assert float(re.findall(r"\d+", rule.get("d"))[0]) == pytest.approx(x[1], abs=2)

    picture = drawn(figure_of(Series("share", np.array([0.0, 1, 3]), np.array([0.25, 0.75]), SLATE, "bars")))
    (outline,) = strokes(series_in(picture, "share"), "area")
    assert outline[:, 0] == pytest.approx(placed(picture, "x", [0, 0, 1, 1, 3, 3]), abs=2)
    assert outline[:, 1] == pytest.approx(placed(picture, "y", [0, 0.25, 0.25, 0.75, 0.75, 0]), abs=2)


def test_the_legend_lists_lines_as_they_end_and_each_has_its_own_dashes():
    heights = [3, 9, 1, 5, 7, 2, 8, 4, 6]
    theory = Series("theory", STEPS, np.full(len(STEPS), 1e4), INK, "dashed")
    picture = drawn(figure_of(*(curve(*pair) for pair in enumerate(heights)), theory))
    by_height = [f"agent {number}" for number in np.argsort(heights)[::-1]]
    assert [entry.get("data-entry") for entry in having(picture, "entry")] == ["theory", *by_height]
    for entry in having(picture, "entry"):
        sample, line = having(entry, "line")[0], having(series_in(picture, entry.get("data-entry")), "line")[0]
        assert sample.get("stroke-dasharray") == line.get("stroke-dasharray")
    assert len({line.get("stroke-dasharray") for line in having(having(picture, "plot")[0], "line")}) == 10


def test_small_multiples_share_one_legend_and_line_up():
    panels = [Panel(str(k), "step", "regret", [curve(0, 10**k), curve(k, 1)], "t " * 9 * k, small=True) for k in (1, 2)]
    figure = Figure("f", "", "", panels, shared_legend=True)
    first, second, legend = (drawn(figure, file) for file in ("f-1.inline", "f-2.inline", "f.legend.inline"))
    assert len(having(drawn(figure, "f-1.svg"), "entry")) == 2  # the file may be used by itself
    assert not having(first, "entry")
    assert [entry.get("data-entry") for entry in having(legend, "entry")] == ["agent 0", "agent 1", "agent 2"]
    assert len({tuple(map(having(p, "plot")[0].get, ("x", "y", "width", "height"))) for p in (first, second)}) == 1


def linear_rgb(colour):
    channels = np.array(list(bytes.fromhex(colour[1:]))) / 255
    return np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)


def contrast(*colours):
    """As WCAG defines it."""
    darker, lighter = sorted(linear_rgb(colour) @ [0.2126, 0.7152, 0.0722] for colour in colours)
    return (lighter + 0.05) / (darker + 0.05)


def test_every_colour_shows_on_white_and_in_dark_mode():
    assert len(ARM_COLOURS) == 10
    for colour in (*AGENT_COLOURS, *ARM_COLOURS, GREY, SLATE):
        assert contrast(colour, "#141414") >= 3, colour
        assert contrast(colour, "#ffffff") >= 2.2, colour
    for palette in (AGENT_COLOURS, ARM_COLOURS):
        assert min(np.linalg.norm(linear_rgb(a) - linear_rgb(b)) for a, b in combinations(palette, 2)) > 0.15


def test_a_curve_can_be_read_at_round_steps_and_at_its_marks():
    regret = Series("a", STEPS, STEPS / 3, INK, "line", STEPS / 3 - 0.954, STEPS / 3 + 0.954)
    rate = Series("b", STEPS, 0 * STEPS + 0.01, INK, "line", 0 * STEPS + 0.002, 0 * STEPS + 0.05)
    without_band = Series("c", STEPS, STEPS / 3, margins=STEPS / 81)
    for log_x in (False, True):
        picture = drawn(figure_of(regret, rate, without_band, log_x=log_x, marks=(Mark("spike", 97, 1),)))
        headings, xs, _ = zip(*json.loads(having(picture, "plot")[0].get("data-stops")), strict=True)
        assert {"step 1", "step 97", "step 500", "step 1,000", "step 2,000"} <= set(headings)
        at = headings.index("step 1,000")
        assert xs[at] == pytest.approx(placed(picture, "x", 1000, log_x), abs=2)
        values = [series.get("data-values").split("|")[at] for series in having(picture, "series")]
        assert values == ["333.33\u00a0±\u00a00.95", "0.010 (0.002 to 0.050)", "333\u00a0±\u00a012"]


@settings(max_examples=40)
@given(
    st.lists(st.floats(-1e15, 1e15) | st.sampled_from([np.nan, np.inf, 0.0]), min_size=1, max_size=12),
    st.sampled_from(["line", "dashed", "dots", "rings", "joined"]),
    st.booleans(),
    st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("<&'\"|\n$"), max_size=80),
)
@example([1.0, 1e-308], "line", True, "</text><script>'\"&\x07")
def test_any_values_and_any_label_give_a_well_formed_picture(values, style, log, label):
    y = np.array(values)
    series = Series(label, np.arange(len(y)), y, INK, style, y - 1, y + 1)
    picture = drawn(figure_of(series, title=label, log_x=log, log_y=log, marks=(Mark(label, 0, values[0]),)))
    assert {element.tag.split("}")[1] for element in picture.iter()} <= {"svg", "g", "rect", "path", "text"}
    assert not [path for path in picture.iterfind(".//*[@d]") if re.search("nan|inf", path.get("d"))]
    assert isinstance(json.loads(having(picture, "plot")[0].get("data-stops")), list)


@given(st.floats(-1e9, 1e9), st.floats(1e-6, 1e9), st.booleans(), st.integers(3, 6))
def test_ticks_lie_on_the_axis_and_say_their_values(start, length, log, parts):
    low, high = data_range([[start, start + length]], log, 0.05)
    values, labels = ticks((low, high), log, parts)
    assert len(values) >= 1
    assert len(set(labels)) == len(labels)
    assert all(low - 1e-15 * abs(low) <= value <= high + 1e-15 * abs(high) for value in values)
    if not log:
        read = [float(label.replace(",", "").replace("−", "-")) for label in labels]
        assert read == pytest.approx(values, rel=0, abs=(high - low) / 100)


def test_a_notebook_gets_every_panel_with_its_data_and_keeps_its_settings():
    panels = [Panel(str(k), "step", "regret", [curve(0, k), curve(1, 2 * k)], log_x=k == 2) for k in (1, 2)]
    with mpl.rc_context({"font.size": 23}):
        before = mpl.rcParams.copy()
        picture = matplotlib_figure(Figure("f", "", "", panels))
        assert dict.items(mpl.rcParams) == dict.items(before)
    assert [axes.get_xscale() for axes in picture.axes] == ["linear", "log"]
    for axes, panel in zip(picture.axes, panels, strict=True):
        plotted = {line.get_label(): line.get_xydata() for line in axes.lines}
        np.testing.assert_equal(plotted, {s.label: np.column_stack([s.x, s.y]) for s in panel.series})
    assert picture._repr_png_().startswith(b"\x89PNG")


def test_the_pages_figures_need_no_matplotlib():
    code = """
import sys
from mabreport.exhibits import drawing, figure as f
drawing.draw([f.Figure("f", "", "", [f.Panel("p", "x", "y", [f.Series("a", [1, 2], [3, 4])])])], pdf=False)
sys.exit("matplotlib" in sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)
