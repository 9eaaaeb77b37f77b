"""The steps from a column's raw sum to the sum of its history. They quote the file, so they stay with its owner."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from forecast.core.messages import Message
from forecast.core.settings import Reading

MAX_LISTED_ROWS = 500


@dataclass(frozen=True)
class Step:
    """One change to the sum. If it is not `is_applied`, `amount` is the change that it would make.

    `key` is the value of `Reading.include` that turns it off, or None. `list_rows` returns its first rows, by column.
    """

    reason: Message
    row_count: int
    amount: float
    list_rows: Callable[[], dict[str, list[object]]] = dict
    key: str | None = None
    is_applied: bool = True
    is_uncertain: bool = False


@dataclass(frozen=True)
class Reconciliation:
    """`raw_sum` plus the applied steps is `history_sum`. A price or balance has no steps, and its sums are NaN."""

    series: str
    column: str
    row_count: int
    raw_sum: float
    steps: list[Step]
    history_sum: float
    # What became of each other numeric column.
    notes: list[Message]
    reading: Reading

    @property
    def is_summed(self) -> bool:
        return not math.isnan(self.raw_sum)
