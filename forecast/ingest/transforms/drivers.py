"""Reads the columns that `Reading.drivers` names, and finds the columns that are filled in for future dates."""

from dataclasses import replace

import numpy as np

from forecast.core.arrays import Bools, Floats
from forecast.core.errors import ForecastError
from forecast.core.text import resolve_name
from forecast.ingest.detection.selection import Selection
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.categories import BLANK, CategoricalColumn, CategoryColumns
from forecast.ingest.transforms.records import Records

# A driver needs a value in at least this fraction of the rows that have an amount.
MIN_FILLED_FRACTION = 0.5
# A formula such as tax gives 0 where the amount is blank. A column counts as planned at 0 only if 0 is this common.
MIN_ZERO_FRACTION = 0.2
FALSE_VALUES = ("0", "false", "-", BLANK.casefold())


def read_drivers(records: Records, labels: CategoryColumns, names: tuple[str, ...]) -> dict[str, Floats]:
    """Return the values of each column in `names`, with shape (rows,), keyed by the file's spelling of the name."""
    measures = {measure.name: measure.values for measure in records.measures}
    drivers = {}
    for name in (resolve_name(name, [*measures, *records.labels], "driver column") for name in names):
        if (values := measures[name] if name in measures else _parse_flags(labels[name])) is None:
            examples = " and ".join(f"'{text[:30]}'" for text in labels[name].names[:2])
            problem = f"The driver '{name}' holds text, such as {examples}."
            hint = "Use numbers, or a column of yes and no for each category."
            raise ForecastError(problem, hint, code="text_driver")
        # A column with one distinct value marks some rows, and is blank in the others.
        is_marker = len(np.unique(values[~np.isnan(values)])) == 1
        drivers[name] = np.nan_to_num(values) if is_marker else values
    return drivers


def _parse_flags(column: CategoricalColumn) -> Floats | None:
    """Return 1 or 0 for each row of a column that has one value besides "no" and blanks; None for other text."""
    is_set = np.array(
        [not (name.casefold() in FALSE_VALUES or keywords.NO.matches_whole(name)) for name in column.names]
    )
    if len({name.casefold() for name, flag in zip(column.names, is_set, strict=True) if flag}) > 1:
        return None
    return np.asarray(np.where(is_set, 1.0, 0.0)[column.codes])


def remove_drivers(records: Records, selection: Selection, drivers: dict[str, Floats]) -> Records:
    """Return `records` without the measures that are `drivers`. A main measure that was derived from one is kept."""
    measures = [measure for measure in records.measures if measure.name not in drivers]
    if all(measure.name != selection.main.name for measure in records.measures):
        measures.append(selection.main)
    if not measures:
        problem = f"The drivers include '{records.measures[0].name}', which leaves no column to forecast."
        raise ForecastError(problem, hint="Name only the columns that explain it.", code="no_series")
    return replace(records, measures=measures)


def validate_alignment(name: str, values: Floats, amount_rows: Bools) -> None:
    """Raise ForecastError if the driver `name` is blank in most of `amount_rows`. Both arrays have shape (rows,)."""
    filled_count, row_count = np.count_nonzero(~np.isnan(values[amount_rows])), np.count_nonzero(amount_rows)
    if filled_count < MIN_FILLED_FRACTION * row_count:
        problem = f"The driver '{name}' has a value in only {filled_count:,} of the {row_count:,} rows with an amount."
        hint = "Give its value in the same row as each amount, with 0 where there was none."
        raise ForecastError(problem, hint, code="misaligned_driver")


def list_driver_columns(records: Records, labels: CategoryColumns, selection: Selection) -> tuple[list[str], list[str]]:
    """Return the columns that could be drivers, and those of them that are filled in after the last amount."""
    excluded = {selection.main.name, *selection.budgets}
    columns = {measure.name: measure.values for measure in records.measures if measure.name not in excluded}
    names = list(columns)
    has_amount = ~np.isnan(selection.main.values)
    if has_amount.all() or not has_amount.any():
        return names, []
    is_future = selection.filtered_rows & (records.ordinals > records.ordinals.max(where=has_amount, initial=0))
    if not is_future.any() or selection.scenarios:
        return names, []
    columns |= {name: flags for name in labels.repeating if (flags := _parse_flags(labels[name])) is not None}

    def is_planned(values: Floats) -> bool:
        past, future = values[has_amount], values[is_future]
        is_often_zero = np.count_nonzero(np.nan_to_num(past) == 0) >= MIN_ZERO_FRACTION * len(past)
        is_filled = np.nan_to_num(future).any() or (is_often_zero and (future == 0).any())
        return bool(is_filled and np.ptp(np.nan_to_num(past)))

    return list(columns), [name for name, values in columns.items() if is_planned(values)]
