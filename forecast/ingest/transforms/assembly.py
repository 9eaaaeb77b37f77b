"""Builds the Dataset from records, by the options in Reading and by inference for the rest."""

import datetime
from dataclasses import dataclass, replace

import numpy as np

from forecast.core.arrays import Floats
from forecast.core.dataset import Coverage, Dataset, Series, Source, Split
from forecast.core.errors import ForecastError
from forecast.core.messages import Message
from forecast.core.settings import Reading
from forecast.core.timeline import Timeline
from forecast.ingest.detection import actuals_cutoff, main_series, measures, subtotals
from forecast.ingest.detection.currencies import find_successor_currency
from forecast.ingest.detection.frequency import Frequency, infer_frequency
from forecast.ingest.detection.headings import interpret_heading
from forecast.ingest.detection.selection import Selection, select_records
from forecast.ingest.transforms import resampling
from forecast.ingest.transforms.aggregation import Aggregates, PeriodBins, aggregate_measures
from forecast.ingest.transforms.categories import CategoryColumns
from forecast.ingest.transforms.records import Records

MAX_FILTER_VALUES = 200
MAX_CUTOFF_CHOICES = 120


@dataclass(frozen=True)
class Assembly:
    """A Dataset with the steps that led to it. `last_index` is the last period of `bins` that has actuals."""

    dataset: Dataset
    selection: Selection
    bins: PeriodBins
    aggregates: Aggregates
    last_index: int
    frequency: Frequency


def assemble_dataset(
    records: Records, labels: CategoryColumns, reading: Reading, today: datetime.date | None
) -> Assembly:
    """Select, aggregate and trim the records. If `today` is None, every value is an actual of a finished period."""
    frequency = infer_frequency(records)
    selection = select_records(records, labels, frequency, reading)
    unit = frequency.get_output_unit(reading.period)
    timeline, indexes = frequency.bin_rows(unit, records.style, selection.is_summed)
    bins = PeriodBins(indexes, int(indexes.max()) + 1, records.ordinals)

    labels = selection.labels
    by_column = None if reading.by is None else labels.resolve_column(reading.by)
    by = labels[by_column].restrict_to(selection.filtered_rows) if by_column else None
    aggregates = aggregate_measures(selection, bins, by, reading.kind)
    values = aggregates.values
    if np.isnan(values).all():
        problem = "The rows have no actual amounts, only blanks, plans or transactions that are not revenue."
        raise ForecastError(
            problem, hint="Add a column of actuals, change the filters, or pass --keep-all-rows.", code="no_actuals"
        )
    if selection.is_list:
        is_flow = np.array([series.kind == "flow" for series in aggregates.series])
        values[is_flow] = np.nan_to_num(values[is_flow])
    series = subtotals.link_subtotals(aggregates.series, values)
    notes, candidates = [*records.notes, *selection.notes], _list_main_candidates(selection, aggregates)
    currencies = [series[index].currency for index in candidates]
    if len(set(currencies)) > 1 and (
        successor := find_successor_currency(currencies, values[candidates], selection.is_list)
    ):
        candidates = [index for index in candidates if series[index].currency == successor]
        # Before the new currency, the sales were in the old one and not zero.
        values[candidates, : np.nan_to_num(values[candidates]).any(axis=0).argmax()] = np.nan
        notes.append(Message("source.currency_changed", {"old": currencies[0] or "none", "new": successor}))
    main_index = main_series.find_main_series(series, candidates, values, selection.is_list)

    is_known = ~np.isnan(values)
    known_periods = np.flatnonzero(is_known.any(axis=0))
    first = int(known_periods[0])
    # In a list, rows that were filtered out or excluded still show how far the file reaches. Rows with no
    # amount do not: they may hold the planned values of a driver.
    is_whole_list = selection.is_list and not selection.scenarios
    span_rows = ~np.isnan(selection.main.values) & (is_whole_list or selection.actual_rows)
    end = int(indexes.max(initial=first, where=span_rows)) if today or is_whole_list else int(known_periods[-1])
    is_bare_list = records.style == "numbered" and "period_column" not in records.source.guesses
    zeros_are_actuals = selection.is_list or is_bare_list
    last = _find_last_index(values[:, : end + 1], series, main_index, timeline, reading, today, zeros_are_actuals)
    last = min(frequency.align_cutoff(last, selection.is_summed), bins.period_count - 1)
    if last < first:
        problem = f"The file starts {timeline.format_when(first)}, after the actuals end."
        raise ForecastError(problem, hint="Choose a later period.", code="cutoff_before_start")
    coverage = frequency.compute_coverage(
        unit, frequency.ordinals[span_rows & (indexes[0] <= end)], selection.is_summed
    )

    if frequency.unit == "month" and frequency.step > 1:
        notes.append(Message("source.multi_month_rows", {"months": frequency.step}))
    if last < end:
        notes.append(Message("source.actuals_end", {"when": timeline.format_when(last)}))
    if series[main_index].kind == "price" and not selection.is_summed and not frequency.has_shared_periods:
        notes += measures.detect_share_split(selection.main, selection.measures, bins.row_order, indexes[0], timeline)
    has_actuals = np.asarray(is_known[:, : last + 1].any(axis=1))
    has_actuals[main_index] = False
    order, span = [main_index, *np.flatnonzero(has_actuals).tolist()], slice(first, last + 1)
    source = _describe_source(records.source, labels, frequency, selection, unit != frequency.unit)
    cutoffs = tuple(map(timeline.format_code, range(max(first, end - MAX_CUTOFF_CHOICES), end + 1)))
    splits = {name: split[:, span] for name, split in aggregates.splits.items()}
    addends = main_series.list_addends(
        [series[index] for index in sorted(order)], series[main_index], not (selection.is_list or selection.pivot)
    )
    if addends:
        notes.append(Message("source.sum_offered", {"names": list(addends)}))
    dataset = Dataset(
        timeline=timeline.starting_at(first),
        series=tuple(series[index] for index in order),
        values=values[order, span],
        coverage=_truncate_coverage(coverage, last, end, timeline, None if reading.actuals_through else today),
        plans={name: plan[first:] for name, plan in aggregates.plans.items() if not np.isnan(plan).all()},
        split=Split(by_column, tuple(by.names), splits) if by_column and by else None,
        notes=tuple(notes),
        source=replace(
            source,
            guesses=source.guesses
            | {
                "amount": selection.main.name,
                "kind": series[main_index].kind,
                "actuals_through": timeline.format_code(last),
            },
            choices=source.choices | {"actuals_through": cutoffs, "parts": addends},
            reading=_drop_unrelated_keys(reading, selection),
        ),
    )
    return Assembly(
        resampling.resample_dataset(dataset, frequency.get_final_unit(reading.period)),
        selection,
        bins,
        aggregates,
        last,
        frequency,
    )


