"""The public series on which accuracy is measured, with their held-out actuals."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from forecast.core.arrays import Floats, row_mean
from training.public_series import align_ends, load_histories, load_series


@dataclass(frozen=True)
class SetDefinition:
    """`length` keeps only the last periods of each history, and `scale_length` those that give its MASE scale."""

    source: str
    season_length: int
    horizon: int
    length: int | None = None
    scale_length: int | None = None


SETS = {
    "M3": SetDefinition("M3", 12, 18),
    "M1": SetDefinition("M1", 12, 18),
    "Tourism": SetDefinition("Tourism", 12, 24),
    "M3 short": SetDefinition("M3", 12, 12, 24, 24),
    "M3 last 12": SetDefinition("M3", 12, 12, 12),
    "M3 last 6": SetDefinition("M3", 12, 12, 6),
    "M3 quarterly": SetDefinition("M3", 4, 8),
    "Tourism quarterly": SetDefinition("Tourism", 4, 8),
    "M3 yearly": SetDefinition("M3", 1, 6),
}


@dataclass(frozen=True)
class TestSet:
    """`histories` (series, periods) are aligned at their ends. `actuals` (series, horizon) came next."""

    histories: Floats
    actuals: Floats
    # Shape (series, 1). The mean absolute change over one seasonal cycle.
    scale: Floats
    season_length: int

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.histories.T).add_prefix("Series ")


def load_test_set(name: str) -> TestSet:
    """Return a set of SETS. Its actuals are for scoring only: nothing is trained or tuned on them."""
    definition = SETS[name]
    season_length = definition.season_length
    histories = align_ends(load_histories(definition.source, season_length))
    actuals = [series["xx"][: definition.horizon] for series in load_series(definition.source, season_length)]
    scale = _compute_scale(histories[:, -(definition.scale_length or 0) :], season_length)
    return TestSet(histories[:, -(definition.length or 0) :], np.array(actuals, dtype=float), scale, season_length)


def load_monthly_csv(path: Path) -> TestSet:
    """Return the series of a file with the columns Series, Date and Sales, with their last 12 months held out."""
    values = pd.read_csv(path).pivot(index="Series", columns="Date", values="Sales").to_numpy(dtype=float)
    scale = _compute_scale(values[:, :-12], 12)
    values, scale = values[scale[:, 0] > 0], scale[scale[:, 0] > 0]
    return TestSet(values[:, :-12], values[:, -12:], scale, 12)


def _compute_scale(values: Floats, lag: int) -> Floats:
    return row_mean(np.abs(values[:, lag:] - values[:, :-lag]))[:, None]
