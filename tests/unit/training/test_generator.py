from dataclasses import fields, replace

import numpy as np
import pytest
from pytest import approx

from training.examples import draw_generated_examples
from training.generator import PERIOD_YEARS, Generator, Mix

NOTHING = Mix(**{field.name: 0.0 for field in fields(Mix)})


def generate_with(length=36, **probabilities):
    """Return series with almost no noise, and no component but those named."""
    mix = replace(NOTHING, regular=1, **probabilities)
    return Generator(np.random.default_rng(0), 400, length, 24, 12, mix).generate_sample()


@pytest.mark.parametrize("season_length", PERIOD_YEARS)
@pytest.mark.parametrize("length", [2, 3, 12, 120])
def test_sample_is_finite_and_reproducible(length, season_length):
    first, second = (
        Generator(np.random.default_rng(1), 200, length, 18, season_length).generate_sample() for _ in "12"
    )
    assert (first.history.shape, first.future.shape, first.expected.shape) == ((200, length), (200, 18), (200, 18))
    assert np.isfinite([first.future, first.expected]).all() and not np.isinf(first.history).any()
    np.testing.assert_array_equal(first.history, second.history)


def test_series_without_components_is_constant():
    sample = generate_with()
    assert np.all(sample.expected == 1)
    assert np.abs(sample.history - 1).max() < 0.06


def test_steep_trends_rise_and_fall_and_continue():
    sample = generate_with(8, steep_trend=1)
    change = sample.history[:, -1] / sample.history[:, 0]
    assert change.max() > 10 and change.min() < 0.2
    assert np.all(np.sign(sample.expected[:, 0] - 1) == np.sign(change - 1))


def test_most_steps_last():
    sample = generate_with(step=1)
    has_step = np.abs(np.log(sample.history[:, -1] / sample.history[:, 0])) > 0.1
    assert has_step.mean() > 0.6
    assert (sample.expected[has_step] == 1).all(axis=1).mean() > 0.9


def test_spikes_are_absent_from_the_expected_future():
    sample = generate_with(spike=1, frequent_spikes=1)
    assert (np.abs(sample.history - 1) > 0.1).any(axis=1).all()
    assert sample.future.max() > 3 and np.all(sample.expected == 1)


@pytest.mark.parametrize("component", ["season", "peak", "year_end_peak", "closed_season"])
def test_seasonal_components_recur(component):
    sample = generate_with(**{component: 1})
    assert np.median(np.ptp(sample.expected, axis=1)) > 0.2
    assert np.median(np.abs(sample.expected[:, :12] - sample.history[:, -12:]).mean(axis=1)) < 0.02


def test_launches_start_at_zero_and_closures_end_there():
    assert not generate_with(launch=1).history[:, 0].any()
    assert not generate_with(closure=1).future[:, 6:].any()


@pytest.mark.parametrize("component", ["counts", "intermittent"])
def test_expected_future_of_sparse_sales_is_their_mean(component):
    sample = generate_with(**{component: 1})
    assert (sample.history == 0).mean() > 0.2
    assert np.mean(sample.future.sum(axis=1) / sample.expected.sum(axis=1)) == approx(1, abs=0.1)


def test_only_losses_are_negative_and_only_gaps_are_missing():
    assert (generate_with(losses=1).history < 0).any() and np.isnan(generate_with(gaps=1).history).any()
    assert (
        Generator(np.random.default_rng(0), 2000, 36, 1, 12, Mix(losses=0, gaps=0)).generate_sample().history >= 0
    ).all()


def test_examples_have_only_finite_values():
    examples = list(draw_generated_examples(np.random.default_rng(0), 1600))
    assert examples and all(np.isfinite(array).all() for inputs, targets in examples for array in (*inputs, *targets))
