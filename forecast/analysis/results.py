"""A Computation's results for many series, as the tables that the command line prints and the API returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from forecast.analysis.computation import Computation
from forecast.core.arrays import Bools, Floats, Ints
from forecast.core.messages import Message
from forecast.evaluation.backtest import COMPARED_MODELS
from forecast.models.base import BOUNDS
from forecast.planning.reconciliation import collect_status_notes
from forecast.planning.subject import TOTAL, get_part_name

# The field of Score behind each column of the backtest table.
SCORE_COLUMNS = {
    "model": "model",
    "periods": "period_count",
    "miss": "mean_absolute_error",
    "percent": "percent_error",
    "held_80": "coverage_80",
    "held_95": "coverage_95",
}


@dataclass(frozen=True)
class CategoricalColumn:
    """A text column as its distinct values and an index into them, so that a million rows allocate no strings."""

    categories: list[str]
    codes: Ints

    def tolist(self) -> list[str]:
        values: list[str] = np.array(self.categories, dtype=object)[self.codes].tolist()
        return values


@dataclass(frozen=True)
class ResultTable:
    columns: dict[str, Any]
    notes: list[Message]


def tabulate_history(computation: Computation) -> ResultTable:
    """Return each series from its first value to its last."""
    training, dataset = computation.training, computation.dataset
    is_known = ~np.isnan(dataset.values)
    periods = np.arange(dataset.values.shape[1])
    mask = (periods >= training.starts[:, None]) & ((periods < training.ends[:, None]) | is_known)
    columns: dict[str, Floats | Bools] = {"value": dataset.values, "partial": dataset.partial_periods & is_known}
    return _tabulate_periods(computation, 0, columns, mask)


def tabulate_forecast(computation: Computation) -> ResultTable:
    projection = computation.build_projection(computation.settings.horizon)
    paths, notes = projection.paths_with_parts, projection.notes
    if parts := projection.parts:
        notes = notes + collect_status_notes(parts, _list_names(computation)[1:])
    columns = dict(zip(["forecast", *BOUNDS], paths, strict=True))
    return _tabulate_periods(computation, projection.firsts, columns, ~np.isnan(paths[0]), notes)


def tabulate_holdout(computation: Computation, horizon: int | None) -> ResultTable:
    holdout, notes = computation.run_holdout(horizon), []
    length, unit = holdout.actual.shape[1], computation.dataset.timeline.unit
    if horizon and horizon > length:
        counts = {"tested": length, "requested": horizon, "missing": horizon - length}
        notes.append(Message("holdout_shortened", {**counts, "unit": unit}))
    columns = {"actual": holdout.actual, "forecast": holdout.forecast, "error": holdout.error}
    return _tabulate_periods(computation, holdout.first, columns, ~np.isnan(holdout.forecast), notes)


def tabulate_backtest(computation: Computation) -> ResultTable:
    scores = computation.run_backtest(COMPARED_MODELS)
    order = _get_row_order(computation)
    rows = [(index, score) for index in order for score in scores[index] if not np.isnan(score.mean_absolute_error)]
    columns = {name: np.array([getattr(score, field) for _, score in rows]) for name, field in SCORE_COLUMNS.items()}
    for step in range(len(scores[0][0].error_by_step)):
        columns[f"miss_{step + 1}_ahead"] = np.array([score.error_by_step[step] for _, score in rows])
    indexes = np.array([index for index, _ in rows], dtype=np.int64)
    return _build_table(computation, indexes, columns, ~np.isin(np.arange(len(scores)), indexes))


def tabulate_trend(computation: Computation) -> ResultTable:
    trends, order = computation.fit_trends(), _get_row_order(computation)
    values = trends.statistics | {f"coefficient_{term}": row for term, row in enumerate(trends.coefficients.T)}
    curve = CategoricalColumn([trends.curve], np.zeros_like(order))
    columns = {"curve": curve, **{name: row[order] for name, row in values.items()}}
    return _build_table(computation, order, columns, np.isnan(trends.coefficients[:, 0]))


def _list_names(computation: Computation) -> list[str]:
    names = [series.name for series in computation.dataset.series]
    return [TOTAL, *(get_part_name(name, TOTAL) for name in names[1:])] if computation.is_split else names


def _get_row_order(computation: Computation) -> Ints:
    """Return series indexes, with the total (index 0) last if the computation is split."""
    indexes = np.arange(len(computation.dataset.series))
    return np.roll(indexes, -1) if computation.is_split else indexes


def _tabulate_periods(
    computation: Computation,
    firsts: int | Ints,
    columns: Mapping[str, Floats | Bools],
    mask: Bools,
    notes: Sequence[Message] = (),
) -> ResultTable:
    """Return a row for each True cell of `mask`.

    `mask` and `columns` have shape (series, periods). `firsts` is the period index of their first column.
    """
    order = _get_row_order(computation)
    positions, steps = np.nonzero(mask[order])
    indexes = order[positions]
    periods = np.broadcast_to(firsts, len(order))[indexes] + steps
    first, last = int(periods.min(initial=0)), int(periods.max(initial=0))
    codes = [computation.dataset.timeline.format_code(index) for index in range(first, last + 1)]
    is_dense = mask.all() and not computation.is_split
    cells = {name: values.ravel() if is_dense else values[indexes, steps] for name, values in columns.items()}
    period_column = CategoricalColumn(codes, periods - first)
    return _build_table(
        computation, indexes, {"period": period_column, **cells}, np.count_nonzero(mask, axis=1) == 0, notes
    )


def _build_table(
    computation: Computation, indexes: Ints, columns: Mapping[str, Any], failed: Bools, notes: Sequence[Message] = ()
) -> ResultTable:
    """`indexes` is each row's series index. `failed`, of shape (series,), marks those that have no result."""
    dataset = computation.dataset
    messages = [*dataset.notes, *computation.collect_notes(), *notes]
    if failed.any():
        messages.append(Message("series_skipped", {"names": [dataset.series[i].name for i in np.flatnonzero(failed)]}))
    return ResultTable({"series": CategoricalColumn(_list_names(computation), indexes), **columns}, messages)
