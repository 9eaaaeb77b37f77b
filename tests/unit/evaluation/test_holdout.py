import pytest

import forecast
from forecast import ForecastError


@pytest.mark.parametrize(
    ("values", "options", "code"),
    [
        ([1, 2], {}, "too_little_history"),
        ([1, 2, 3, 4], {"train_through": 4}, "invalid_cutoff"),
        ([1, 2, 3, 4], {"horizon": 0}, "invalid_horizon"),
    ],
)
def test_holdout_rejects_impossible_split(values, options, code):
    with pytest.raises(ForecastError) as error:
        forecast.holdout(values, **options)
    assert error.value.code == code


@pytest.mark.parametrize(("length", "expected"), [(5, 1), (12, 3), (100, 12)])
def test_holdout_defaults_to_last_quarter_up_to_twelve_periods(length, expected):
    assert len(forecast.holdout(list(range(1, length + 1)), model="line")) == expected
