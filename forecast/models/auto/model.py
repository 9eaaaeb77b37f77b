"""The automatic forecast: a small network weights simple candidate forecasts, and sets the intervals."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from forecast.core.arrays import Floats
from forecast.models.auto.features import MAX_PERIODS, build_inputs
from forecast.models.auto.network import TRAINED_HORIZON, run_network
from forecast.models.base import Batch, Capabilities, Forecast
from forecast.models.naive import get_last_value

WEIGHTS_PATH = Path(__file__).with_name("weights.npz")
# The network has learnt that a fall slows down near zero. That is not so for a net amount, which is therefore raised
# by this multiple of its largest absolute value for the fit.
NET_OFFSET = 2.0
# The mixture's logits are multiplied by this after training, so that a rejected candidate leaves less of a trace.
MIXTURE_SHARPNESS = 1.25


@cache
def load_weights(path: Path) -> dict[str, Floats]:
    """Return the arrays in `path` as float64, with which a row's forecast does not depend on its batch."""
    with np.load(path) as archive:
        weights = {name: array.astype(float) for name, array in archive.items()}
    return weights | {name: MIXTURE_SHARPNESS * weights[name] for name in ("mixture.weight", "mixture.bias")}


@dataclass(frozen=True)
class Auto:
    """Forecasts with the network whose weights `python -m training` wrote to `weights_path`."""

    weights_path: Path = WEIGHTS_PATH
    title = "Automatic"
    capabilities = Capabilities(supports_covariates=True)

    def get_min_train_length(self, season_length: int) -> int:
        return 2

    def forecast_batch(self, batch: Batch, horizon: int) -> Forecast:
        values = _fill_empty_window(batch.values)
        offset = np.where(batch.is_net, NET_OFFSET * np.nanmax(np.abs(values), axis=1), 0.0)[:, None]
        inputs, magnitude = build_inputs(values + offset, batch.season_length, horizon)
        outputs = run_network(load_weights(self.weights_path), inputs, np)
        point = outputs.point * magnitude - offset
        # Past the trained horizon, the intervals widen as those of a random walk do.
        widening = np.sqrt(np.maximum(np.arange(1, horizon + 1) / TRAINED_HORIZON, 1))

        def compute_error_correlation() -> Floats:
            products = outputs.loadings[:, :, None] * outputs.loadings[:, None, :]
            return np.where(np.eye(horizon, dtype=bool), 1.0, products)

        return Forecast(point, point + outputs.margins * widening * magnitude, compute_error_correlation)


def _fill_empty_window(values: Floats) -> Floats:
    """Return the last MAX_PERIODS of `values`. A row with no value among them starts with its latest earlier one."""
    window = values[:, -MAX_PERIODS:].astype(float)
    is_empty = np.isnan(window).all(axis=1)
    window[is_empty, 0] = get_last_value(values[is_empty])
    return window
