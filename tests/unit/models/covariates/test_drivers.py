import numpy as np
import pytest

from forecast.models.covariates.drivers import build_regressor, get_assumed_value


@pytest.mark.parametrize(
    ("history", "expected"), [([9] * 20 + [10] * 2, 10), ([0] * 20 + [1, 1, 0] + [0] * 9 + [1], 3 / 13)]
)
def test_assumed_value_is_last_for_a_step_and_recent_mean_otherwise(history, expected):
    assert get_assumed_value(np.array(history, dtype=float), step_days=7) == pytest.approx(expected)


def test_regressor_is_finite_and_ordered_outside_the_history():
    regressor = build_regressor(np.array([2.0, 3, 4, 1, 0, -1]), history_length=3, step_count=6, step_days=1)
    assert (np.diff(regressor.values[[5, 4, 3, 0, 1, 2]]) > 0).all()


def test_future_values_do_not_change_the_transform():
    first, second = (build_regressor(np.array([2.0, 3, 4, future]), 3, 4, 1) for future in (1, 900))
    assert first.values[:3].tolist() == second.values[:3].tolist()
