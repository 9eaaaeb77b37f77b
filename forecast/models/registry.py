"""The models by name, and the chunked runner through which every model is called."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from forecast.core.arrays import Floats
from forecast.core.choices import CurveName, Kind, ModelName
from forecast.models.auto.model import Auto
from forecast.models.base import BOUNDS, Batch, Forecast, Model, get_lower_limits
from forecast.models.curves import Curve
from forecast.models.naive import Naive, RandomWalk
from forecast.models.s_curve import SCurve

CURVES: dict[CurveName, Curve | SCurve] = {
    "line": Curve("Straight line"),
    "quadratic": Curve("Quadratic", degree=2),
    "growth": Curve("Steady % growth", is_logarithmic=True),
    "seasonal": Curve("Trend plus season", is_seasonal=True),
    "s-curve": SCurve(),
}
MODELS: dict[ModelName, Model] = {
    "auto": Auto(),
    **{name: curve for name, curve in CURVES.items()},  # noqa: C416 (mypy needs the keys widened)
    "naive": Naive("Same as last period"),
    "seasonal-naive": Naive("Same as a season ago", is_seasonal=True),
}
# Replacements for one kind of series. Each is constructed from `lead`.
MODELS_BY_KIND: dict[tuple[ModelName, Kind], Callable[[float], Model]] = {("auto", "price"): RandomWalk}
# Values per chunk. It bounds memory, and keeps a chunk's arrays in the processor's cache.
CHUNK_SIZE = 24_000
MIN_VALUES_FOR_PROGRESS = 10 * CHUNK_SIZE

_listener: ContextVar[Callable[[int, int], None] | None] = ContextVar("listener", default=None)


@contextmanager
def report_progress(listener: Callable[[int, int], None]) -> Iterator[None]:
    """Call `listener(completed_rows, total_rows)` after each chunk of a large batch, within this context."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def get_model(name: ModelName, kind: Kind, lead: float = 1.0) -> Model:
    """Return the model `name` for a series of `kind`.

    Args:
        name: A key of MODELS.
        kind: The kind of series.
        lead: Periods from the last value to the end of the first period to forecast. It is below 1 only for a
            model with `supports_partial_period`.
    """
    return MODELS_BY_KIND[name, kind](lead) if (name, kind) in MODELS_BY_KIND else MODELS[name]


def run_model(model: Model, batch: Batch, horizon: int) -> Forecast:
    """Forecast `horizon` periods for each row of `batch`, in chunks of similar length.

    A row with too few values is NaN. No forecast or bound is below `get_lower_limits`.
    """
    point = np.full((len(batch.values), horizon), np.nan)
    bounds = np.full((len(BOUNDS), *point.shape), np.nan)
    eligible = np.flatnonzero(batch.counts >= model.get_min_train_length(batch.season_length))
    eligible = eligible[np.argsort(batch.start[eligible], kind="stable")]
    listener = _listener.get() if batch.values.size > MIN_VALUES_FOR_PROGRESS else None
    completed_count, chunk = 0, None
    while completed_count < len(eligible):
        row_length = batch.values.shape[1] - batch.start[eligible[completed_count]] + horizon
        rows = eligible[completed_count : completed_count + 1 + CHUNK_SIZE // row_length]
        chunk = model.forecast_batch(batch.select_rows(rows), horizon)
        point[rows], bounds[:, rows] = chunk.point, chunk.bounds
        completed_count += len(rows)
        if listener:
            listener(completed_count, len(eligible))

    def compute_error_correlation() -> Floats:
        if chunk and len(point) == 1:
            return chunk.correlation()
        return model.forecast_batch(batch, horizon).correlation()

    lower_limits = get_lower_limits(batch.values, batch.is_net)
    return Forecast(np.maximum(point, lower_limits), np.maximum(bounds, lower_limits), compute_error_correlation)
