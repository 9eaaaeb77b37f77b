"""The Compare tab's sentences, row order and display text."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from forecast.analysis.comparison import CHANGE_PERIODS, RANGE_POSITIONS, RECENT_SPANS, Comparison
from forecast.core.arrays import Ints
from forecast.core.text import format_count, format_list
from forecast.presentation import formatting
from forecast.presentation.formatting import AmountFormatter
from forecast.presentation.table import Tone

RowOrder = Literal["Rank", "Rising", "Falling", "Outside range"]
MAX_MOVERS = 3
MIN_WHOLE_MAGNITUDE = 100
SPARKLINE_LENGTH = 24


@dataclass(frozen=True)
class DisplayColumn:
    """For each displayed row: a distinct rank that sorts the column, and the text and tone that display it."""

    heading: str
    help: str
    ranks: Ints
    texts: list[str]
    tones: list[Tone]


def has_only_prices(comparison: Comparison) -> bool:
    return all(series.kind == "price" for series in comparison.dataset.series)


def shorten_labels(comparison: Comparison) -> Comparison:
    """Drop a column name that every label ends with, so that "AAA: Close" and "BBB: Close" become "AAA" and "BBB"."""
    prefixes, _, suffixes = zip(*(label.rpartition(": ") for label in comparison.labels), strict=True)
    return replace(comparison, labels=list(prefixes)) if all(prefixes) and len(set(suffixes)) == 1 else comparison


def _select_movement(comparison: Comparison) -> str:
    """Return the name of the figure that ranks movers. Amounts rank flows, so that a tiny row cannot lead."""
    names = ("change_percent", "total_return_percent") if has_only_prices(comparison) else ("change", "recent_change")
    return names[1] if np.isnan(comparison.figures[names[0]]).all() else names[0]


def _describe_span(comparison: Comparison, name: str) -> str:
    unit = comparison.dataset.timeline.unit
    if name == "total_return_percent":
        return "over the whole history"
    if not name.startswith("recent"):
        span = format_count(CHANGE_PERIODS, unit)
        is_summed = comparison.dataset.series[0].kind == "flow"
        return f"in the last {span}, against the {CHANGE_PERIODS} before" if is_summed else f"over {span}"
    length, year_lag = RECENT_SPANS[unit]
    reference = "a year earlier" if comparison.recent_lag == year_lag else f"the {length} before"
    return f"in the last {format_count(length, unit)}, against {reference}"


def select_rows(comparison: Comparison, order: RowOrder, search: str = "") -> Ints:
    """Return the indexes of the rows that `order` keeps and whose label contains `search`, in that order."""
    name, text = _select_movement(comparison), search.strip().casefold()
    movement = comparison.figures[name]
    if name.endswith("percent"):
        # A change that is displayed as 0.0% is neither a rise nor a fall.
        movement = np.where(movement.round(1) == 0, 0, movement)
    keys = {
        "Rank": np.ones(len(movement)),
        "Rising": movement,
        "Falling": -movement,
        "Outside range": np.sign(comparison.range_positions),
    }[order]
    rows = np.argsort(-keys, kind="stable")[: np.count_nonzero(keys > 0)]
    return rows[[text in comparison.labels[row].casefold() for row in rows]] if text and len(rows) else rows


def _build_formatters(comparison: Comparison, rows: Ints) -> list[AmountFormatter]:
    """If any row's amounts are displayed without decimals, so are the others', except for prices and small ones."""
    formatters = [AmountFormatter.for_dataset(comparison.dataset, row) for row in rows]
    if has_only_prices(comparison) or all(formatter.decimals for formatter in formatters):
        return formatters
    return [replace(item, decimals=0) if item.magnitude >= MIN_WHOLE_MAGNITUDE else item for item in formatters]


def _format_mover(comparison: Comparison, row: int) -> str:
    name = _select_movement(comparison)
    value = comparison.figures[name][row]
    if name.endswith("percent"):
        return f"{comparison.labels[row]} ({formatting.format_change(value)})"
    return f"{comparison.labels[row]} ({AmountFormatter.for_dataset(comparison.dataset, row).format_signed(value)})"


def describe_comparison(comparison: Comparison) -> list[str]:
    """Return the headline, then sentences on the largest movers and on the actuals outside their range."""
    name, row_count = _select_movement(comparison), len(comparison.labels)
    if np.isnan(comparison.figures[name]).all():
        return ["There is too little history to measure a change."]
    rising, falling = select_rows(comparison, "Rising"), select_rows(comparison, "Falling")
    sentences = [f"{len(rising):,} of {row_count:,} rose and {len(falling):,} fell {_describe_span(comparison, name)}."]
    for label, rows in (("Up most", rising), ("Down most", falling)):
        if len(rows):
            sentences.append(f"{label}: {format_list([_format_mover(comparison, row) for row in rows[:MAX_MOVERS]])}.")
    for position in (1, 2):
        if labels := [comparison.labels[row] for row in np.flatnonzero(comparison.range_positions == position)]:
            period = f"latest full {comparison.dataset.timeline.unit}"
            names = format_list(labels, MAX_MOVERS)
            sentences.append(f"{RANGE_POSITIONS[position].title()} the likely range in the {period}: {names}.")
    return sentences


def _list_headings(comparison: Comparison) -> dict[str, tuple[str, str]]:
    """Return the heading and the help text of each figure that the table shows."""
    unit, length = comparison.dataset.timeline.unit, comparison.forecast_length
    latest = comparison.dataset.timeline.format_label(int(comparison.latest_periods.max()))
    error = {"error_percent": ("Tested miss", f"Of one forecast of the last {unit}s, made without them")}
    price_headings = {
        "total_return_percent": ("Total return", "From the first row to the last"),
        "annual_growth_percent": ("Trend a year", "The growth of the least-squares line through the logarithms"),
        "volatility_percent": ("Volatility", "The standard deviation of returns, for a year"),
        "max_drawdown_percent": ("Max drawdown", "The largest fall from an earlier high"),
    }
    correlation = {"r": ("r", "The correlation with time, from -1 to 1")}
    latest_heading = {"latest": ("Latest", f"{latest}, or the last {unit} that a row has")}
    # The change comes first, since a phone shows only one or two figures without scrolling.
    if has_only_prices(comparison):
        span = f"{format_count(length, unit)} ahead"
        change = {"change_percent": (f"{CHANGE_PERIODS}-{unit} return", "With dividends, if the file adjusts for them")}
        bounds = {"lo80": ("Likely from", f"The 80% range, {span}"), "hi80": ("Likely to", f"The 80% range, {span}")}
        return change | latest_heading | price_headings | correlation | bounds | error
    recent_length = RECENT_SPANS[unit][0]
    headings = {
        "change_percent": (f"Last {CHANGE_PERIODS} {unit}s", f"The change {_describe_span(comparison, 'change')}"),
        "recent_change_percent": (
            f"Last {format_count(recent_length, unit)}",
            f"The change {_describe_span(comparison, 'recent_change')}",
        ),
        **latest_heading,
        "share_percent": ("Share", f"Of the total, over the last {format_count(CHANGE_PERIODS, unit)}"),
        "slope": (f"Trend a {unit}", "The slope of the least-squares line"),
    }
    forecast = {"forecast": (f"Next {format_count(length, unit)}", "The forecast: a sum, or else the last value")}
    return headings | correlation | forecast | error | {"max_drawdown_percent": price_headings["max_drawdown_percent"]}


def build_display_columns(comparison: Comparison, rows: Ints) -> list[DisplayColumn]:
    """Return the columns that have a value in any row of `comparison`, for `rows`."""
    formatters = _build_formatters(comparison, rows)
    directions = [-1 if comparison.dataset.series[row].is_cost else 1 for row in rows]
    signed_names = ("change_percent", "recent_change_percent", "total_return_percent", "annual_growth_percent", "slope")

    def format_cell(name: str, row: int, formatter: AmountFormatter) -> str:
        value = comparison.figures[name][row]
        amounts = comparison.figures.get(name.removesuffix("_percent"))
        if math.isnan(value):
            # A change that has no meaningful percentage is shown as an amount.
            return formatting.MISSING_VALUE if amounts is None else formatter.format_variance(amounts[row])
        format_value: Callable[[float], str] = formatter.format_exact
        if name.endswith("percent"):
            format_value = formatting.format_change if name in signed_names else formatting.format_percent
        elif name == "slope":
            format_value = formatter.format_variance
        return formatting.format_number(value, 2) if name == "r" else format_value(value)

    columns = []
    for name, (heading, help_text) in _list_headings(comparison).items():
        sources = [comparison.figures.get(key, np.nan) for key in (name, name.removesuffix("_percent"))]
        if all(np.isnan(values).all() for values in sources):
            continue
        texts = [format_cell(name, row, formatter) for row, formatter in zip(rows, formatters, strict=True)]
        signs = [{"+": 1, "-": -1}.get(text[0], 0) if name in signed_names else 0 for text in texts]
        tones: list[Tone] = [
            "" if not sign else "favourable" if sign == direction else "adverse"
            for sign, direction in zip(signs, directions, strict=True)
        ]
        order = np.argsort(np.nan_to_num(comparison.figures[name][rows], nan=-np.inf), kind="stable")
        columns.append(DisplayColumn(heading, help_text, np.argsort(order), texts, tones))
    return columns


def list_sparklines(comparison: Comparison, rows: Ints) -> list[list[float]]:
    return [values[~np.isnan(values)][-SPARKLINE_LENGTH:].tolist() for values in comparison.history[rows]]
