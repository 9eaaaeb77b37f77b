"""The page's charts, as Vega-Lite specifications built with Altair.

A browser compiles a chart again when its specification changes, which takes several times as long as drawing new rows.
So whatever a control changes, such as the ticks, is in the rows.
"""

import functools
import json
from typing import Any

import altair as alt
import pyarrow as pa

from forecast.presentation.chart_styles import (
    BAND_OPACITIES,
    DRIVER_MARKER_SIZE,
    GREEN,
    GREY,
    LEGEND_OPACITY_FACTOR,
    LINE_STYLES,
    MARKER_SIZE,
    ORANGE,
    RED,
    SINGLE_PERIOD_BAND_WIDTH,
    LineStyle,
)
from forecast.presentation.time_chart import TimeChart
from forecast.presentation.update import BridgeChart

NARROW_WIDTH = 560
TITLE_STYLE = {"anchor": "start", "fontSize": 13, "subtitleFontSize": 12, "offset": 6}
BRIDGE_COLOURS = {"total": GREY, "favourable": GREEN, "adverse": RED}
FIRST_ROW = "data('rows')[0]"


def build_spec(chart: TimeChart | BridgeChart) -> dict[str, Any]:
    """Return the specification of `chart`, with its rows as an Arrow table."""
    if isinstance(chart, TimeChart):
        spec, columns = _build_time_spec(chart), chart.columns | _build_tick_columns(chart)
    else:
        spec, columns = _build_bridge_template(), chart.columns
    rows = pa.table({name: pa.array(values, from_pandas=True) for name, values in columns.items()})
    return spec | {"datasets": {"rows": rows}}


def _build_tick_columns(chart: TimeChart) -> dict[str, list[Any]]:
    """Vega's expressions cannot filter rows, so every row also has the first tick and the distance between ticks."""
    periods = chart.columns["x"].tolist()
    first, second, *_ = [*map(float, chart.ticks), periods[-1] + 1, periods[-1] + 2]
    return {
        "tick_label": [chart.ticks.get(period) for period in periods],
        "first_tick": [first] * len(periods),
        "tick_step": [second - first] * len(periods),
    }


def _build_time_spec(chart: TimeChart) -> dict[str, Any]:
    labels, formatter = chart.labels, chart.formatter
    values = {
        "line_labels": labels,
        "prefix": formatter.prefix,
        "suffix": formatter.suffix,
        "separators": list(formatter.separators),
    }
    expressions = {
        "period_count": "length(data('rows'))",
        "ticks": f"sequence({FIRST_ROW}.first_tick, {FIRST_ROW}.x + period_count, {FIRST_ROW}.tick_step)",
    }
    parameters: list[dict[str, Any]] = [{"name": name, "value": value} for name, value in values.items()]
    parameters += [{"name": name, "expr": expression} for name, expression in expressions.items()]
    template = _build_time_template(chart.lines, chart.bands, chart.stems, chart.is_single_period, chart.is_logarithmic)
    spec = template | {"params": parameters}
    if labels:
        *layers, hover = spec["layer"]
        period, *items = hover["encoding"]["tooltip"]
        titles = (
            _format_tooltip_title(labels.get(item["title"], item["title"]), index) for index, item in enumerate(items)
        )
        tooltip = [period, *(item | {"title": title} for item, title in zip(items, titles, strict=True))]
        spec["layer"] = [*layers, hover | {"encoding": hover["encoding"] | {"tooltip": tooltip}}]
    if chart.title:
        spec["title"] = {"text": chart.title[0], "subtitle": chart.title[1], **TITLE_STYLE}
    return spec


def _format_tooltip_title(label: str, index: int) -> str:
    """Vega-Lite makes a title a key in an expression, and escapes only its quotes. Word joiners keep keys distinct."""
    return " ".join(label.replace("\\", "\\\\").split()) + "\u2060" * (index + 1)


def _build_lookup(values: dict[str, Any], field: str = "value") -> alt.ExprRef:
    return alt.ExprRef(f"{json.dumps(values)}[datum.{field}]")


def _build_legend(styles: dict[str, LineStyle]) -> alt.Legend:
    dashes = {name: style.dash if style.shape == "stroke" else [1, 0] for name, style in styles.items()}
    opacities = {name: min(LEGEND_OPACITY_FACTOR * BAND_OPACITIES.get(name, 1), 1) for name in styles}
    return alt.Legend(
        title=None,
        orient="bottom",
        columns=alt.ExprRef(f"width < {NARROW_WIDTH} ? 3 : 8"),
        symbolType=_build_lookup({name: style.shape for name, style in styles.items()}),
        symbolDash=_build_lookup(dashes),
        symbolOpacity=_build_lookup(opacities),
        symbolSize=MARKER_SIZE,
        symbolStrokeWidth=2,
        clipHeight=16,
        labelFontSize=12,
        labelExpr="line_labels[datum.label] || datum.label",
    )


def _encode_x() -> alt.X:
    axis = alt.Axis(
        values=alt.ExprRef("ticks"),
        labelExpr=f"(data('rows')[datum.value - {FIRST_ROW}.x] || {{}}).tick_label",
        labelOverlap="parity",
        labelSeparation=12,
        labelFlush=True,
        grid=False,
    )
    return alt.X("x:Q", title=None, axis=axis, scale=alt.Scale(nice=False, zero=False, padding=12))


