"""Appends a later file's rows to the earlier ones, and lists the figures that it restates."""

import math
from dataclasses import replace

import numpy as np

from forecast.core.arrays import Ints
from forecast.core.choices import Unit
from forecast.core.messages import Message
from forecast.core.timeline import days_to_ordinals
from forecast.ingest.combining.overlap import Overlap
from forecast.ingest.combining.tables import FileTable, sum_by_period
from forecast.ingest.loaders.limits import reserve_table
from forecast.ingest.transforms.concatenation import concatenate_tables
from forecast.ingest.transforms.records import Records

# A smaller difference is rounding.
RESTATEMENT_TOLERANCE = 0.005
MAX_COMPARED_MEASURES = 200
MAX_LISTED_RESTATEMENTS = 24


def append_table(earlier: FileTable, later: FileTable, unit: Unit, overlap: Overlap | None) -> FileTable:
    """Return the rows of both tables, without those that `overlap` replaces. With None, every row is kept."""
    # One file may date its months by their first day and the other by their last.
    are_whole = all(item.frequency.unit == unit and not item.frequency.ends_mid_period for item in (earlier, later))
    if earlier.records.unit != later.records.unit or (are_whole and not earlier.is_level):
        earlier, later = earlier.convert_unit(unit), later.convert_unit(unit)
    old, new = earlier.records, later.records
    reserve_table(0, [(len(old.ordinals) + len(new.ordinals), len(earlier.measures) + len(old.labels))])
    if overlap and overlap.pairs:
        new = _fill_blank_cells(earlier, later, *overlap.pairs)
    remaining = old.filter_rows(~overlap.replaced_rows) if overlap else old
    if overlap and old.partial_months:
        months = set(later.get_periods("month").tolist())
        spans = (span for span in old.partial_months if int(days_to_ordinals(span.ordinal, "month")) not in months)
        remaining = replace(remaining, partial_months=tuple(spans))
    replaced_count = len(old.ordinals) - len(remaining.ordinals)
    records = concatenate_tables([remaining, new])
    source = replace(new.source, row_count=max(old.source.row_count - replaced_count, 0) + new.source.row_count)
    column_names = list(dict.fromkeys([*old.column_names, *new.column_names]))
    merged = replace(earlier, records=replace(records, source=source, column_names=column_names))
    notes = [Message("source.rows_replaced", {"file": later.name, "count": replaced_count})] if replaced_count else []
    if overlap and any(overlap.row_counts) and not overlap.branch:
        notes += _list_restatements(earlier, merged, unit, later.name)
    return replace(merged, records=replace(merged.records, notes=[*records.notes, *notes]))


def _fill_blank_cells(earlier: FileTable, later: FileTable, earlier_rows: Ints, later_rows: Ints) -> Records:
    """Return the later records, with the earlier figure in each cell of `later_rows` that has none."""
    records, ordinals = later.records, later.records.ordinals
    amount_rows = np.nan_to_num(later.measures[earlier.main.name.casefold()].values) != 0
    # Zeros before the first amount and after the last are placeholders.
    first, last = (ordinals[amount_rows].min(), ordinals[amount_rows].max()) if amount_rows.any() else (0, math.inf)
    is_outside = (ordinals[later_rows] < first) | (ordinals[later_rows] > last)
    measures = dict(later.measures)
    for key, old in earlier.measures.items():
        new = measures.get(key) or replace(old, values=np.full(len(ordinals), np.nan), currency_of_row=None)
        cells, old_cells = new.values[later_rows], old.values[earlier_rows]
        # An account that a later statement lacks has been moved to another line.
        is_blank = np.isnan(cells) & (is_outside | (not old.section)) | (is_outside & (cells == 0))
        if (is_blank := is_blank & ~np.isnan(old_cells)).any():
            values = new.values.copy()
            values[later_rows[is_blank]] = old_cells[is_blank]
            measures[key] = replace(new, values=values)
    return replace(records, measures=list(measures.values()))


def _list_restatements(earlier: FileTable, merged: FileTable, unit: Unit, file_name: str) -> list[Message]:
    """Compare totals over the earlier table's own span, so that completing its last month restates nothing."""
    is_itemized = unit == "day" and merged.frequency.has_shared_periods
    listed_unit = "month" if is_itemized else unit
    old_periods, new_periods = earlier.get_periods(unit), merged.get_periods(unit)
    # An export's last day may be incomplete.
    first, last = old_periods.min(), old_periods.max() - (1 if is_itemized else 0)
    old_rows, new_rows = ((periods >= first) & (periods <= last) for periods in (old_periods, new_periods))
    old_periods, new_periods = earlier.get_periods(listed_unit)[old_rows], merged.get_periods(listed_unit)[new_rows]
    changes = []
    for key in list(dict.fromkeys([earlier.main.name.casefold(), *earlier.measures]))[:MAX_COMPARED_MEASURES]:
        measure = earlier.measures[key]
        after = sum_by_period(new_periods, merged.measures[key].values[new_rows])
        before = sum_by_period(old_periods, measure.values[old_rows])
        last_amount = max((period for period, value in before.items() if value), default=0)
        changes += [
            (measure.name, period, value, after.get(period, 0.0))
            for period, value in before.items()
            if period <= last_amount and abs(value - after.get(period, 0.0)) > RESTATEMENT_TOLERANCE
        ]
    figures = [
        f"{name} for {earlier.format_period(period, listed_unit)} ({before:,.2f} → {after:,.2f})"
        for name, period, before, after in changes[:MAX_LISTED_RESTATEMENTS]
    ]
    parameters = {"file": file_name, "count": len(changes), "figures": figures}
    return [Message("source.restated", parameters)] if changes else []
