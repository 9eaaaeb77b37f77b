"""The inputs that the daily and the monthly regression share."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from forecast.core.arrays import Floats

EffectKind = Literal["driver", "event", "holiday"]
# The `source` of every public holiday's effect. Other effects are their own source.
PUBLIC_HOLIDAYS = "Public holidays"
# A series is a net amount if its negative values sum to more than this fraction of its positive values.
NET_AMOUNT_FRACTION = 0.05
# Adding this multiple of the largest magnitude makes a net amount positive, and its logarithm almost linear.
NET_AMOUNT_OFFSET = 4


@dataclass(frozen=True)
class Calendar:
    """The dated inputs of a regression.

    Attributes:
        country: The country whose public holidays apply.
        events: The name, first day and last day of each occurrence of a user's event.
        excluded: Sources of effects to leave out, to measure the error without them.
    """

    country: str | None = None
    events: tuple[tuple[str, int, int], ...] = ()
    excluded: frozenset[str] = frozenset()

    def get_event_days(self) -> dict[str, list[int]]:
        """Return the days of each event that is not excluded."""
        days: dict[str, list[int]] = {}
        for name, first, last in self.events:
            if name not in self.excluded:
                days.setdefault(name, []).extend(range(first, last + 1))
        return days

    @property
    def active_country(self) -> str | None:
        return None if PUBLIC_HOLIDAYS in self.excluded else self.country


def get_offsets(values: Floats) -> Floats:
    """Return shape (...,): what to add to `values` (..., steps) before a multiplicative fit; 0 unless it is net."""
    values = np.where(np.isnan(values), 0.0, values)
    is_net = -values.clip(None, 0).sum(axis=-1) > NET_AMOUNT_FRACTION * values.clip(0).sum(axis=-1)
    return np.where(is_net, NET_AMOUNT_OFFSET * np.abs(values).max(axis=-1, initial=0), 0.0)


def compute_quantiles(values: Floats, quantiles: Any) -> Any:
    """Return `np.quantile(values, quantiles)` for `values` (count,), without its overhead per call."""
    return np.interp(quantiles * (len(values) - 1), np.arange(len(values)), np.sort(values))
