import numpy as np
import pytest
from pytest import approx

import forecast
from forecast import ForecastError, descend, fit
from tests.support.data import TWELVE_MONTHS

MONTHS = np.arange(1, 13)


def test_descend_matches_closed_form_line():
    result = descend(lambda x, b, k: k * x + b, MONTHS, TWELVE_MONTHS, start=[0, 0])
    assert result.parameters == approx(fit(MONTHS, TWELVE_MONTHS).theta, rel=1e-7)


def test_descend_raises_at_step_limit():
    with pytest.raises(ForecastError) as error:
        descend(lambda x, a, b: a * np.exp(b * x), MONTHS, TWELVE_MONTHS, start=[1, 3], steps=2)
    assert error.value.code == "not_converged"


def test_s_curve_rejects_exponential_growth():
    with pytest.raises(ForecastError) as error:
        forecast.trend(list(2.0**MONTHS), curve="s-curve")
    assert error.value.code == "not_converged"


def test_descend_leaves_zero_start_for_large_values():
    values = 1e7 * np.array(TWELVE_MONTHS)
    result = descend(lambda x, b, k: k * x + b, MONTHS, values, start=[0, 0])
    assert result.parameters == approx(fit(MONTHS, values).theta, rel=1e-7)
