"""Lines and prediction intervals over time, as a chart with its data.

Periods are integers with text labels, so no browser's time zone can shift them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from forecast.core.arrays import Floats, Ints, take_periods
from forecast.core.dataset import Dataset
from forecast.core.timeline import Timeline
from forecast.presentation.chart_styles import BAND_OPACITIES
from forecast.presentation.formatting import MISSING_VALUE, AmountFormatter

# By name: the period index at which a line starts, and its values.
Lines = dict[str, tuple[int, Floats]]

MAX_PERIODS = 1500
MAX_TICKS = 13
# The distances between ticks, in periods and in whole seasons.
TICK_PERIODS = (1, 2, 3, 6)
TICK_SEASONS = (1, 2, 5, 10, 20, 50, 200)


@dataclass(frozen=True)
class TimeChart:
    """What to draw. `chart_layers` turns it into Vega-Lite for the page, and reports draw it as SVG.

    Attributes:
        columns: By period: "x", the tooltip's "Period", and each line's and band's values and their "... text".
        ticks: The x axis's labels by period index.
        is_single_period: Whether the bands cover one period, and so are drawn as bars.
    """

    columns: dict[str, Any]
    description: str
    lines: tuple[str, ...]
    bands: tuple[str, ...]
    stems: tuple[str, str | None] | None
    title: tuple[str, str] | None
    labels: dict[str, str]
    ticks: dict[int, str]
    formatter: AmountFormatter
    is_single_period: bool
    is_logarithmic: bool


def build_time_chart(
    subject: Dataset,
    description: str,
    lines: Lines,
    bounds: tuple[int, Floats] | None = None,
    stems: tuple[str, str | None] | None = None,
    title: tuple[str, str] | None = None,
    remarks: Mapping[int, Sequence[str]] | None = None,
    labels: dict[str, str] | None = None,
    first_period: int = 0,
    is_logarithmic: bool = False,
) -> TimeChart:
    """Build a chart on the timeline of `subject`, in its currency.

    Args:
        description: The text alternative.
        lines: Keyed by names in LINE_STYLES. One that is all NaN is omitted.
        bounds: The first period index, and the 80% bounds or also the 95% ones, of shape (2 or 4, periods).
        stems: Two lines to join with vertical rules. None as the second is the value 0.
        title: The title and the subtitle.
        remarks: By period index, what the tooltip names after the period.
        labels: The legend's text for any of `lines`.
        first_period: The index of the earliest period to draw.
        is_logarithmic: Whether to use a log scale. It is ignored if a value is not positive.
    """
    timeline, formatter = subject.timeline, AmountFormatter.for_dataset(subject)
    lines = {
        name: (first, values)
        for name, (first, values) in lines.items()
        if not np.isnan(values[max(first_period - first, 0) :]).all()
    }
    stop = max(first + len(values) for first, values in lines.values())
    start = max(min(first for first, _ in lines.values()), stop - MAX_PERIODS, first_period)
    periods = np.arange(start, stop)

    columns: dict[str, Any] = {
        "x": periods.astype(float),
        "Period": [
            ", ".join([timeline.format_label(index), *(remarks or {}).get(index, ())]) for index in range(start, stop)
        ],
    }
    for name, (first, values) in lines.items():
        columns[name] = take_periods(values, start - first, stop - first)
        columns[f"{name} text"] = list(map(formatter.format_exact, columns[name].tolist()))
    bands: tuple[str, ...] = ()
    if bounds and not np.isnan(bounds[1]).all():
        bands, edges = (
            tuple(BAND_OPACITIES)[: len(bounds[1]) // 2],
            take_periods(bounds[1], start - bounds[0], stop - bounds[0]),
        )
        for name, lows, highs in zip(bands, edges[::2], edges[1::2], strict=True):
            columns[f"{name} low"], columns[f"{name} high"] = lows, highs
            columns[f"{name} text"] = [
                MISSING_VALUE if np.isnan(low) else f"{formatter.format_exact(low)} to {formatter.format_exact(high)}"
                for low, high in zip(lows, highs, strict=True)
            ]

    ticks = {index: timeline.format_label(index) for index in _select_ticks(timeline, periods)}
    drawn_names = [*lines, *(f"{name} low" for name in bands)]
    is_logarithmic = is_logarithmic and not any((columns[name] <= 0).any() for name in drawn_names)
    is_single_period = bounds is not None and bounds[1].shape[1] == 1
    return TimeChart(
        columns, description, tuple(lines), bands, stems, title, labels or {}, ticks, formatter,
        is_single_period, is_logarithmic,
    )  # fmt: skip


def _select_ticks(timeline: Timeline, periods: Ints) -> list[int]:
    """Return at most MAX_TICKS of `periods`, aligned with the season: each month, quarter, half or whole year."""
    season_length = timeline.season_length
    steps = [step for step in TICK_PERIODS if season_length % step == 0]
    steps += [season_length * count for count in TICK_SEASONS]
    step = next(step for step in steps if len(periods) <= MAX_TICKS * step)
    ticks: list[int] = periods[(periods + timeline.start) % step == 0].tolist()
    return ticks
