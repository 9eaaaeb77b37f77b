"""Turns rows into series: one value for each period, summed or taken last."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints
from forecast.core.choices import Kind
from forecast.core.dataset import Series
from forecast.core.errors import ForecastError
from forecast.ingest.detection.headings import interpret_heading
from forecast.ingest.detection.selection import Selection
from forecast.ingest.loaders.limits import MEMORY_PER_VALUE, reserve_memory
from forecast.ingest.transforms.categories import CategoricalColumn
from forecast.ingest.transforms.records import Measure

MAX_SERIES = 20_000
MAX_VALUES = 20_000_000
# Every series is split, but only one is forecast at a time, so the splits together may be this much larger.
SPLIT_ALLOWANCE = 10


@dataclass(frozen=True)
class PeriodBins:
    """Each row's period. `indexes` has shape (days, rows), because a weekly row is spread over its days."""

    indexes: Ints
    period_count: int
    ordinals: Ints

    @cached_property
    def row_order(self) -> Ints:
        """Rows from oldest to newest. Within a day, the file's own direction decides."""
        if self.ordinals[0] > self.ordinals[-1]:
            return len(self.ordinals) - 1 - np.argsort(self.ordinals[::-1], kind="stable")
        return np.argsort(self.ordinals, kind="stable")

    @property
    def has_one_row_per_period(self) -> bool:
        return self.indexes.size == len(self.ordinals) <= self.period_count and np.bincount(self.indexes[0]).max() == 1

    def validate_size(self, series_count: int) -> None:
        if series_count > MAX_SERIES or series_count * self.period_count > MAX_VALUES:
            limits = f"the limits are {MAX_SERIES:,} series and {MAX_VALUES:,} values"
            problem = f"That makes {series_count:,} series of {self.period_count:,} periods; {limits}."
            raise ForecastError(problem, hint="Filter the rows, or choose a longer period.", code="too_many_series")
        reserve_memory(MEMORY_PER_VALUE * series_count * self.period_count)

    def aggregate_values(self, values: Floats, rows: Bools, kind: Kind, groups: CategoricalColumn | None) -> Floats:
        """Return an array (groups, periods), with NaN where no row has a value. A price of 0 is no value."""
        group_count = len(groups.names) if groups else 1
        self.validate_size(group_count)
        size = group_count * self.period_count
        bins = self.indexes + groups.codes.astype(np.int64) * self.period_count if groups else self.indexes
        rows = rows & ~np.isnan(values)
        if kind != "flow":
            is_usable = (rows & (values != 0) if kind == "price" else rows)[self.row_order]
            latest = np.full(size, -1)
            np.maximum.at(latest, bins[0, self.row_order][is_usable], np.flatnonzero(is_usable))
            return np.where(latest < 0, np.nan, values[self.row_order[latest]]).reshape(group_count, -1)
        is_complete = rows.all()
        values = values if is_complete else np.where(rows, values, 0)
        weights = values if len(bins) == 1 else np.tile(values / len(bins), len(bins))
        sums = np.bincount(bins.ravel(), weights, size).astype(float)
        if not sums.all():
            sums[np.bincount((bins if is_complete else bins[:, rows]).ravel(), minlength=size) == 0] = np.nan
        return sums.reshape(group_count, -1)


@dataclass(frozen=True)
class SeriesOrigin:
    """The column that a series comes from, and the currency and pivot category that its rows have."""

    column: str
    currency: str | None = None
    category: str | None = None


@dataclass
class Aggregates:
    """`values` has shape (series, periods). `origins` omits a series that is a whole column of the same name."""

    series: list[Series]
    values: Floats
    plans: dict[str, Floats]
    splits: dict[str, Floats] = field(default_factory=dict)
    origins: dict[str, SeriesOrigin] = field(default_factory=dict)

    def get_origin(self, series_name: str) -> SeriesOrigin:
        return self.origins.get(series_name) or SeriesOrigin(series_name)


