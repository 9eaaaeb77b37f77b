"""The currency of each amount, where a column states it for each row."""

from dataclasses import replace

import numpy as np

from forecast.core.arrays import Bools, Floats
from forecast.ingest.detection.headings import MONEY_SCORE
from forecast.ingest.detection.measures import score_measure
from forecast.ingest.parsing import keywords, numbers
from forecast.ingest.transforms.categories import BLANK, CategoryColumns
from forecast.ingest.transforms.records import Measure

MAX_CURRENCIES = 60
# Many three-letter codes are a currency's by chance, so without a heading one of these must be among them.
COMMON_CURRENCIES = {"USD", "EUR", "GBP", "JPY", "CNY", "CHF", "INR", "$", "€", "£"}
# A list's last period may be unfinished, so a currency must be absent from this many to have been replaced.
MIN_ABSENT_LIST_PERIODS = 2


def attach_currencies(
    measures: list[Measure], labels: CategoryColumns, column_names: list[str], rows: Bools
) -> list[Measure]:
    """Give each amount the currency column that shares a word with it, or else the nearest. Only `rows` count."""
    columns = [name for name in labels.texts if _is_currency_column(name, labels)]
    if not columns:
        return measures
    positions = {name: index for index, name in enumerate(column_names)}

    def attach_currency(measure: Measure) -> Measure:
        is_count = (
            measure.name in keywords.UNITS
            and score_measure(measure) < MONEY_SCORE
            and measure.name not in keywords.PRICE
        )
        if is_count or measure.is_percent or numbers.find_currency(measure.name):
            return measure

        def rank_column(name: str) -> tuple[int, int, int]:
            offset = positions[name] - positions.get(measure.name, 0)
            return count_shared_words(name, measure.name), -abs(offset), offset

        column = labels[max(columns, key=rank_column)]
        symbols = [numbers.get_currency_symbol(name) or name.replace(BLANK, "") for name in column.names]
        present = (symbols[code] for code in np.flatnonzero(np.bincount(column.codes[rows])))
        is_mixed = len(set(filter(None, symbols))) > 1
        of_row = np.array(symbols, dtype="U8")[column.codes] if is_mixed else None
        return replace(measure, currency=next(filter(None, present), ""), currency_of_row=of_row)

    return list(map(attach_currency, measures))


def _is_currency_column(name: str, labels: CategoryColumns) -> bool:
    values = [value for value in labels.get_sample(name).names[:MAX_CURRENCIES] if value != BLANK]
    if name in keywords.CURRENCY:
        return any(map(numbers.get_currency_symbol, values))
    return bool(COMMON_CURRENCIES & set(map(str.upper, values))) and all(map(numbers.get_currency_symbol, values))


def count_shared_words(left: str, right: str) -> int:
    return len(set(keywords.normalize_text(left).split()) & set(keywords.normalize_text(right).split()))


def find_successor_currency(currencies: list[str], values: Floats, is_list: bool) -> str | None:
    """Return the currency that the latest periods are in, if the commonest has been absent for longer than ever.

    Args:
        currencies: The currency of each series of one column, the commonest first.
        values: Shape (series, periods).
        is_list: Whether the rows are transactions.
    """
    has_amount = np.nan_to_num(values) != 0
    has_amount = has_amount[:, has_amount.any(axis=0)]
    periods = np.flatnonzero(has_amount[np.array(currencies) == currencies[0]].any(axis=0))
    if not len(periods):
        return None
    absent_count = has_amount.shape[1] - 1 - periods[-1]
    if absent_count < np.diff(periods).max(initial=MIN_ABSENT_LIST_PERIODS if is_list else 1):
        return None
    return currencies[int(has_amount[:, periods[-1] + 1 :].sum(axis=1).argmax())] or None