def _drop_unrelated_keys(reading: Reading, selection: Selection) -> Reading:
    """A link stores `reading`, so it must not name a status that only rows outside the filters have."""
    if not (reading.filters and reading.include):
        return reading
    keys = {rule.key.casefold() for rule in selection.rules if selection.filtered_rows[rule.indexes].any()}
    return replace(reading, include=tuple(key for key in reading.include if key.strip().casefold() in keys))


def _list_main_candidates(selection: Selection, aggregates: Aggregates) -> list[int]:
    """Return the indexes of the series that come from the main column."""
    name, origins = selection.main.name, aggregates.origins
    columns = [origins[series.name].column if origins else series.name for series in aggregates.series]
    return [index for index, column in enumerate(columns) if column == name]


def _find_last_index(
    values: Floats,
    series: list[Series],
    main_index: int,
    timeline: Timeline,
    reading: Reading,
    today: datetime.date | None,
    zeros_are_actuals: bool,
) -> int:
    """Return the index of the last period that has actuals."""
    if reading.actuals_through is not None:
        return timeline.parse_index(reading.actuals_through)
    if today is None:
        return int(values.shape[1]) - 1
    # Only beside a product or region are the other columns more of the same measure.
    is_part = not interpret_heading(series[main_index].name).is_generic
    is_income = [is_part and item.kind == "flow" and not (item.is_cost or item.is_net) for item in series]
    return actuals_cutoff.find_last_actual(values[main_index], values[is_income], timeline, today, zeros_are_actuals)


def _truncate_coverage(
    coverage: Coverage, last: int, end: int, timeline: Timeline, today: datetime.date | None
) -> Coverage:
    """A period that later rows follow is complete, unless it is today's."""
    if last != end:
        coverage = Coverage(coverage.first_unfinished)
    if today and timeline.unit in ("week", "month") and (current := actuals_cutoff.get_current_period(timeline, today)):
        current_index, elapsed_share = current
        if current_index == last and elapsed_share < coverage.last_share:
            return replace(coverage, last_share=elapsed_share)
    return coverage


def _describe_source(
    source: Source, labels: CategoryColumns, frequency: Frequency, selection: Selection, is_rolled_up: bool
) -> Source:
    is_grouped = frequency.has_shared_periods or frequency.unit == "day"
    columns = [
        name
        for name in labels.repeating
        if is_grouped and name not in selection.key_columns and len(labels[name].names) > 1
    ]
    # Customers may be too many to repeat often in the sample. Invoice numbers do not repeat at all.
    split_columns = [
        name
        for name in labels.texts
        if name in columns or (is_grouped and name not in selection.key_columns and labels.has_many_groups(name))
    ]
    row_count = int(np.count_nonzero(selection.filtered_rows))
    return replace(
        source,
        # A grid of years by months, or tables side by side, have more records than the file has rows.
        row_count=source.row_count * row_count // len(selection.filtered_rows),
        is_aggregated=is_rolled_up
        or selection.is_list
        or bool(columns and not (selection.pivot or selection.scenarios)),
        choices=source.choices | {"by": tuple(split_columns), "amount": selection.amount_choices},
        categories={
            name: tuple(labels[name].names) for name in columns if len(labels[name].names) <= MAX_FILTER_VALUES
        },
    )