def aggregate_measures(
    selection: Selection, bins: PeriodBins, by: CategoricalColumn | None, forced_kind: Kind | None
) -> Aggregates:
    """Return a series or plan for each measure, currency and pivot category, split by `by` if that is set."""
    has_currencies = any(measure.currency_of_row is not None for measure in selection.measures)
    if bins.has_one_row_per_period and not (by or selection.pivot or selection.scenarios or has_currencies):
        return _copy_columns(selection, bins)
    aggregates, series_values = Aggregates([], np.empty(0), {}), []
    for scenario, scenario_rows in {"": selection.actual_rows, **selection.scenarios}.items():
        for column, kind in zip(selection.measures, selection.kinds, strict=True):
            for measure, rows in _split_currencies(column, scenario_rows):
                currency = None if column.currency_of_row is None else measure.currency
                is_only_measure = len(selection.measures) == 1 and currency is None
                values_by_kind: dict[Kind, Floats] = {}
                for index, category in enumerate(selection.pivot.names if selection.pivot else [None]):
                    name, series_kind = measure.name, kind
                    if category is not None:
                        name = category if is_only_measure else f"{category}: {name}"
                        series_kind = forced_kind or (kind == "flow" and interpret_heading(name).kind) or kind
                    if series_kind not in values_by_kind:
                        values_by_kind[series_kind] = bins.aggregate_values(
                            measure.values, rows, series_kind, selection.pivot
                        )
                    if scenario or column.name in selection.budgets or category in selection.budgets:
                        plan_name = f"{scenario}: {name}" if scenario else name
                        aggregates.plans[plan_name] = values_by_kind[series_kind][index]
                        continue
                    aggregates.series.append(_build_series(name, measure, series_kind))
                    aggregates.origins[name] = SeriesOrigin(column.name, currency, category)
                    series_values.append(values_by_kind[series_kind][index])
                    if by and series_kind == "flow":
                        bins.validate_size(len(aggregates.splits) * len(by.names) // SPLIT_ALLOWANCE)
                        split_rows = rows & (selection.pivot.codes == index) if selection.pivot else rows
                        aggregates.splits[name] = bins.aggregate_values(measure.values, split_rows, "flow", by)
            bins.validate_size(len(aggregates.series))
    return replace(aggregates, values=np.array(series_values).reshape(-1, bins.period_count))


def _copy_columns(selection: Selection, bins: PeriodBins) -> Aggregates:
    """Where nothing is summed, all columns are copied at once, which keeps thousands of series fast."""
    bins.validate_size(len(selection.measures))
    cells = np.array([measure.values for measure in selection.measures])
    cells[:, ~selection.actual_rows] = np.nan
    values = cells
    if not np.array_equal(bins.indexes[0], np.arange(bins.period_count)):
        values = np.full((len(cells), bins.period_count), np.nan)
        values[:, bins.indexes[0]] = cells
    prices = [index for index, kind in enumerate(selection.kinds) if kind == "price"]
    values[prices] = np.where(values[prices] == 0, np.nan, values[prices])
    names = [measure.name for measure in selection.measures]
    series = list(map(_build_series, names, selection.measures, selection.kinds))
    if not selection.budgets:
        return Aggregates(series, values, {})
    actuals = [index for index, name in enumerate(names) if name not in selection.budgets]
    plans = {name: row for name, row in zip(names, values, strict=True) if name in selection.budgets}
    return Aggregates([series[index] for index in actuals], values[actuals], plans)


def _split_currencies(measure: Measure, rows: Bools) -> Iterator[tuple[Measure, Bools]]:
    """Yield a measure and its rows for each currency, the commonest first."""
    if measure.currency_of_row is None:
        yield measure, rows
        return
    symbols, codes = np.unique(measure.currency_of_row, return_inverse=True)
    counts = np.bincount(codes[rows & ~np.isnan(measure.values)], minlength=len(symbols))
    currency_count = np.count_nonzero(counts)
    for code in np.argsort(-counts, kind="stable")[:currency_count]:
        name = f"{measure.name} ({symbols[code] or 'no currency'})" if currency_count > 1 else measure.name
        yield replace(measure, name=name, currency=str(symbols[code])), rows & (codes == code)


def _build_series(name: str, measure: Measure, kind: Kind) -> Series:
    heading = interpret_heading(name)
    is_cost = heading.is_cost or (
        measure.section != "" and interpret_heading(measure.section).is_cost and not heading.is_revenue
    )
    return Series(
        name, kind, measure.currency, is_cost and not heading.is_profit, measure.section, is_net=heading.is_profit
    )
