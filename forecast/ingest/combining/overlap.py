"""Finds the rows of earlier files that a later file repeats or replaces."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forecast.core.arrays import Bools, Ints
from forecast.core.choices import Unit
from forecast.core.timeline import days_to_ordinals
from forecast.ingest.combining.tables import FileTable, sum_by_period
from forecast.ingest.loaders.sheets import combine_chunks, sample_cells
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.categories import CategoryColumns
from forecast.ingest.transforms.keys import combine_keys, encode_values, is_unique, number_occurrences

# A month is exported again if the later file repeats this share of its rows. With fewer, it only amends them.
MIN_REPEATED_SHARE = 0.5
# A column with more values than this does not divide a business into branches.
MAX_BRANCHES = 20
# A category with fewer rows can be absent from a later export because its orders were deleted.
MIN_BRANCH_ROWS = 3
# An order number has at least this share of distinct values. An order may have several lines.
MIN_DISTINCT_ID_SHARE = 0.2
# An order's date can move by this much between exports. Further apart, numbers may have been reused.
MAX_MOVED_DAYS = 31
AGREEMENT_TOLERANCE = 0.005
SAMPLE_ROW_COUNT = 2000


@dataclass(frozen=True)
class Overlap:
    """How a later table relates to an earlier one.

    Attributes:
        replaced_rows: Shape (earlier rows,).
        totals: The main measure in the earlier and the later table, for each period in which both have an amount.
        row_counts: The rows that each table has within the other's span.
        pairs: For tables with one row for each period and category: the indexes of the rows that correspond.
        id_column: The column that identifies an order.
        branch: A column in which the tables have no value in common over those periods, and the later one's values.
    """

    replaced_rows: Bools
    totals: dict[int, tuple[float, float]] = field(default_factory=dict)
    row_counts: tuple[int, int] = (0, 0)
    pairs: tuple[Ints, Ints] | None = None
    id_column: str | None = None
    branch: tuple[str, list[str]] | None = None


def compute_agreeing_share(totals: dict[int, tuple[float, float]]) -> float:
    """Return the share of the pairs in `totals` whose two figures are equal but for rounding."""
    agreeing = [pair for pair in totals.values() if math.isclose(*pair, rel_tol=AGREEMENT_TOLERANCE)]
    return len(agreeing) / max(len(totals), 1)


@dataclass(frozen=True)
class _RowSets:
    """Some rows of two tables. A key array has an integer for each: first the earlier rows, then the later ones."""

    earlier: FileTable
    later: FileTable
    earlier_rows: Ints
    later_rows: Ints

    def take_values(self, earlier_values: Any, later_values: Any) -> Any:
        return np.concatenate([earlier_values[self.earlier_rows], later_values[self.later_rows]])

    def encode_labels(self, column: str) -> Ints:
        sides = ((self.earlier, self.earlier_rows), (self.later, self.later_rows))
        text = pa.concat_arrays([combine_chunks(table.records.labels[column].take(rows)) for table, rows in sides])
        return encode_values(pc.utf8_lower(pc.utf8_trim_whitespace(text.fill_null(""))))

    def encode_amounts(self) -> Ints:
        later_main = self.later.measures[self.earlier.main.name.casefold()]
        return encode_values(np.nan_to_num(self.take_values(self.earlier.main.values, later_main.values)) + 0.0)

    def encode_periods(self, unit: Unit) -> tuple[Ints, Ints]:
        """Return each row's period, and 1 if it is a plan's or else 0."""
        is_planned = self.take_values(self.earlier.records.is_planned, self.later.records.is_planned)
        return self.take_values(self.earlier.get_periods(unit), self.later.get_periods(unit)), is_planned.astype(
            np.int64
        )

    def split_keys(self, keys: Ints) -> tuple[Ints, Ints]:
        return keys[: len(self.earlier_rows)], keys[len(self.earlier_rows) :]


def find_overlap(earlier: FileTable, later: FileTable, unit: Unit) -> Overlap:
    """Compare the tables by period of `unit`. `later` must have the main measure of `earlier`."""
    earlier_periods, later_periods = earlier.get_periods(unit), later.get_periods(unit)
    first, last = max(earlier_periods.min(), later_periods.min()), min(earlier_periods.max(), later_periods.max())
    id_column = _find_id_column(earlier, later) if unit == "day" else None
    replaced_rows = np.zeros(len(earlier_periods), dtype=bool)
    if id_column:
        replaced_rows[_find_moved_orders(earlier, later, id_column)] = True
    indexes = [np.flatnonzero((periods >= first) & (periods <= last)) for periods in (earlier_periods, later_periods)]
    if not all(map(len, indexes)):
        return Overlap(replaced_rows, id_column=id_column)

    rows = _RowSets(earlier, later, *indexes)
    amounts = later.measures[earlier.main.name.casefold()].values
    after = sum_by_period(later_periods[rows.later_rows], amounts[rows.later_rows])

    def compare_totals(earlier_rows: Ints) -> dict[int, tuple[float, float]]:
        before = sum_by_period(earlier_periods[earlier_rows], earlier.main.values[earlier_rows])
        return {period: (value, after[period]) for period, value in before.items() if value and after.get(period)}

    totals, row_counts = compare_totals(rows.earlier_rows), (len(rows.earlier_rows), len(rows.later_rows))
    is_repeat = compute_agreeing_share(totals) >= MIN_REPEATED_SHARE

    periods, is_planned = rows.encode_periods(unit)
    categories = {name: rows.encode_labels(name) for name in _list_category_columns(earlier, later)}
    keys = combine_keys(periods, is_planned)
    has_shared_periods = earlier.frequency.has_shared_periods or later.frequency.has_shared_periods
    branch, is_other_branch = (None, np.False_) if is_repeat else _find_branches(rows, categories)
    if is_other_branch.any() and not is_other_branch.all():
        totals = compare_totals(rows.earlier_rows[~is_other_branch])
    if has_shared_periods or branch:
        keys = combine_keys(keys, *categories.values())
    has_row_per_period = not has_shared_periods or _has_row_per_category(earlier, later, unit, list(categories))
    pairs = None
    if not id_column and has_row_per_period and all(map(is_unique, rows.split_keys(keys))):
        earlier_keys, later_keys = rows.split_keys(keys)
        _, earlier_matches, later_matches = np.intersect1d(earlier_keys, later_keys, return_indices=True)
        pairs = (rows.earlier_rows[earlier_matches], rows.later_rows[later_matches])
        is_replaced = np.isin(earlier_keys, later_keys)
        # Where rows have both disappeared and appeared, a category was renamed or an order was moved.
        earlier_offsets, later_offsets = rows.split_keys(periods)
        new_periods = later_offsets[~np.isin(later_keys, earlier_keys) & ~np.isnan(amounts[rows.later_rows])]
        is_replaced |= np.isin(earlier_offsets, new_periods) & ~is_other_branch & (rows.split_keys(is_planned)[0] == 0)
    else:
        is_replaced = _match_orders(rows, periods, unit, id_column, categories, is_other_branch)
    replaced_rows[rows.earlier_rows[is_replaced]] = True
    return Overlap(replaced_rows, totals, row_counts, pairs, id_column, branch)


def _list_category_columns(earlier: FileTable, later: FileTable) -> list[str]:
    """Return the shared columns that group rows, except those that can change after an order is placed."""
    repeating = {name for table in (earlier, later) for name in CategoryColumns.from_records(table.records).repeating}
    shared = [name for name in earlier.records.labels if name in later.records.labels]
    return [name for name in shared if name in repeating and name not in keywords.STATUS]


def _has_row_per_category(earlier: FileTable, later: FileTable, unit: Unit, columns: list[str]) -> bool:
    """Whether the tables have one row for each period and category, unlike lists of orders."""
    if not columns or earlier.frequency.is_irregular or later.frequency.is_irregular:
        return False
    samples = (np.arange(min(len(table.records.ordinals), SAMPLE_ROW_COUNT)) for table in (earlier, later))
    rows = _RowSets(earlier, later, *samples)
    keys = combine_keys(*rows.encode_periods(unit), *map(rows.encode_labels, columns))
    return all(map(is_unique, rows.split_keys(keys)))


def _find_id_column(earlier: FileTable, later: FileTable) -> str | None:
    """Return the shared column whose values identify an order, if there is one."""
    shares = {}
    for name in earlier.records.labels.keys() & later.records.labels.keys():
        is_attribute = name in keywords.STATUS + keywords.ROW_KIND or keywords.is_date_heading(name)
        if name in keywords.IDENTIFIER + keywords.DOCUMENT and not is_attribute:
            cells = sample_cells(earlier.records.labels[name])
            shares[name] = len(set(cells)) / max(len(cells), 1)
    column = max(sorted(shares), key=lambda name: (shares[name], name in keywords.DOCUMENT), default=None)
    return column if column and shares[column] >= MIN_DISTINCT_ID_SHARE else None


def _find_moved_orders(earlier: FileTable, later: FileTable, id_column: str) -> Ints:
    """Return the earlier rows whose number and amount the later table has on a nearby date."""
    earlier_days, later_days = earlier.records.ordinals, later.records.ordinals
    indexes = [
        np.flatnonzero((days >= other.min() - MAX_MOVED_DAYS) & (days <= other.max() + MAX_MOVED_DAYS))
        for days, other in ((earlier_days, later_days), (later_days, earlier_days))
    ]
    no_rows = indexes[0][:0]
    if id_column not in keywords.DOCUMENT or not all(map(len, indexes)):
        return no_rows
    rows = _RowSets(earlier, later, *indexes)
    ids, days = rows.encode_labels(id_column), rows.take_values(earlier_days, later_days)
    earlier_ids, later_ids = rows.split_keys(ids)
    earlier_keys, later_keys = rows.split_keys(combine_keys(ids, days))
    is_moved = np.isin(earlier_ids, later_ids) & ~np.isin(earlier_keys, later_keys)
    # A number has several dates if it is paid in instalments. Most recur if they restart, or name a contract.
    sides = ((earlier_ids, earlier_keys), (later_ids, later_keys))
    has_several_dates = any(len(pc.unique(side_ids)) < len(pc.unique(side_keys)) for side_ids, side_keys in sides)
    if has_several_dates or np.count_nonzero(is_moved) > MIN_REPEATED_SHARE * min(map(len, indexes)):
        return no_rows
    # A refund or a payment can have its order's number and amount, but is another kind of row.
    shared = earlier.records.labels.keys() & later.records.labels.keys()
    kinds = [rows.encode_labels(name) for name in shared if name in keywords.ROW_KIND]
    is_moved &= np.isin(*rows.split_keys(combine_keys(ids, rows.encode_amounts(), *kinds)))
    return np.asarray(rows.earlier_rows[is_moved])


def _find_branches(rows: _RowSets, categories: dict[str, Ints]) -> tuple[tuple[str, list[str]] | None, Any]:
    """Return `Overlap.branch`, and a mask of the earlier rows in a category that the later table does not cover."""
    branch, is_uncovered = None, np.zeros(len(rows.earlier_rows), dtype=bool)
    for name, codes in categories.items():
        earlier_codes, later_codes = rows.split_keys(codes)
        later_values, first_rows = np.unique(later_codes, return_index=True)
        if len(later_values) > MAX_BRANCHES:
            continue
        is_absent = ~np.isin(earlier_codes, later_values)
        if is_absent.all():
            cells = rows.later.records.labels[name].take(rows.later_rows[first_rows]).fill_null("").to_pylist()
            branch, is_uncovered = branch or (name, cells), is_absent
        elif np.isin(later_values, earlier_codes).all():
            is_uncovered = is_uncovered | (is_absent & (np.bincount(earlier_codes)[earlier_codes] >= MIN_BRANCH_ROWS))
    return branch, is_uncovered


def _match_orders(
    rows: _RowSets, periods: Ints, unit: Unit, id_column: str | None, categories: dict[str, Ints], is_other_branch: Any
) -> Bools:
    """Return a mask of the earlier rows that the later table repeats, or whose month it exports again."""
    earlier_periods, later_periods = rows.split_keys(periods)
    if id_column:
        keys = combine_keys(periods, rows.encode_labels(id_column))
    else:
        keys = combine_keys(periods, rows.encode_amounts(), *categories.values())
        keys = combine_keys(keys, np.concatenate(list(map(number_occurrences, rows.split_keys(keys)))))
    is_repeated = np.isin(*rows.split_keys(keys)) & ~is_other_branch
    months = encode_values(days_to_ordinals(periods, "month") if unit == "day" else periods)
    earlier_months, later_months = rows.split_keys(months)

    def count_rows(is_counted: Any) -> Any:
        return np.bincount(earlier_months, is_counted & ~np.broadcast_to(is_other_branch, len(earlier_months)))

    required_counts = MIN_REPEATED_SHARE * count_rows(True)
    is_exported = count_rows(is_repeated) >= required_counts
    # Without order numbers a changed amount matches nothing. One shared day may instead be divided between the files.
    if not id_column and (unit != "day" or np.ptp(periods) > 0):
        later_counts = np.bincount(later_months, minlength=len(required_counts))[: len(required_counts)]
        same_day_counts = count_rows(np.isin(earlier_periods, later_periods))
        is_exported |= np.minimum(later_counts, same_day_counts) >= required_counts
    is_superseded = is_exported[earlier_months] & ~is_other_branch
    if unit == "day":
        earlier_keys, later_keys = rows.split_keys(keys)
        for day in _list_cut_days(rows.later.records.ordinals):
            if np.isin(later_keys[later_periods == day], earlier_keys).all():
                is_superseded &= earlier_periods != day
    return np.asarray(is_repeated | is_superseded)


def _list_cut_days(days: Ints) -> list[int]:
    """Return the first and last of `days` if they are inside a month. An export by time may hold only part of them."""
    edges = ((int(days.min()), -1), (int(days.max()), 1))
    return [day for day, step in edges if not np.ptp(days_to_ordinals([day, day + step], "month"))]
