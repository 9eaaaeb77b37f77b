"""Draws a time chart as SVG, in the styles of the page. Lengths are in pixels."""

import math
import re
import textwrap
import unicodedata
from dataclasses import dataclass, replace
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from forecast.core.arrays import Floats
from forecast.presentation import chart_styles
from forecast.presentation.chart_styles import BAND_OPACITIES, GREY, GRID_COLOUR, LINE_STYLES, ORANGE, RED, LineStyle
from forecast.presentation.formatting import AmountFormatter
from forecast.presentation.time_chart import TimeChart

FONT_SIZE, LINE_HEIGHT, GAP, TEXT_COLOUR = 12, 18, 6, "#1c2430"
# An estimate of the mean width of a character that is not East Asian, as a share of FONT_SIZE.
CHARACTER_WIDTH = 0.62
MAX_LEGEND_LABEL_LENGTH = 26
MAX_Y_INTERVALS = 7
# The space above and below the data, as a share of their range; and the least range, as a share of their magnitude.
Y_PADDING, MIN_Y_RANGE = 0.04, 1e-4
SCALE_SUFFIXES = {10**12: "T", 10**9: "B", 10**6: "M"}
# The bounds of the area of a marker on a line, which shrinks with the number of periods.
DENSE_MARKER_SIZES = (6, 50)
# The vertices of each marker, for a radius of 1.
POLYGONS: dict[str, list[tuple[float, float]]] = {
    "square": [(-1, -1), (1, -1), (1, 1), (-1, 1)],
    "diamond": [(-1, 0), (0, -1), (1, 0), (0, 1)],
    "triangle-up": [(0, -0.87), (1, 0.87), (-1, 0.87)],
    "triangle-down": [(0, 0.87), (1, -0.87), (-1, -0.87)],
    "triangle-right": [(0.87, 0), (-0.87, 1), (-0.87, -1)],
    "cross": [
        (sign * x, sign * y)
        for sign in (1, -1)
        for x, y in [(-1, -0.4), (-0.4, -0.4), (-0.4, -1), (0.4, -1), (0.4, -0.4), (1, -0.4)]
    ],
}
_INVALID_XML_CHARACTERS = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class _Scale:
    """Maps `domain` linearly to `pixels`."""

    domain: tuple[float, float]
    pixels: tuple[float, float]

    def to_pixels(self, values: Any) -> Any:
        (low, high), (start, end) = self.domain, self.pixels
        return start + (values - low) / (high - low) * (end - start)


def draw_chart(chart: TimeChart, width: int, height: int, font_family: str = "inherit") -> str:
    """Return an `svg` element. Its `data-left` and `data-right` are the outer edges of the first and last period."""
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}", fill=TEXT_COLOUR)
    root.attrib |= {"font-family": font_family, "font-size": str(FONT_SIZE)}
    names = [*chart.lines, *(f"{band} {edge}" for band in chart.bands for edge in ("low", "high"))]
    columns = {name: chart.columns[name] for name in names}
    periods = chart.columns["x"]
    zero = [[0.0]] if chart.stems and not chart.stems[1] else []
    domain = _compute_domain(np.concatenate([*columns.values(), *zero]))
    y_ticks = _select_y_ticks(*domain, chart.formatter)
    left = max(map(_estimate_width, y_ticks.values())) + GAP
    top, legend_top = _draw_title(root, chart, width), _draw_legend(root, chart, left, width, height)
    x_scale = _Scale((periods[0] - 0.5, periods[-1] + 0.5), (left + GAP, width - GAP))
    y_scale = _Scale(domain, (legend_top - LINE_HEIGHT - 2 * GAP, top))
    root.attrib |= {"data-left": f"{x_scale.pixels[0]:.1f}", "data-right": f"{x_scale.pixels[1]:.1f}"}
    for value, label in y_ticks.items():
        y = y_scale.to_pixels(value)
        _add_element(root, "path", d=f"M{left:.1f},{y:.1f}H{width}", stroke=GRID_COLOUR)
        _add_element(root, "text", label, x=left - GAP, y=y + FONT_SIZE / 3, text_anchor="end")
    _draw_x_axis(root, chart.ticks, x_scale, y_scale.pixels[0], width)
    y_values = {name: y_scale.to_pixels(values) for name, values in columns.items()}
    _draw_marks(root, chart, x_scale.to_pixels(periods), y_values, y_scale.to_pixels(0), width - left)
    return _INVALID_XML_CHARACTERS.sub(" ", ElementTree.tostring(root, "unicode"))


