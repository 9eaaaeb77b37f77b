"""Histories that anyone can read at a glance. All are generated."""

import numpy as np
import pytest
from pytest import approx

from benchmarks import shapes
from forecast.models.auto.model import WEIGHTS_PATH, Auto
from forecast.models.base import Batch, compute_total_bounds
from forecast.models.registry import run_model
from tests.support.data import TWELVE_MONTHS, make_seasonal_values

SEEDS = pytest.mark.parametrize("seed", range(3))


def run_auto(values, horizon=12, season_length=12):
    values = np.atleast_2d(np.array(values, dtype=float))
    return run_model(Auto(), Batch.from_cutoffs(values, np.full(len(values), values.shape[1]), season_length), horizon)


def add_noise(values, seed, noise=0.03):
    return values * np.random.default_rng(seed).normal(1, noise, len(values))


def get_total_range(result):
    """Return the 80% bounds of each row's total."""
    return compute_total_bounds(result.point, result.bounds, result.correlation(), np.ones(12, dtype=bool))[:2]


@pytest.mark.parametrize(
    ("values", "low", "high"),
    [
        (TWELVE_MONTHS, 5950, 6400),
        ([9000, 7000, 5200, 3100, 1500], 0, 1500),
        ([10_000, 12_000, 13_500, 16_000, 17_500], 18_000, 19_500),
    ],
)
def test_next_month_continues_a_clear_trend(values, low, high):
    assert low <= run_auto(values).point[0, 0] <= high


def test_nearly_straight_history_is_forecast_like_a_straight_one():
    straight, nearly_straight = run_auto([[1000, 2000, 3000], [1000, 2100, 3000]]).point.sum(axis=1)
    assert nearly_straight == approx(straight, rel=0.1)


@SEEDS
@pytest.mark.parametrize(("before", "after"), [(20_000, 10_000), (50_000, 10_000), (10_000, 20_000)])
def test_step_a_year_ago_is_neither_trend_nor_season(before, after, seed):
    result = run_auto(add_noise([before] * 12 + [after] * 12, seed))
    low, high = get_total_range(result)
    assert result.point.sum() == approx(12 * after, rel=0.06)
    assert low < 12 * after < high


@SEEDS
def test_peak_seen_twice_recurs(seed):
    year = [10_000] * 9 + [30_000] * 3
    assert run_auto(add_noise(year[4:] + year, seed)).point[0] == approx(year, rel=0.12)


@pytest.mark.parametrize("peak", [[70_000] * 2, [50_000] * 3, [40_000] * 4])
def test_range_admits_that_a_peak_seen_once_may_recur(peak):
    low, high = get_total_range(run_auto(add_noise([10_000] * 5 + peak + [10_000] * (7 - len(peak)), 0)))
    assert low < 240_000 < high


@pytest.mark.parametrize("length", [24, 30, 36, 48])
def test_closed_months_stay_closed_while_open_ones_grow(length):
    months = np.arange(length + 12)
    curve = np.where((months % 12 >= 3) & (months % 12 < 9), 10_000 * 1.08 ** (months / 12), 0)
    point = run_auto(add_noise(curve[:length], 0, 0.01)).point[0]
    assert point[curve[length:] == 0] == approx(0, abs=50)
    assert point.sum() / curve[length - 12 : length].sum() == approx(1.08, abs=0.04)


def test_sales_that_stopped_are_forecast_low():
    result = run_auto([0, 0, 2500, 3100, *[0] * 8])
    assert result.point.sum() < 1.5 * 5600
    assert result.bounds[0] == approx(0, abs=50)


def test_one_sale_gives_a_wide_range():
    low, high = get_total_range(run_auto([*[0] * 11, 4000]))
    assert low < 12_000 and high > 48_000


@SEEDS
def test_range_includes_the_level_of_a_recent_drop(seed):
    low, high = run_auto(add_noise([10_000] * 30 + [3000] * 2, seed)).bounds[:2, 0]
    assert (low < 3000).all() and (high > 3000).all()


@pytest.mark.parametrize("rate", [0.15, 0.4, 1.0])
def test_sparse_counts_have_unbiased_totals(rate):
    result = run_auto(np.random.default_rng(0).poisson(rate, (300, 36)))
    assert result.point.mean() == approx(rate, rel=0.2)


@pytest.mark.parametrize("name", shapes.LENGTHS)
def test_one_percent_in_one_value_moves_the_year_by_a_few_percent(name):
    histories, _ = shapes.generate_shape(name, 100, seed=2)
    changed, rng = histories.copy(), np.random.default_rng(0)
    changed[np.arange(100), -1 - rng.integers(np.count_nonzero(~np.isnan(histories), axis=1))] *= 1.01
    before, after = (run_auto(values).point.sum(axis=1) for values in (histories, changed))
    # A falling series can have a year near 0, so the reference is at least a year at its historical mean.
    assert (np.abs(after - before) / np.maximum(before, 12 * np.nanmean(histories, axis=1))).max() < 0.05


@pytest.mark.parametrize(
    ("name", "median", "tail"), [("Trend", 4.5, 13), ("Peak", 2.5, 9), ("Closed season", 4, 8), ("Flat", 1.3, 3)]
)
def test_ordinary_shapes_are_forecast_closely(name, median, tail):
    histories, continuations = shapes.generate_shape(name, 300, seed=2)
    errors = shapes.compute_percent_errors(name, run_auto(histories).point, continuations)
    assert (np.quantile(errors, [0.5, 0.9]) <= [median, tail]).all()


@pytest.mark.parametrize("season_length", [1, 4, 5, 7, 12, 52])
def test_longest_horizon_stays_near_a_level_history_and_extends_shorter_ones(season_length):
    values = add_noise(np.full(200, 100.0), 0)
    result = run_auto(values, 366, season_length)
    assert result.point == approx(100, rel=0.1)
    assert result.point[:, :5] == approx(run_auto(values, 5, season_length).point)
    assert np.diff(result.bounds[:2, 0, [0, -1]], axis=0)[0].argmax() == 1


def test_constant_history_is_forecast_exactly():
    assert run_auto([250] * 18).point == approx(250, rel=1e-9)


def test_history_that_ends_in_a_long_gap_is_forecast_from_its_last_value():
    assert run_auto([*make_seasonal_values(20), 500, *[np.nan] * 300]).point == approx(500)


def test_weights_fit_in_four_megabytes():
    assert WEIGHTS_PATH.stat().st_size <= 4_000_000
