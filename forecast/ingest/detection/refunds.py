"""A column of refunded amounts, which is subtracted from the main column."""

import numpy as np

from forecast.core.arrays import safe_divide
from forecast.core.messages import Message
from forecast.ingest.detection import relations
from forecast.ingest.detection.currencies import count_shared_words
from forecast.ingest.detection.headings import MONEY_SCORE
from forecast.ingest.detection.measures import score_measure
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.records import Measure
from forecast.ingest.transforms.row_rules import RowRule

_NOT_AN_AMOUNT_OF_SALES = keywords.DERIVED + keywords.UNITS + keywords.SURCHARGE + keywords.COST


def find_refund_deduction(main: Measure, measures: list[Measure]) -> RowRule | None:
    """Return the rule for a column of refunds, unless `main` is already net of them."""
    others = [measure for measure in measures if measure is not main]
    refunds = [item for item in others if item.name in keywords.REFUND and item.name not in _NOT_AN_AMOUNT_OF_SALES]
    refunds = [measure for measure in refunds if not relations.is_flag(measure.values)]
    if not refunds or main.name in keywords.NET or score_measure(main) < MONEY_SCORE:
        return None
    refund = max(refunds, key=lambda measure: count_shared_words(measure.name, main.name))
    amounts = np.abs(np.nan_to_num(refund.values))
    columns = [main.values, amounts, *(measure.values for measure in others if measure is not refund)]
    if relations.find_signed_sum(columns, 0, np.flatnonzero(amounts)[: relations.SEARCH_ROWS]).get(1) == -1:
        return None
    if refund.currency_of_row is not None and main.currency_of_row is None:
        original = max((measure for measure in others if measure.currency_of_row is not None), key=score_measure)
        amounts = np.nan_to_num(amounts * safe_divide(main.values, original.values))
    reason = Message("source.reason.refund_column", {"column": refund.name})
    return RowRule(refund.name, "refunds", reason, (amounts > 0) & ~(main.values < 0), "deduct", main.name, amounts)