def _add_element(parent: Element, tag: str, text: str | None = None, **attributes: str | float) -> None:
    formatted = {
        name.replace("_", "-"): value if isinstance(value, str) else f"{value:.5g}"
        for name, value in attributes.items()
    }
    ElementTree.SubElement(parent, tag, formatted).text = text


def _estimate_width(text: str) -> float:
    return FONT_SIZE * sum(1 if unicodedata.east_asian_width(letter) in "WF" else CHARACTER_WIDTH for letter in text)


def _compute_domain(values: Floats) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = float(finite.min()), float(finite.max())
    magnitude = max(abs(low), abs(high)) or 1.0
    padding = Y_PADDING * (high - low if high - low > MIN_Y_RANGE * magnitude else magnitude)
    return low - padding, high + padding


def _select_y_ticks(low: float, high: float, formatter: AmountFormatter) -> dict[float, str]:
    """Return labels by value, at the multiples of 1, 2 or 5 times a power of ten between `low` and `high`."""
    min_step = (high - low) / MAX_Y_INTERVALS
    power = 10.0 ** math.floor(math.log10(min_step))
    step = next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= min_step)
    values = [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
    scale = next((scale for scale in SCALE_SUFFIXES if max(map(abs, values)) >= scale), 1)
    decimals = max(0, -math.floor(round(math.log10(step / scale), 6)))
    scaled = replace(formatter, decimals=decimals, suffix=SCALE_SUFFIXES.get(scale, "") + formatter.suffix)
    zero_label = replace(formatter, decimals=0).format_exact(0)
    return {value: scaled.format_exact(value / scale) if value else zero_label for value in values}


def _draw_title(root: Element, chart: TimeChart, width: int) -> float:
    """Return the y coordinate of the top of the plot."""
    y = 0
    for text, weight in zip(filter(None, chart.title or ()), (600, 400), strict=False):
        for line in textwrap.wrap(text, int(len(text) * width / _estimate_width(text))):
            y += LINE_HEIGHT
            _add_element(root, "text", line, x=0, y=y - GAP, font_weight=weight)
    return y + GAP


def _draw_legend(root: Element, chart: TimeChart, left: float, width: int, height: int) -> float:
    """Draw the legend in as many rows as it needs, and return the y coordinate of its top."""
    legend, x, row_count = ElementTree.SubElement(root, "g"), left, 1
    for name in (*chart.lines, *chart.bands):
        label = chart.labels.get(name, name)
        label = label if len(label) <= MAX_LEGEND_LABEL_LENGTH else f"{label[: MAX_LEGEND_LABEL_LENGTH - 1]}…"
        if x > left and x + LINE_HEIGHT + _estimate_width(label) > width:
            x, row_count = left, row_count + 1
        style, y = LINE_STYLES.get(name, LineStyle(ORANGE, None, "square")), (row_count - 0.5) * LINE_HEIGHT
        if style.shape == "stroke":
            _add_line(legend, f"M{x:.1f},{y}h{2 * GAP}", style)
        else:
            opacity = min(chart_styles.LEGEND_OPACITY_FACTOR * BAND_OPACITIES.get(name, 1), 1)
            marker = _build_marker_path(style.shape, chart_styles.MARKER_SIZE)
            paint = {"fill": style.colour, "stroke": style.colour}
            _add_element(legend, "path", None, d=f"M{x + GAP:.1f},{y}{marker}", opacity=opacity, **paint)
        _add_element(legend, "text", label, x=x + LINE_HEIGHT, y=y + FONT_SIZE / 3)
        x += LINE_HEIGHT + _estimate_width(label) + 2 * GAP
    top = height - row_count * LINE_HEIGHT
    legend.set("transform", f"translate(0,{top})")
    return top


def _draw_x_axis(root: Element, ticks: dict[int, str], scale: _Scale, y: float, width: int) -> None:
    """Draw every tick, and as many evenly spaced labels as fit."""
    positions = [scale.to_pixels(index) for index in ticks]
    _add_element(root, "path", d="".join(f"M{x:.1f},{y}v{GAP}" for x in positions), stroke=GREY)
    label_width = max(map(_estimate_width, ticks.values()), default=0)
    # A label at either end is moved inwards, which needs more room than centred ones.
    centres = np.clip(positions, label_width / 2, width - label_width / 2)
    stride = next((n for n in range(1, len(ticks)) if np.diff(centres[::n]).min() > label_width + GAP), len(ticks) or 1)
    for x, label in list(zip(centres, ticks.values(), strict=True))[::stride]:
        _add_element(root, "text", label, x=x, y=y + LINE_HEIGHT, text_anchor="middle")


def _draw_marks(
    root: Element, chart: TimeChart, x: Floats, y_values: dict[str, Floats], zero_y: float, plot_width: float
) -> None:
    """`x` and each of `y_values` have a coordinate for each period. `zero_y` is that of the value 0."""
    for name in chart.bands:
        lows, highs = y_values[f"{name} low"], y_values[f"{name} high"]
        for run in _list_finite_runs(lows + highs):
            # A single period has no area, so it is drawn as a bar.
            stroke_width = chart_styles.SINGLE_PERIOD_BAND_WIDTH if run.stop - run.start == 1 else 0
            path = _build_line_path(np.append(x[run], x[run][::-1]), np.append(lows[run], highs[run][::-1]))
            paint = {"fill": ORANGE, "stroke": ORANGE, "opacity": str(BAND_OPACITIES[name])}
            _add_element(root, "path", None, d=path, stroke_width=stroke_width, **paint)
    if chart.stems:
        ends = y_values[chart.stems[1]] if chart.stems[1] else np.full(len(x), zero_y)
        stems = np.column_stack([x, y_values[chart.stems[0]], ends])
        path = "".join("M{:.1f},{:.1f}V{:.1f}".format(*stem) for stem in stems[np.isfinite(stems).all(axis=1)])
        _add_element(root, "path", d=path, stroke=RED, stroke_width=1.5)
    styles = {name: LINE_STYLES[name] for name in chart.lines}
    for name, style in styles.items():
        if style.dash:
            path = "".join(_build_line_path(x[run], y_values[name][run]) for run in _list_finite_runs(y_values[name]))
            _add_line(root, path, style, data_line=name)
    for name, style in styles.items():
        if style.shape != "stroke":
            sparse_size = chart_styles.DRIVER_MARKER_SIZE if name == "Driver on" else chart_styles.MARKER_SIZE
            size = np.clip(2 * plot_width / len(x), *DENSE_MARKER_SIZES) if style.dash else sparse_size
            marker, points = _build_marker_path(style.shape, size), np.column_stack([x, y_values[name]])
            path = "".join("M{:.1f},{:.1f}".format(*point) + marker for point in points[np.isfinite(points[:, 1])])
            _add_element(root, "path", d=path, fill=style.colour)


def _list_finite_runs(values: Floats) -> list[slice]:
    edges = np.flatnonzero(np.diff(np.isfinite(values), prepend=False, append=False))
    return list(map(slice, edges[::2], edges[1::2]))


def _build_line_path(x: Floats, y: Floats) -> str:
    return "M" + " ".join(map("{:.1f},{:.1f}".format, x, y))


def _add_line(parent: Element, path: str, style: LineStyle, **attributes: str) -> None:
    attributes |= {"fill": "none", "stroke": style.colour, "stroke_linejoin": "round"}
    if style.dash and style.dash[1]:
        attributes["stroke_dasharray"] = "{} {}".format(*style.dash)
    _add_element(parent, "path", None, d=path, stroke_width=2, **attributes)


def _build_marker_path(shape: str, size: float) -> str:
    """Return path commands that are relative to the marker's centre. `size` is the area of its bounding square."""
    radius = round(math.sqrt(size) / 2, 1)
    if shape == "circle":
        return f"m-{radius},0a{radius},{radius} 0 1 0 {2 * radius},0a{radius},{radius} 0 1 0 -{2 * radius},0"
    steps = np.diff(radius * np.array([(0, 0), *POLYGONS[shape]]), axis=0)
    return "m" + " ".join(f"{dx:.2f},{dy:.2f}" for dx, dy in steps.tolist()) + "z"
