"""Adds to a Dataset what its periods lose: each series' daily or weekly totals, its quotes and its drivers."""

import datetime
from dataclasses import replace

import numpy as np

from forecast.core.arrays import Bools, Floats, safe_divide
from forecast.core.dataset import Detail
from forecast.core.messages import Message
from forecast.core.settings import Reading
from forecast.ingest.transforms import drivers as driver_columns
from forecast.ingest.transforms.aggregation import MAX_VALUES, PeriodBins, aggregate_measures
from forecast.ingest.transforms.assembly import Assembly, assemble_dataset
from forecast.ingest.transforms.categories import CategoryColumns
from forecast.ingest.transforms.quotes import attach_quotes
from forecast.ingest.transforms.records import Records

# The lengths of a row, in days, for which totals are kept.
DETAILED_STEPS = (1, 7)


def assemble_with_details(
    records: Records, labels: CategoryColumns, reading: Reading, today: datetime.date | None
) -> Assembly:
    """Return `assemble_dataset`'s result with `Dataset.details`, and with the drivers taken out of the series."""
    drivers = driver_columns.read_drivers(records, labels, reading.drivers) if reading.drivers else {}
    assembly = assemble_dataset(records, labels, reading, today)
    if drivers:
        remaining = driver_columns.remove_drivers(records, assembly.selection, drivers)
        assembly = assemble_dataset(remaining, labels, reading, today)
    dataset = assembly.dataset
    candidates, planned = driver_columns.list_driver_columns(records, labels, assembly.selection)
    choices = {"drivers": tuple(dict.fromkeys([*planned, *drivers, *candidates])), "planned_drivers": tuple(planned)}
    offered = [name for name in planned if name not in drivers] if dataset.series[0].kind != "price" else []
    dataset = replace(
        dataset,
        series=attach_quotes(assembly, reading),
        details=_build_details(assembly, drivers, reading, today),
        notes=(*dataset.notes, *([Message("source.drivers_offered", {"names": offered})] if offered else [])),
        source=replace(dataset.source, choices=dataset.source.choices | choices),
    )
    return replace(assembly, dataset=dataset)


def _build_details(
    assembly: Assembly, drivers: dict[str, Floats], reading: Reading, today: datetime.date | None
) -> dict[str, Detail]:
    dataset, selection, frequency = assembly.dataset, assembly.selection, assembly.frequency
    has_days = frequency.unit == "day" and dataset.timeline.style == "dated"
    has_totals = has_days and frequency.step in DETAILED_STEPS and selection.is_summed
    if not (has_totals or drivers):
        return {}
    start = int(frequency.ordinals.min())
    indexes = (frequency.ordinals - start) // frequency.step
    bins = PeriodBins(indexes[None], int(indexes.max()) + 1, frequency.ordinals)
    has_amount = ~np.isnan(selection.main.values)
    # Steps end with the last row that has an amount, or with the dataset's last period if that is earlier.
    length = int(indexes[has_amount if selection.is_list else has_amount & selection.actual_rows].max(initial=0)) + 1
    if has_days:
        stop = (int(dataset.timeline.get_start_days(dataset.values.shape[1])) - start) / frequency.step
        length = min(length, int(stop + 0.5 if dataset.timeline.unit == "week" else stop))
    else:
        length = min(length, assembly.last_index + 1)

    totals: dict[str, Floats] = {}
    if has_totals and len(assembly.aggregates.series) * bins.period_count <= MAX_VALUES:
        daily = aggregate_measures(selection, bins, None, reading.kind)
        values = np.nan_to_num(daily.values) if selection.is_list else daily.values
        totals = {series.name: row for series, row in zip(daily.series, values, strict=True) if series.kind == "flow"}
    if today and dataset.series[0].name in totals:
        # Zeros that were typed ahead for the rest of the period are not actuals.
        sale_count = np.flatnonzero(np.nan_to_num(totals[dataset.series[0].name][:length])).max(initial=0) + 1
        elapsed_count = (int(np.datetime64(today, "D").astype(int)) - start) // frequency.step + 1
        length = min(length, int(max(sale_count, elapsed_count)))

    rows = selection.actual_rows | (selection.filtered_rows & ~has_amount)
    for name, column in drivers.items():
        driver_columns.validate_alignment(name, column, selection.actual_rows & has_amount)
    means = {name: _average_rows(assembly, bins, column, rows) for name, column in drivers.items()}
    groups = {name: index for index, name in enumerate(selection.pivot.names)} if selection.pivot else {}
    details = {}
    for series in dataset.series:
        series_totals, series_length = totals.get(series.name), length
        if series_totals is not None:
            series_length = int(np.flatnonzero(~np.isnan(series_totals[:length])).max(initial=-1)) + 1
            series_totals = series_totals[:series_length] if series_length else None
        if series_totals is not None or drivers:
            group = groups.get(assembly.aggregates.get_origin(series.name).category or "", 0)
            series_drivers = {name: values[group] for name, values in means.items()}
            detail = Detail(frequency.unit, start, frequency.step, series_length, series_totals, series_drivers)
            details[series.name] = detail
    return details


def _average_rows(assembly: Assembly, bins: PeriodBins, values: Floats, rows: Bools) -> Floats:
    """Return the mean of `values` (rows,) over `rows`, with shape (pivot categories or 1, steps)."""
    weights = np.where(np.isnan(values), np.nan, 1.0)
    sums, counts = (bins.aggregate_values(item, rows, "flow", assembly.selection.pivot) for item in (values, weights))
    return safe_divide(sums, counts, np.nan)
