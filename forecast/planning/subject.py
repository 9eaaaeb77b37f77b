"""Reduces a dataset to the subject of one analysis: a series, its parts and its budget columns."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from forecast.core.arrays import Floats, find_last_known, take_periods
from forecast.core.dataset import Coverage, Dataset, Detail, Series
from forecast.core.errors import ForecastError
from forecast.core.settings import Settings
from forecast.core.text import format_list, resolve_name

TOTAL = "Total"


class _Part(NamedTuple):
    series: Series
    sign: int
    values: Floats


def get_subject_name(dataset: Dataset, settings: Settings) -> str:
    return TOTAL if settings.parts else dataset.series[dataset.get_series_index(settings.series)].name


def select_subject(dataset: Dataset, settings: Settings) -> Dataset:
    """Return the selected series over its own periods, followed by its parts if it is split."""
    index = dataset.get_series_index(settings.series)
    total, values = dataset.series[index], dataset.values[index]
    if settings.parts:
        total, values, parts = _sum_columns(dataset, settings.parts)
        detail = _sum_details(dataset, parts)
    else:
        parts = _list_parts(dataset, total, settings.breakdown)
        detail = dataset.details.get(total.name)
    part_series = [
        replace(part.series, name=get_part_name(part.series.name, total.name), parts=(), section="") for part in parts
    ]
    signs = tuple((series.name, part.sign) for series, part in zip(part_series, parts, strict=True))

    known = np.flatnonzero(~np.isnan(values))
    if not len(known):
        raise ForecastError(f"'{total.name}' has no values.", hint="Choose another series.", code="empty_series")
    start, stop = known[0], known[-1] + 1
    rows = [values, *(part.values for part in parts)]
    coverage = dataset.coverage if stop == len(values) else Coverage()
    columns = [budget.column for budget in settings.select_items(settings.budgets, total.name) if budget.column]
    notes = [note for note in dataset.notes if not (settings.parts and note.code == "source.sum_offered")]
    return replace(
        dataset,
        timeline=dataset.timeline.starting_at(start),
        series=(replace(total, parts=signs), *part_series),
        values=np.where(np.isnan(values), np.nan, np.nan_to_num(rows))[:, start:stop],
        coverage=replace(coverage, first_unfinished=bool(dataset.coverage.first_unfinished and start == 0)),
        plans={column: _get_budget_column(dataset, column)[start:] for column in columns},
        split=None,
        details={total.name: detail} if detail else {},
        notes=(*notes, *filter(None, [dataset.source.exclusions.get(total.name)])),
    )


def get_part_name(name: str, total_name: str) -> str:
    """Return `name`, made distinct from `total_name`."""
    return f"{name} (part)" if name == total_name else name


def drop_parts(dataset: Dataset) -> Dataset:
    return replace(dataset, series=dataset.series[:1], values=dataset.values[:1])


def _get_budget_column(dataset: Dataset, name: str) -> Floats:
    columns = dict(zip(dataset.series_indexes, dataset.values, strict=True)) | dataset.plans
    try:
        return columns[resolve_name(name, columns, "budget row or column")]
    except ForecastError as error:
        hint = f"{error.hint} Or write an amount, like 1,200,000 or 1.2M."
        raise ForecastError(error.problem, hint, code=error.code) from None


def _list_parts(dataset: Dataset, total: Series, breakdown: bool) -> list[_Part]:
    if dataset.split:
        if total.name not in dataset.split.values:
            raise _build_not_additive_error(total)
        categories = zip(dataset.split.categories, dataset.split.values[total.name], strict=True)
        return [
            _Part(replace(total, name=name), 1, values) for name, values in categories if not np.isnan(values).all()
        ]
    if not breakdown:
        return []
    if not total.parts:
        problem = f"'{total.name}' is not a subtotal of other rows."
        raise ForecastError(problem, hint="Choose a subtotal, or name the parts.", code="not_a_subtotal")
    indexes = [(dataset.series_indexes[name], sign) for name, sign in total.parts if name in dataset.series_indexes]
    return [_Part(_qualify_name(dataset.series[index], total), sign, dataset.values[index]) for index, sign in indexes]


def _build_not_additive_error(series: Series) -> ForecastError:
    problem = f"'{series.name}' is a {series.kind}, which is not a sum of parts."
    return ForecastError(problem, hint="Choose a series that is summed.", code="not_additive")


def _qualify_name(part: Series, total: Series) -> Series:
    """Under a section's own total, such as "Total Expenses", "Rent" becomes "Expenses: Rent"."""
    section = total.section
    is_section_total = part.section and section and section in total.name
    if not is_section_total or part.name == section or part.name.startswith(f"{section}: "):
        return part
    return replace(part, name=f"{section}: {part.name}")


def _validate_addends(dataset: Dataset, addends: list[Series]) -> None:
    for series in addends:
        if series.kind != "flow":
            raise _build_not_additive_error(series)
        descendants = [name for name, _ in series.parts]
        for name in descendants:
            if name in dataset.series_indexes:
                descendants += [part for part, _ in dataset.series[dataset.series_indexes[name]].parts]
        if duplicates := [other.name for other in addends if other.name in descendants]:
            problem = f"'{series.name}' already includes '{duplicates[0]}'."
            raise ForecastError(problem, hint="Choose one or the other.", code="overlapping_parts")
    if len(currencies := {series.currency for series in addends} - {""}) > 1:
        problem = f"The parts are in {format_list(sorted(currencies))}, which cannot be added."
        raise ForecastError(problem, hint="Choose one currency.", code="mixed_currencies")


def _sum_columns(dataset: Dataset, names: tuple[str, ...]) -> tuple[Series, Floats, list[_Part]]:
    """Return the sum of the series called `names`, its values and its parts. Costs among incomes are subtracted."""
    indexes = list(dict.fromkeys(map(dataset.get_series_index, names)))
    addends, values = [dataset.series[index] for index in indexes], dataset.values[indexes]
    _validate_addends(dataset, addends)
    are_all_costs = all(series.is_cost for series in addends)
    parts = [
        _Part(series, -1 if series.is_cost and not are_all_costs and np.nansum(row) > 0 else 1, row)
        for series, row in zip(addends, values, strict=True)
    ]
    # A part is 0 before its first value and after its last. A missing value in between makes the sum missing.
    is_active = (find_last_known(values) >= 0) & (find_last_known(values[:, ::-1])[:, ::-1] >= 0)
    sums = (np.where(is_active, values, 0.0) * np.array([[part.sign] for part in parts])).sum(axis=0)
    currency = max(series.currency for series in addends)
    is_net = any(part.sign < 0 or part.series.is_net for part in parts)
    total = Series(TOTAL, currency=currency, is_cost=are_all_costs, is_net=is_net)
    return total, np.where(is_active.any(axis=0), sums, np.nan), parts


def _sum_details(dataset: Dataset, parts: list[_Part]) -> Detail | None:
    """Return the signed sum of the parts' daily totals, with the drivers of the first part."""
    details = [dataset.details.get(part.series.name) for part in parts]
    length = max((item.length for item in details if item), default=0)
    totals = [
        part.sign * take_periods(item.totals, 0, length)
        for part, item in zip(parts, details, strict=True)
        if item and item.totals is not None
    ]
    if len(totals) < len(parts):
        return details[0] and replace(details[0], totals=None)
    return details[0] and replace(
        details[0], length=length, totals=np.where(np.isnan(totals).all(axis=0), np.nan, np.nansum(totals, axis=0))
    )
