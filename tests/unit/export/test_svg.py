import re
from xml.etree import ElementTree

import numpy as np
import pytest

from forecast.export import files, svg
from forecast.presentation import charts
from forecast.presentation.time_chart import build_time_chart
from tests.support.data import analyze_data

WIDTH, HEIGHT = 350, 300
SCALES = {"M": "e6", "B": "e9", "T": "e12"}


def draw_history(analysis, values, **options):
    chart = build_time_chart(analysis.subject, "", {"History": (0, np.array(values, float))}, **options)
    return ElementTree.fromstring(svg.draw_chart(chart, WIDTH, HEIGHT))


def list_line_segments(root):
    segments = root.find("*[@data-line]").get("d").split("M")[1:]
    return [np.array([point.split(",") for point in segment.split()], float) for segment in segments]


@pytest.mark.parametrize(
    "values",
    [
        [5],
        [0, 0],
        [7, 7 + 1e-13],
        [-3, 8, 2],
        [0.0011, 0.0019],
        [9e5, 1.6e6],
        [-4e9, 2e9],
        [1e6, 1.001e6],
        [2e13, 9e13],
    ],
)
def test_y_axis_labels_give_the_value_of_each_point(analysis, values):
    root = draw_history(analysis, values)
    labels = root.findall("*[@text-anchor='end']")
    ticks = [float(re.sub("[MBT]", lambda match: SCALES[match[0]], label.text.replace(",", ""))) for label in labels]
    positions = [float(label.get("y")) - svg.FONT_SIZE / 3 for label in labels]
    assert 2 <= len(set(ticks)) == len(ticks) <= svg.MAX_Y_INTERVALS + 1
    slope, intercept = np.polyfit(ticks, positions, 1)
    assert slope < 0
    assert list_line_segments(root)[0][:, 1] == pytest.approx(slope * np.array(values) + intercept, abs=0.2)


def test_line_breaks_at_missing_values(analysis):
    assert list(map(len, list_line_segments(draw_history(analysis, [1, 2, np.nan, 4, 5, 6, np.nan])))) == [2, 3]


@pytest.mark.parametrize("period_count", [2, 13, 40, 150])
def test_x_axis_labels_are_inside_the_drawing_and_apart(analysis, period_count):
    labels = draw_history(analysis, range(period_count)).findall("*[@text-anchor='middle']")
    centres, label_width = np.array([float(label.get("x")) for label in labels]), len("Jan 2024") * svg.FONT_SIZE * 0.55
    assert len(labels) >= 2 and np.diff(centres).min() > label_width
    assert label_width / 2 <= centres[0] and centres[-1] <= WIDTH - label_width / 2


def test_user_text_stays_text(analysis):
    root = draw_history(analysis, [1, 2], title=("<script>&\0", ""), labels={"History": "</text><a>"})
    assert {"<script>& ", "</text><a>"} <= set(root.itertext())


def test_range_of_one_period_is_a_bar():
    analysis = analyze_data([3, 5, 4, 6, 5, 7], horizon=1)
    root = ElementTree.fromstring(svg.draw_chart(charts.build_forecast_chart(analysis), WIDTH, HEIGHT))
    assert float(root.find("*[@opacity]").get("stroke-width")) > 0
    assert files.build_report(analysis, ".png", "\x07 " + "long title " * 18).startswith(b"\x89PNG")
