import numpy as np
import pytest
from pytest import approx
from scipy.linalg import solveh_banded

from forecast.models.covariates.autocorrelation import AR_COEFFICIENT, AR_VARIANCE, ErrorModel
from forecast.models.covariates.daily import MAX_HISTORY_DAYS


@pytest.mark.parametrize("step", [1, 7])
@pytest.mark.parametrize("observed_share", [0.05, 1])
def test_state_matches_banded_solver_on_longest_history(step, observed_share):
    rng, length, decay = np.random.default_rng(0), MAX_HISTORY_DAYS // step, AR_COEFFICIENT**step
    model, errors = ErrorModel(rng.random(length) < observed_share, step), rng.normal(size=(2, length))
    bands = np.array([np.full(length, -decay), [1, *[1 + decay**2] * (length - 2), 1]])
    bands /= AR_VARIANCE * step * (1 - decay**2)
    bands[1] += model.weights
    assert model.estimate_state(errors) == approx(solveh_banded(bands, (model.weights * errors).T).T, abs=1e-12)
