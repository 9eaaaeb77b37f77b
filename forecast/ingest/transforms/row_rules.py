"""A rule is one step from a column's raw sum to its history: rows that are left out, subtracted or reduced."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints
from forecast.core.messages import Message
from forecast.core.settings import Reading


@dataclass(frozen=True)
class RowRule:
    """What happens to `rows`, and why.

    Args:
        key: The value of `Reading.include` that turns the rule off.
        category: The kind of reason, which unlike `reason` quotes no cell.
        column: The only measure that the rule changes; None for every flow.
        deduction: Each row's amount to subtract: from its value for "deduct", and from 0 for "assign".
        is_uncertain: The rule applies only if `Reading.uncertain_rows` says so, and raises a question otherwise.
    """

    key: str
    category: Literal["totals", "repeats", "status", "refunds", "not_sales", "outflows", "signs"]
    reason: Message
    rows: Bools
    action: Literal["exclude", "negate", "invert", "deduct", "assign"] = "exclude"
    column: str | None = None
    deduction: Floats | None = None
    is_uncertain: bool = False

    def is_enabled(self, reading: Reading) -> bool:
        keys = list(reading.include)
        if self.action == "exclude":
            keys += [f"{column}={value}" for column, value in reading.filters]
        if self.key.casefold() in {key.strip().casefold() for key in keys}:
            return False
        if reading.keep_all_rows and self.category not in ("totals", "repeats"):
            return False
        return not self.is_uncertain or reading.uncertain_rows == "exclude"

    def affects_column(self, name: str, is_flow: bool) -> bool:
        return (is_flow or self.category == "totals") and self.column in (None, name)

    @cached_property
    def indexes(self) -> Ints:
        return np.flatnonzero(self.rows)

    @property
    def condition(self) -> str:
        """The rows as a clause, for a question."""
        column, value = self.reason.parameters.get("column"), self.reason.parameters.get("value")
        if self.key == "balances":
            return "a balance is carried forward"
        if self.category in ("totals", "repeats") and value is None:
            return f"{column} looks like a total" if self.category == "totals" else f"{column} repeats within an order"
        return "the amount is negative" if value is None else f"{column} is '{value}'"

    def transform_rows(self, values: Floats) -> Floats:
        """Return the new values at `indexes`. An excluded row is NaN, so a rule to "assign" must come first."""
        if self.action == "exclude":
            return np.full(len(self.indexes), np.nan)
        values = values[self.indexes]
        if self.deduction is not None:
            return (values if self.action == "deduct" else 0) - self.deduction[self.indexes]
        return -values if self.action == "invert" else -np.abs(values)


def find_remaining_rows(rules: Iterable[RowRule], reading: Reading, rows: Bools) -> Bools:
    """Return those of `rows` that no enabled rule leaves out or turns into a refund."""
    for rule in rules:
        if rule.action != "deduct" and rule.is_enabled(reading):
            rows = rows & ~rule.rows
    return rows
