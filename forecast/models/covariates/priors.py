"""The prior of each term of the daily and weekly regression. docs/benchmarks.md names the data they were tuned on."""

import math
from typing import NamedTuple


class Prior(NamedTuple):
    """A normal prior on the log scale, whose variance is re-estimated from each series.

    Attributes:
        scale: The initial standard deviation of a coefficient.
        strength: The number of coefficients that `scale` counts as, when the term's variance is re-estimated.
        tail: The degrees of freedom of one coefficient around that variance. A low value lets a few be large.
        min_evidence: The log Bayes factor below which the term is dropped.
    """

    scale: float
    strength: float = 6
    tail: float = 100
    min_evidence: float = -math.inf


INTERCEPT = Prior(10, 1e6)
SLOPE = Prior(0.15)
LEVEL_CHANGE = Prior(0.028, tail=4)
LINEAR_GROWTH = Prior(0.1, 1, min_evidence=2)
LEVEL_SHIFT = Prior(0.7)

WEEKDAY = Prior(0.3)
RECENT_WEEKDAY = Prior(0.03)
WEEKDAY_BY_SEASON = Prior(0.015)
FORTNIGHT = Prior(0.012, 2)
DAY_OF_MONTH = Prior(0.03)
PAYDAY = Prior(0.01, tail=2)
SLOW_YEARLY = Prior(0.04)
MEDIUM_YEARLY = Prior(0.02)
FAST_YEARLY = Prior(0.006)
MONTH = Prior(0.03, tail=2)
YEAR_END = Prior(0.25, tail=4)
YEAR_END_DAY = Prior(0.08, tail=4)

ANY_HOLIDAY = Prior(0.5, min_evidence=-1)
NEAR_ANY_HOLIDAY = Prior(0.12, min_evidence=-1)
NAMED_HOLIDAY = Prior(0.17, 0.6, tail=3)
NEAR_NAMED_HOLIDAY = Prior(0.17, 0.6, tail=3)
MOVING_HOLIDAY = Prior(0.1, tail=2, min_evidence=3)
OBSERVED_MOVING_HOLIDAY = Prior(0.1, tail=2, min_evidence=0)
EVENT = Prior(0.3, 1)

DRIVER = Prior(0.5, 0.001)
RECENT_DRIVER = Prior(0.06, 3, min_evidence=0)
LAGGED_DRIVER = Prior(0.03, min_evidence=0.5)
DRIVER_BY_WEEKDAY = Prior(0.05, min_evidence=0)