def _encode_y(field: str, is_logarithmic: bool) -> alt.Y:
    magnitude = "abs(datum.value)"
    digits = f"{magnitude} < 1e6 ? format({magnitude}, ',~f') : replace(format({magnitude}, '~s'), 'G', 'B')"
    digits = f"replace(replace(replace({digits}, '.', '_'), regexp(',', 'g'), separators[0]), '_', separators[1])"
    axis = alt.Axis(labelExpr=f"(datum.value < 0 ? '-' : '') + prefix + {digits} + suffix", tickCount=6)
    scale = alt.Scale(type="log", nice=False, padding=8) if is_logarithmic else alt.Scale(zero=False)
    return alt.Y(f"{field}:Q", title=None, axis=axis, scale=scale)


@functools.cache
def _build_time_template(
    lines: tuple[str, ...],
    bands: tuple[str, ...],
    stems: tuple[str, str | None] | None,
    is_single_period: bool,
    is_logarithmic: bool,
) -> dict[str, Any]:
    """The arguments are attributes of TimeChart. The result is cached, because it takes longer than a forecast."""
    styles = {name: LINE_STYLES[name] for name in lines} | dict.fromkeys(bands, LineStyle(ORANGE, None, "square"))
    scale = alt.Scale(domain=list(styles), range=[style.colour for style in styles.values()])
    colour = alt.Color("name:N", scale=scale, legend=_build_legend(styles))
    encode_y = functools.partial(_encode_y, is_logarithmic=is_logarithmic)
    base = alt.Chart().encode(x=_encode_x())

    def fold_lines(names: list[str]) -> alt.Chart:
        return base.transform_fold([*names], as_=["name", "amount"]).encode(y=encode_y("amount"), color=colour)

    layers = []
    for name in bands:
        band = base.encode(y=encode_y(f"{name} low"), y2=f"{name} high:Q")
        layers.append(band.mark_area(color=ORANGE, opacity=BAND_OPACITIES[name]))
        if is_single_period:
            layers.append(
                band.mark_rule(color=ORANGE, opacity=BAND_OPACITIES[name], strokeWidth=SINGLE_PERIOD_BAND_WIDTH)
            )
    if stems:
        stem_end = alt.Y2(f"{stems[1]}:Q") if stems[1] else alt.Y2Datum(0)
        layers.append(base.mark_rule(color=RED, strokeWidth=1.5).encode(y=encode_y(stems[0]), y2=stem_end))
    if dashes := {name: styles[name].dash for name in lines if styles[name].dash}:
        layers.append(fold_lines(list(dashes)).mark_line(strokeWidth=2, strokeDash=_build_lookup(dashes, "name")))

    shapes = {name: styles[name].shape for name in lines if styles[name].shape != "stroke"}
    # The markers of a dense line shrink with the number of periods.
    is_sparse = f"indexof({json.dumps([*dashes, 'Miss'])}, datum.name) < 0"
    dense_size = "clamp(2 * width / period_count, 6, 50)"
    size = alt.ExprRef(f"datum.name == 'Driver on' ? {DRIVER_MARKER_SIZE} : {is_sparse} ? {MARKER_SIZE} : {dense_size}")
    if shapes:
        markers = fold_lines(list(shapes))
        layers.append(markers.mark_point(filled=True, opacity=1, shape=_build_lookup(shapes, "name"), size=size))

    tooltip = [alt.Tooltip("Period:N"), *(alt.Tooltip(f"{name} text:N", title=name) for name in styles)]
    hover_width = alt.ExprRef("width / period_count + 1")
    layers.append(base.mark_rule(opacity=0, strokeWidth=hover_width).encode(tooltip=tooltip))
    # A label on each of hundreds of marks slows every redraw. The chart as a whole has a description.
    chart = alt.layer(*layers, data=alt.NamedData("rows")).configure_mark(aria=False)
    spec: dict[str, Any] = chart.to_dict(validate=False, context={"top_level": False})
    return spec


@functools.cache
def _build_bridge_template() -> dict[str, Any]:
    scale = alt.Scale(zero=False, nice=False, padding=12)
    base = alt.Chart(alt.NamedData("rows")).encode(
        y=alt.Y("step:N", sort=None, title=None, axis=alt.Axis(ticks=False, domain=False, labelLimit=140)),
        color=alt.Color(
            "tone:N", scale=alt.Scale(domain=list(BRIDGE_COLOURS), range=list(BRIDGE_COLOURS.values())), legend=None
        ),
    )
    bars = base.mark_bar(height=14).encode(x=alt.X("start:Q", scale=scale, axis=None), x2="end:Q")
    ticks = base.mark_tick(thickness=3, size=18).encode(x="end:Q")
    labels = base.mark_text(align="left", dx=8, fontSize=13, fontWeight=600).encode(x=alt.value("width"), text="text:N")
    spec: dict[str, Any] = alt.layer(bars, ticks, labels).to_dict(validate=False)
    return spec
