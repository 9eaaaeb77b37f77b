"""Rows that bookkeeping adds: the other side of each journal entry, and a statement's balances and sums."""

from collections.abc import Iterator

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints
from forecast.core.messages import Message
from forecast.ingest.detection.columns import Columns
from forecast.ingest.detection.headings import interpret_heading
from forecast.ingest.detection.measures import MAX_RELATED_COLUMNS
from forecast.ingest.detection.relations import CENT_TOLERANCE, MIN_ROWS
from forecast.ingest.detection.row_types import Role, TypedColumn
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.categories import CategoryColumns
from forecast.ingest.transforms.row_rules import RowRule

MAX_ACCOUNTS = 1000
# A statement's balances and sums are within this many rows of its start or end.
EDGE_ROWS = 5
# A longer table is an export, and is not searched for subtotals among its dated rows.
MAX_REPORT_ROWS, MAX_SUBTOTALS = 50_000, 1000


def list_journal_rules(columns: Columns, labels: CategoryColumns) -> list[RowRule]:
    """Return the rules that keep only the income accounts of a journal, whose debits and credits are equal."""
    amounts = columns.main.values
    debits = [item for item in columns.measures[:MAX_RELATED_COLUMNS] if item.name in keywords.OUTFLOW]
    has_negatives = bool((amounts[labels.sample_rows] < 0).any())
    if not (debits or has_negatives):
        return []
    total = np.nansum(amounts)
    is_signed = has_negatives and abs(total) < CENT_TOLERANCE
    if not is_signed and not any(
        item is not columns.main and abs(np.nansum(item.values) - total) < CENT_TOLERANCE for item in debits
    ):
        return []
    for column in sorted(labels.dimensions, key=lambda name: len(labels.get_sample(name).names)):
        headings = {name: interpret_heading(name) for name in labels[column].names[:MAX_ACCOUNTS]}
        incomes = [
            name
            for name, heading in headings.items()
            if heading.is_revenue and not (heading.is_cost or name in keywords.SURCHARGE + keywords.SECONDARY_AMOUNT)
        ]
        rows = labels[column].match_rows(incomes)
        # Income is a credit, which a single column of amounts shows as negative.
        if np.nansum(amounts[rows]) * (-1 if is_signed else 1) > CENT_TOLERANCE and not rows.all():
            reason = Message("source.reason.other_accounts", {"column": column, "accounts": incomes})
            inversion = RowRule("credits", "signs", Message("source.reason.credits"), rows, "invert")
            return [RowRule("accounts", "not_sales", reason, ~rows), *([inversion] if is_signed else [])]
    return []


def list_summary_rules(
    columns: Columns, labels: CategoryColumns, typed_columns: list[TypedColumn]
) -> Iterator[RowRule]:
    """Yield rules for dated rows that carry a balance forward, or that are the sum of the rows above them."""
    amounts = columns.main.values
    directions = [typed.categories.codes for typed in typed_columns if typed.list_values(Role.OUTFLOW)]
    tail = range(max(len(amounts) - EDGE_ROWS, 0), len(amounts))

    def match_label(row: int, words: keywords.KeywordMatcher) -> bool:
        return any(words.matches_whole(text[row].as_py() or "") for text in labels.texts.values())

    is_balance: Bools = np.zeros(len(amounts), dtype=bool)
    for row in {*range(min(EDGE_ROWS, len(amounts))), *tail}:
        is_balance[row] = match_label(row, keywords.CARRIED_BALANCE)
    if is_balance.any():
        is_account = directions or columns.balance_changes is not None or labels.find_columns(keywords.BANK_HEADING)
        yield RowRule("balances", "totals", Message("source.reason.balances"), is_balance, is_uncertain=not is_account)

    is_sum = np.zeros(len(amounts), dtype=bool)
    typical_maximum = np.fmax.reduce(amounts[: tail.start], initial=0)
    for row in tail:
        # A sum of few rows may be chance, unless the statement's closing balance follows it or it is called a total.
        is_expected = is_balance[row + 1 :].any() or match_label(row, keywords.TOTAL)
        if amounts[row] > 0 and (is_expected or amounts[row] > typical_maximum):
            is_addend = ~(is_balance | is_sum)[:row]
            for codes in directions:
                is_addend &= codes[:row] == codes[row]
            has_evidence = is_expected or (np.count_nonzero(is_addend) > MIN_ROWS and bool((amounts[row] % 1) > 0))
            is_sum[row] = has_evidence and abs(np.nansum(amounts[:row][is_addend]) - amounts[row]) < CENT_TOLERANCE
    if is_sum.any():
        yield RowRule("sums", "totals", Message("source.reason.sums"), is_sum)


def find_sum_rows(amounts: Floats, labels: CategoryColumns, ordinals: Ints) -> tuple[Bools, Bools]:
    """Return masks of the subtotals of the rows just above them, and of a last row that totals several periods.

    A subtotal needs a label that says so. The last row may instead have no label at all.
    """
    is_subtotal, is_grand_total = np.zeros((2, len(amounts)), dtype=bool)
    if len(amounts) > MAX_REPORT_ROWS or not labels.texts:
        return is_subtotal, is_grand_total

    def get_labels(row: int) -> list[str]:
        return [cell for text in labels.texts.values() if (cell := (text[row].as_py() or "").strip())]

    values = np.nan_to_num(amounts)
    sums_above = np.cumsum(values) - values
    is_candidate = (values > 0) & np.isin(np.round(sums_above - values, 2), np.round(sums_above, 2))
    start = 0
    for row in np.flatnonzero(is_candidate)[:MAX_SUBTOTALS].tolist():
        is_sum = abs(sums_above[row] - sums_above[start] - values[row]) < CENT_TOLERANCE
        if is_sum and any(map(keywords.is_total_label, get_labels(row))):
            is_subtotal[row], start = True, row + 1
    # One such row, or rows that each repeat the one before, may be a product such as "Total Care".
    if np.count_nonzero(is_subtotal) < 2 or start == 2 * np.count_nonzero(is_subtotal):
        is_subtotal[:] = False
    addends, last_labels = ~is_subtotal[:-1], get_labels(len(values) - 1)
    is_grand_total[-1] = (
        np.count_nonzero(addends) >= MIN_ROWS
        and np.ptp(ordinals) > 0
        and abs(values[:-1][addends].sum() - values[-1]) < CENT_TOLERANCE < values[-1]
        and (not last_labels or any(map(keywords.is_total_label, last_labels)))
    )
    return is_subtotal, is_grand_total
