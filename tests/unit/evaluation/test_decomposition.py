import numpy as np
import pytest
from pytest import approx

from forecast import Adjustment
from tests.support.data import TWELVE_MONTHS, analyze_data, format_month, make_monthly_csv, make_seasonal_values

NOISE = np.random.default_rng(0).normal(1, 0.03, 36)


def analyze_values(values, **options):
    return analyze_data(make_monthly_csv(values), **options)


@pytest.mark.parametrize("values", [TWELVE_MONTHS, 100 * NOISE, np.repeat([200, 100], 12) * NOISE[:24], [5, 6]])
def test_no_season_is_named_without_evidence(values):
    assert not analyze_values(values).explanation.season.any()


@pytest.mark.parametrize("length", [24, 36, 60])
def test_components_add_up_to_the_drawn_forecast(length):
    analysis = analyze_values(make_seasonal_values(length))
    explanation = analysis.explanation
    assert explanation.level + explanation.step * np.arange(12) + explanation.season == approx(analysis.outlook.point)
    assert explanation.season.argmax() in (11, 0, 1)
    assert explanation.season.sum() == approx(0, abs=1e-6)
    assert explanation.underlying[:length] == approx(1000 + 8 * np.arange(length), rel=0.06)


def test_peak_seen_twice_is_a_season_and_not_unusual():
    explanation = analyze_values(np.tile([100] * 9 + [300] * 3, 2)[4:] * NOISE[:20]).explanation
    assert (explanation.season > 0).tolist() == [False] * 9 + [True] * 3
    assert (explanation.spikes, explanation.jumps) == ((), ())


@pytest.mark.parametrize(
    ("periods", "spikes", "jumps"), [(slice(14, 15), (14,), ()), (slice(24, None), (), (24,)), (slice(14, 17), (), ())]
)
def test_only_one_off_periods_and_lasting_shifts_are_named(periods, spikes, jumps):
    values = 100 * NOISE
    values[periods] *= 3
    explanation = analyze_values(values).explanation
    assert (explanation.spikes, explanation.jumps) == (spikes, jumps)


def test_level_includes_a_started_change_and_not_a_coming_one():
    adjustments = [
        Adjustment("Started", format_month(20), percent=50),
        Adjustment("Coming", format_month(25), percent=90),
    ]
    explanation = analyze_values([100] * 20 + [150], adjustments=adjustments).explanation
    assert (explanation.level, explanation.step) == approx((150, 0), abs=1e-6)
