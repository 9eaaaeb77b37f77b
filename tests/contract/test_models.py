"""The contract of `models.base.Model`, checked for every model in the registry."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from forecast.models.base import Batch
from forecast.models.naive import RandomWalk
from forecast.models.registry import MODELS, run_model
from tests.support.data import make_seasonal_values

ALL_MODELS = pytest.mark.parametrize("model", [*MODELS.values(), RandomWalk()], ids=[*MODELS, "price"])
SEASON_LENGTHS = pytest.mark.parametrize("season_length", [1, 4, 7, 12])
WIDTH, HORIZON = 60, 14


def make_histories():
    """Return rows that are long, short, incomplete, saturating, negative, sparse, zero, empty or have an outlier."""
    values = np.array([make_seasonal_values(WIDTH, seed) for seed in range(13)])
    values[1, :30] = values[2, 20:23] = values[9, :-3] = values[10] = values[11, :-13] = values[12, :-18] = np.nan
    values[3, 40] *= 6
    values[4] = 900 / (1 + np.exp(-0.2 * (np.arange(WIDTH) - 25))) + values[4] / 100
    values[5] -= 1300
    values[6, np.arange(WIDTH) % 5 != 0] = 0
    values[7] = values[8, :45] = 0
    return values


def run_forecast(model, values, season_length=12, end=WIDTH):
    result = run_model(model, Batch.from_cutoffs(values, np.full(len(values), end), season_length), HORIZON)
    return np.concatenate([result.point[None], result.bounds])


@ALL_MODELS
@SEASON_LENGTHS
def test_forecast_has_expected_shape_and_ordered_bounds(model, season_length):
    result = run_forecast(model, make_histories(), season_length)
    assert result.shape == (5, 13, HORIZON)
    assert np.isfinite(result[:, 4]).all() and np.isnan(result[:, 10]).all()
    assert not (np.diff(result[[3, 1, 0, 2, 4]], axis=0) < -1e-9).any()
    assert not (np.delete(result, 5, axis=1) < 0).any()


@ALL_MODELS
def test_forecast_ignores_values_after_cutoff(model):
    modified = make_histories()
    modified[:, 48:] = -1e6
    assert_allclose(run_forecast(model, modified, end=48), run_forecast(model, make_histories(), end=48), rtol=0)


@ALL_MODELS
@pytest.mark.parametrize("factor", [1e-6, 1e9])
def test_forecast_scales_with_input(model, factor):
    assert_allclose(
        run_forecast(model, make_histories() * factor) / factor, run_forecast(model, make_histories()), 1e-5, 1e-5
    )


@ALL_MODELS
@SEASON_LENGTHS
def test_forecast_is_independent_of_other_rows(model, season_length):
    separate = np.hstack([run_forecast(model, row[None], season_length) for row in make_histories()])
    assert_allclose(separate, run_forecast(model, make_histories(), season_length), 1e-7, 1e-7)


@ALL_MODELS
def test_error_correlation_is_valid(model):
    batch = Batch.from_cutoffs(make_histories()[4:5], np.array([WIDTH]), 12)
    correlation = run_model(model, batch, HORIZON).correlation()[0]
    assert_allclose(np.diag(correlation), 1)
    assert_allclose(correlation, correlation.T)
    assert np.abs(correlation).max() <= 1 + 1e-12


@ALL_MODELS
def test_model_declares_whether_it_requires_positive_values(model):
    values = make_histories()[4:5]
    values[0, 0] = -1
    assert np.isnan(run_forecast(model, values)).all() == model.capabilities.requires_positive_values


@ALL_MODELS
def test_row_below_min_train_length_is_nan(model):
    values = make_histories()[4:5]
    values[:, : WIDTH + 1 - model.get_min_train_length(12)] = np.nan
    assert np.isnan(run_forecast(model, values)).all()
