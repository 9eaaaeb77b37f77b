import numpy as np
import pytest

import forecast
from tests.support.data import analyze_data, make_monthly_csv, make_seasonal_values


def test_review_trend_ranks_generating_curve_first():
    errors = analyze_data(make_monthly_csv(make_seasonal_values(48))).trend.curve_errors
    assert min(errors, key=errors.get) == "seasonal"


@pytest.mark.parametrize(("slope", "target"), [(5, 1600), (5, 2000), (5, 1150), (-5, 300), (-5, 900)])
def test_reach_is_first_period_in_which_seasonal_curve_gets_there(slope, target):
    x = np.arange(1, 1000)
    curve = 1000 + slope * x + 300 * np.sin((x - 1) * np.pi / 6 + 0.1)
    expected = x[np.argmax((curve - target) * np.sign(slope) >= 0)]
    assert forecast.trend(list(curve[:36]), curve="seasonal", reach=target).reach[0] == expected
