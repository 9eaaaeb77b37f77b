import numpy as np
import pytest
from pytest import approx
from scipy import stats

from forecast.models.base import QUANTILES
from forecast.models.distributions import compute_f_tail, compute_t_tail, get_t_quantiles

DEGREES_OF_FREEDOM = np.array([-1, 0, 1, 2, 3, 10, 59, 400, 40_000])


def test_t_quantiles_match_scipy():
    expected = stats.t.ppf(QUANTILES[:, None], DEGREES_OF_FREEDOM)
    assert get_t_quantiles(DEGREES_OF_FREEDOM)[..., 0] == approx(expected, rel=1e-9, nan_ok=True)


@pytest.mark.parametrize("statistic", [-3, 0, 0.1, 1.7, 1.75, 30])
def test_t_tail_matches_scipy(statistic):
    expected = stats.t.sf(statistic, DEGREES_OF_FREEDOM)
    assert compute_t_tail(statistic, DEGREES_OF_FREEDOM) == approx(expected, rel=1e-9, abs=0, nan_ok=True)


@pytest.mark.parametrize("freedom", [(3, 4), (11, 24), (51, 3000)])
def test_f_tail_matches_scipy(freedom):
    statistics = np.array([0.01, 1, 1.3, 5])
    assert compute_f_tail(statistics, *freedom) == approx(stats.f.sf(statistics, *freedom), rel=1e-9, abs=0)
