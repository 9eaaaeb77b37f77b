"""Rows that repeat the amounts of other rows: totals among their parts, and a payment beside its invoice."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints, safe_divide
from forecast.core.messages import Message
from forecast.ingest.detection import relations
from forecast.ingest.detection.orders import KeyColumns
from forecast.ingest.detection.row_types import Role, classify_kind, classify_status
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.categories import BLANK, CategoryColumns
from forecast.ingest.transforms.keys import combine_keys, encode_identifiers
from forecast.ingest.transforms.row_rules import RowRule

MAX_CATEGORIES = 5000
# A total has at least this share of all amounts, even beside several levels of subtotals.
MIN_TOTAL_SHARE = 0.15
# A total may differ from its parts by half a unit for each, but by no more than this share.
MAX_ROUNDING_SHARE = 0.01
# A row that is called a total may exceed its parts by this factor, since a table may omit the smallest.
MAX_NAMED_TOTAL_RATIO = 1.25
# The mean of unlabelled totals, relative to that of all rows. With two parts each it is 1.5.
MIN_TOTAL_SIZE = 1.3
MAX_STAGES = 6


class TotalRows(NamedTuple):
    """The rows that are totals over `column`. `groups` has the same code for a total and its parts."""

    column: str
    rows: Bools
    groups: Ints
    is_exact: bool
    is_certain: bool


def detect_total_rows(
    labels: CategoryColumns, amounts: Floats, ordinals: Ints, other_keys: list[str]
) -> list[TotalRows]:
    """Return the categories whose rows equal the sum of the rows beside them, whatever their label."""
    sampled = np.abs(np.nan_to_num(amounts[labels.sample_rows]))
    columns = [name for name in labels.dimensions if name not in other_keys]
    totals = []
    for column in columns:
        category = labels.get_sample(column)
        sizes = np.bincount(category.codes, sampled)
        largest = category.names[int(np.argmax(sizes))]
        named = [name for name in category.names if keywords.is_total_label(name)]
        for values in dict.fromkeys(map(tuple, ([BLANK], named, [largest]))):
            is_sampled = category.match_rows(values)
            is_labeled = values != (largest,) or largest in (BLANK, *named)
            if sampled[is_sampled].sum() < MIN_TOTAL_SHARE * sampled.sum() or is_sampled.all() or not is_sampled.any():
                continue
            # A total has one row for many, so a category of ordinary rows is dismissed without a pass over them all.
            if not is_labeled and sampled[is_sampled].mean() < MIN_TOTAL_SIZE * sampled.mean():
                continue
            if len(labels[column].names) > MAX_CATEGORIES:
                break
            if values == tuple(named):
                values = tuple(filter(keywords.is_total_label, labels[column].names))
            others = [labels[name].codes for name in columns if name != column]
            if total := _match_totals(
                column, values, is_labeled, labels[column].match_rows(values), amounts, ordinals, others
            ):
                totals.append(total)
                break
    return totals


def _match_totals(
    column: str,
    values: tuple[str, ...],
    is_labeled: bool,
    rows: Bools,
    amounts: Floats,
    ordinals: Ints,
    others: list[Ints],
) -> TotalRows | None:
    """Compare `rows` with the rest in each period, first within the categories of the `others` and then across them."""
    is_whole_label = all(map(keywords.TOTAL.matches_whole, values))
    uncertain_total = None
    for keys in ([ordinals, *others], [ordinals]) if others else ([ordinals],):
        groups = combine_keys(*keys)
        is_filled = np.abs(amounts) > 0
        (total_counts, totals), (part_counts, parts) = (
            (
                np.bincount(groups[mask], minlength=groups.max() + 1),
                np.bincount(groups[mask], amounts[mask], groups.max() + 1),
            )
            for mask in (rows & is_filled, ~rows & is_filled)
        )
        is_tested = (total_counts > 0) & (part_counts > (0 if is_labeled else 1))
        if is_tested.sum() < (1 if is_whole_label else 2 if is_labeled else relations.MIN_ROWS):
            continue
        totals, parts, counts = totals[is_tested], parts[is_tested], part_counts[is_tested]
        errors = np.abs(totals - parts)
        tolerance = np.minimum((counts + 1) / 2, MAX_ROUNDING_SHARE * np.abs(totals))
        # One order with no category may equal another by chance.
        is_evident = values != (BLANK,) or (counts > 1).any()
        if is_evident and (errors <= tolerance).mean() >= relations.MIN_SHARE:
            return TotalRows(column, rows, groups, bool(errors.max() < relations.CENT_TOLERANCE), True)
        if is_labeled and values != (BLANK,):
            ratios = safe_divide(parts, totals)
            is_near = (
                (ratios > 1 / MAX_NAMED_TOTAL_RATIO) & (ratios < 1 + MAX_ROUNDING_SHARE)
            ).mean() >= relations.MIN_SHARE
            if is_whole_label and is_near:
                return TotalRows(column, rows, groups, False, True)
            if is_near or (is_whole_label and (ratios < 1 + MAX_ROUNDING_SHARE).all()):
                uncertain_total = uncertain_total or TotalRows(column, rows, groups, True, False)
    return uncertain_total


def list_total_rules(totals: list[TotalRows], rows: Bools, needs_parts: bool) -> Iterator[RowRule]:
    """Yield rules that leave out the totals among `rows` or, where the parts do not add up to them, the parts."""
    keeps_totals = (
        not needs_parts and all(total.is_certain for total in totals) and not all(total.is_exact for total in totals)
    )
    for total in totals:
        excluded = ~total.rows if keeps_totals else total.rows
        is_covered = np.bincount(total.groups[rows & ~excluded], minlength=total.groups.max() + 1) > 0
        reason = Message("source.reason.parts" if keeps_totals else "source.reason.totals", {"column": total.column})
        yield RowRule(
            f"totals:{total.column}",
            "totals",
            reason,
            excluded & is_covered[total.groups],
            is_uncertain=not total.is_certain,
        )


def list_settlement_rules(
    labels: CategoryColumns, key_columns: KeyColumns, amounts: Floats, rows: Bools
) -> Iterator[RowRule]:
    """Yield a rule where each identifier has one amount under the same two labels, as an invoice and its payment."""
    sample = labels.sample_rows
    for key_column, (keys, first_rows) in key_columns.items():
        is_later = (first_rows != np.arange(len(sample))) & rows[sample] & rows[sample][first_rows]
        is_pair = relations.holds_for_most(np.bincount(first_rows)[first_rows] == 2, is_later)
        if not is_pair or not relations.holds_for_most(amounts[sample] == amounts[sample][first_rows], is_later):
            continue
        for column in labels.dimensions:
            category = labels.get_sample(column)
            later_code = np.bincount(category.codes[is_later]).argmax()
            earlier_code = np.bincount(category.codes[first_rows[is_later]]).argmax()
            fits = (category.codes == later_code) & (category.codes[first_rows] == earlier_code)
            if (
                len(category.names) > MAX_STAGES
                or later_code == earlier_code
                or not relations.holds_for_most(fits, is_later)
            ):
                continue
            earlier, later = category.names[earlier_code], category.names[later_code]
            is_payment = classify_kind(earlier) is Role.PAYMENT or classify_kind(later) in (Role.INVOICE, Role.HOLD)
            earlier, later = (later, earlier) if is_payment else (earlier, later)
            codes = encode_identifiers(keys)
            is_original = rows & labels[column].match_rows([earlier]) & (codes >= 0)
            originals = np.full(codes.max() + 2, np.nan)
            originals[codes[is_original]] = amounts[is_original]
            repeats = labels[column].match_rows([later]) & (amounts == originals[codes])
            is_certain = (
                classify_kind(earlier) is Role.INVOICE
                or classify_status(earlier) is classify_status(later) is Role.SETTLED
            )
            reason = Message("source.reason.settlement", {"column": column, "value": later, "key": key_column})
            yield RowRule(f"{column}={later}", "repeats", reason, repeats, is_uncertain=not is_certain)
            return
