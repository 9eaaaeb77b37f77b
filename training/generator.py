"""Generates business histories and their futures. The probabilities here are the network's prior."""

from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import Bools, Floats

# By season length: the length of a period in years, as far as growth is concerned.
PERIOD_YEARS = {1: 0.7, 4: 1 / 4, 5: 1 / 100, 7: 1 / 100, 12: 1 / 12, 52: 1 / 52}
# Divided by the length, it is the least noise of a history. Without it, a 1% change could flip a short one's reading.
SHORT_HISTORY_NOISE = 0.06


@dataclass(frozen=True)
class Mix:
    """The probability that a series has each component. Components are independent, unless noted."""

    growth: float = 0.6
    steep_trend: float = 0.15
    # Added to `steep_trend` in proportion to exp(-length / 12): a short history is often that of a young business.
    young_steep_trend: float = 0.3
    # Almost noise-free and undamped, as contracts and typed examples are.
    regular: float = 0.05
    wander: float = 0.5
    step: float = 0.25
    second_step: float = 0.04
    season: float = 0.5
    peak: float = 0.15
    # For a history of whole years, which is often one of calendar years: a peak in its last periods, as in retail.
    year_end_peak: float = 0.05
    closed_season: float = 0.06
    launch: float = 0.06
    closure: float = 0.035
    spike: float = 0.2
    frequent_spikes: float = 0.12
    # These three exclude one another.
    counts: float = 0.12
    intermittent: float = 0.07
    losses: float = 0.06
    gaps: float = 0.08


@dataclass(frozen=True)
class Sample:
    """Series cut into a past and a future.

    Attributes:
        history: Shape (rows, length), with NaN for a gap.
        future: Shape (rows, horizon). What was observed; NaN if that is unknown.
        expected: Shape (rows, horizon). `future` without noise and spikes. For sparse sales, that is their mean.
    """

    history: Floats
    future: Floats
    expected: Floats


@dataclass(frozen=True)
class Generator:
    """Draws `row_count` series of `length` past and `horizon` future periods from `rng`.

    A parameter has shape (rows, 1), and a path (rows, length + horizon).
    """

    rng: np.random.Generator
    row_count: int
    length: int
    horizon: int
    season_length: int
    mix: Mix = Mix()

    def generate_sample(self) -> Sample:
        is_regular = self._draw_flag(self.mix.regular)
        noise = np.where(self._draw_flag(0.55), self._draw_scale(0.012, 0.08), self._draw_scale(0.003, 0.45))
        noise = np.where(is_regular, self._draw_uniform(0, 0.01), noise)
        noise = np.hypot(noise, SHORT_HISTORY_NOISE / self.length)
        logs = self._draw_wander(noise) + self._draw_steps()
        level = self._draw_trend(is_regular) * np.exp((logs - logs[:, [self.length - 1]]).clip(-5, 5))
        level = self._apply_season(level) * self._draw_lifetime()
        observed, expected = self._apply_kind(self._apply_noise(level, noise) * self._draw_spikes(), level)

        is_gap = self.rng.random(observed.shape) < np.where(
            self._draw_flag(self.mix.gaps), self._draw_uniform(0, 0.25), 0
        )
        is_gap[:, 0] = False
        history = np.where(is_gap, np.nan, observed)[:, : self.length]
        return Sample(history, observed[:, self.length :], expected[:, self.length :])

    @property
    def _time(self) -> Floats:
        """0 is the last past period."""
        return np.arange(1.0 - self.length, self.horizon + 1)

    def _draw_uniform(self, low: float, high: float) -> Floats:
        return self.rng.uniform(low, high, (self.row_count, 1))

    def _draw_scale(self, low: float, high: float) -> Floats:
        return np.exp(self._draw_uniform(np.log(low), np.log(high)))

    def _draw_flag(self, probability: float) -> Bools:
        return self._draw_uniform(0, 1) < probability

    def _draw_sign(self, positive_probability: float) -> Floats:
        return np.where(self._draw_flag(positive_probability), 1.0, -1.0)

    def _draw_normal_path(self) -> Floats:
        return self.rng.standard_normal((self.row_count, self.length + self.horizon))

    def _keep_sometimes(self, probability: float, values: Floats) -> Floats:
        return np.where(self._draw_flag(probability), values, 0.0)

    def _average_past(self, path: Floats) -> Floats:
        return np.maximum(path[:, : self.length].mean(axis=1, keepdims=True), 1e-9)

    def _draw_trend(self, is_regular: Bools) -> Floats:
        """Linear or exponential, from the start or from a later onset, and 1 in the last past period."""
        damping = np.where(self._draw_flag(0.5) | is_regular, 1.0, self._draw_uniform(0.85, 1))
        time = np.where(
            self._time > 0, np.cumsum(np.where(self._time > 0, damping ** (self._time - 1), 0), axis=1), self._time
        )
        duration = np.where(
            self._draw_flag(0.3 if self.length > 8 else 0), self._draw_uniform(3, max(self.length, 3)), self.length
        )
        time = np.maximum(time, -np.ceil(duration))
        steep_change = self._draw_sign(0.68) * np.minimum(
            self._draw_scale(0.012, 0.55) * duration, self._draw_uniform(1.5, 3.5)
        )
        yearly_growth = self._keep_sometimes(self.mix.growth, self.rng.normal(0.04, 0.11, (self.row_count, 1)))
        is_steep = self._draw_flag(self.mix.steep_trend + self.mix.young_steep_trend * np.exp(-self.length / 12))
        change = np.where(
            is_steep, steep_change, (yearly_growth * PERIOD_YEARS[self.season_length] * duration).clip(-3, 3)
        )
        linear = (1 - np.exp(-change)) / np.maximum(duration - 1, 1) * time
        # Half of the linear falls level off before zero, and exponential growth goes on little faster than a line.
        linear = np.where(
            (time > 0) & (linear < 0) & self._draw_flag(0.5) & ~is_regular, np.expm1(linear.clip(max=0)), linear
        )
        exponent = change / duration * time
        exponential = np.where((time > 0) & (change > 0), (1 + exponent.clip(0)) ** 1.15, np.exp(exponent))
        return np.where(self._draw_flag(0.6) | is_regular, (1 + linear).clip(0), exponential)

    def _draw_wander(self, noise: Floats) -> Floats:
        """On the log scale: a random walk, a wandering slope and an AR(1) process."""
        walk = self._draw_normal_path().cumsum(axis=1) * np.minimum(noise * self._draw_scale(0.08, 1.2), 0.1)
        slope_scale = self._draw_scale(0.002, 0.03) * min(PERIOD_YEARS[self.season_length], 0.15)
        curve = self._draw_normal_path().cumsum(axis=1).cumsum(axis=1) * slope_scale
        persistence, cycle = self._draw_uniform(0.3, 0.95)[:, 0], self._draw_normal_path()
        for period in range(1, cycle.shape[1]):
            cycle[:, period] += persistence * cycle[:, period - 1]
        cycle *= np.minimum(noise * self._draw_uniform(0.3, 1), 0.15)
        return self._keep_sometimes(
            self.mix.wander, walk + self._keep_sometimes(0.3, curve) + self._keep_sometimes(0.5, cycle)
        )

    def _draw_steps(self) -> Floats:
        """On the log scale. Most steps are recent and last; some are still to come, and some end."""
        steps = np.zeros((self.row_count, len(self._time)))
        for probability in (self.mix.step * min(1, self.length / 10), self.mix.second_step):
            recent_start = -self._draw_uniform(0, min(self.length - 1, 16))
            start = np.where(self._draw_flag(0.65), recent_start, self._draw_uniform(1 - self.length, self.horizon))
            stop = np.where(self._draw_flag(0.15), start + self._draw_scale(1.5, 10), np.inf)
            size = self._draw_sign(0.5) * np.where(
                self._draw_flag(0.85), self._draw_scale(0.12, 1.2), self._draw_uniform(1, 2.3)
            )
            steps += np.where((self._time >= start) & (self._time < stop), self._keep_sometimes(probability, size), 0)
        return steps

    def _draw_positions(self) -> np.typing.NDArray[np.int64]:
        offsets = self.rng.integers(0, self.season_length, (self.row_count, 1))
        return (np.arange(len(self._time)) + offsets) % self.season_length

    def _apply_season(self, level: Floats) -> Floats:
        """A smooth or irregular pattern, a recurring peak or trough, and closed periods."""
        if self.season_length == 1:
            return level
        positions, angle = self._draw_positions(), 2 * np.pi * self._time / self.season_length
        overtone = self._keep_sometimes(0.6, self._draw_uniform(0, 0.7)) * np.cos(
            2 * angle + self._draw_uniform(0, 2 * np.pi)
        )
        smooth = np.cos(angle + self._draw_uniform(0, 2 * np.pi)) + overtone
        rough = np.take_along_axis(
            self.rng.standard_t(4, (self.row_count, self.season_length)).clip(-3, 3), positions, 1
        )
        roughness = self._keep_sometimes(0.75, self._draw_uniform(0, 1))
        pattern = self._draw_scale(0.03, 0.6) * ((1 - roughness) * smooth + 0.7 * roughness * rough)
        peak = self._draw_sign(0.85) * self._draw_scale(0.2, 1.6) * (1 + self._keep_sometimes(0.4, rough / 4))
        peak = np.where(positions < self._draw_uniform(0, 1) ** 1.5 * self.season_length / 2.5, peak, 0)
        pattern = self._keep_sometimes(self.mix.season, pattern) + self._keep_sometimes(self.mix.peak, peak)
        if self.season_length in (4, 12) and self.length % self.season_length == 0:
            periods_left = -self._time % self.season_length
            year_end = self._draw_scale(0.15, 1.2) * np.exp(
                -periods_left / (self._draw_scale(0.03, 0.2) * self.season_length)
            )
            pattern += self._keep_sometimes(self.mix.year_end_peak, year_end)
        pattern *= 1 + self._keep_sometimes(0.4, 0.02 * self._draw_normal_path().cumsum(axis=1))
        factors = np.exp(pattern.clip(-3, 3))
        additive = np.maximum(level + (factors - 1) * self._average_past(level), level / 20)
        closed_count = self._keep_sometimes(self.mix.closed_season, self._draw_uniform(0, 0.67) * self.season_length)
        return np.where(
            self._draw_positions() < closed_count, 0, np.where(self._draw_flag(0.85), level * factors, additive)
        )

    def _draw_lifetime(self) -> Floats:
        """A factor that is 0 before a launch and after a closure, and ramps up to 1 in between."""
        age = self._time + np.ceil(self._draw_uniform(0, self.length - 1))
        ramp = np.where(self._draw_flag(self.mix.launch), -np.expm1(-age.clip(0) / self._draw_scale(0.1, 8)), 1)
        closure = np.where(self._draw_flag(self.mix.closure), self._draw_uniform(-min(self.length - 1, 14), 6), np.inf)
        return np.where(self._time > closure, 0, ramp)

    def _apply_noise(self, level: Floats, noise: Floats) -> Floats:
        heavy_tailed = 0.8 * self.rng.standard_t(4, level.shape).clip(-6, 6)
        errors = noise * np.where(self._draw_flag(0.3), heavy_tailed, self._draw_normal_path())
        additive = np.where(level > 0, (level + errors * self._average_past(level)).clip(0), 0)
        return np.where(self._draw_flag(0.8) | (noise > 0.1), level * np.exp(errors), additive)

    def _draw_spikes(self) -> Floats:
        """A factor that is 1 except in one-off periods, where it is high, low or 0."""
        shape = (self.row_count, len(self._time))
        is_spike = self._draw_flag(self.mix.spike) & (self._time == -np.floor(self._draw_uniform(0, self.length)))
        is_spike |= self.rng.random(shape) < self._keep_sometimes(
            self.mix.frequent_spikes, self._draw_scale(0.01, 0.15)
        )
        sign = self._draw_sign(0.75)
        factors = np.exp(sign * self._draw_scale(0.35, 2.3) * self.rng.uniform(0.6, 1.2, shape))
        return np.where(is_spike, np.where((sign < 0) & self._draw_flag(0.3), 0, factors), 1)

    def _apply_kind(self, observed: Floats, level: Floats) -> tuple[Floats, Floats]:
        """Turn some rows into counts, intermittent sales or net amounts. Return what is observed, and its mean."""
        # The demand for a slow-moving item wanders, and often fades.
        fading = self._keep_sometimes(0.42, self._draw_uniform(0, 0.06)) * self._time
        demand = np.exp(
            (
                self._keep_sometimes(0.6, self._draw_uniform(0, 0.15)) * self._draw_normal_path().cumsum(axis=1)
                - fading
            ).clip(-4, 4)
        )
        demand /= self._average_past(demand)
        relative_level, mean_count = level / self._average_past(level), self._draw_scale(0.1, 150)
        rate = (mean_count * np.where(mean_count < 3, relative_level**0.3 * demand, relative_level)).clip(max=1e6)
        dispersion = self._draw_scale(0.5, 200) * np.maximum(1, mean_count / 2)
        counts = self.rng.poisson(rate * self.rng.gamma(dispersion, 1 / dispersion, level.shape))

        probability, size_noise = np.minimum(self._draw_scale(0.06, 0.9) * demand, 1), self._draw_uniform(0.1, 0.9)
        sizes = level * np.exp(size_noise * self._draw_normal_path() - size_noise**2 / 2)
        sales = np.where(self.rng.random(level.shape) < probability, sizes, 0)

        costs = self._average_past(level) * self._draw_uniform(0.5, 1.3)
        choice = self._draw_uniform(0, 1)
        kinds = [choice < limit for limit in np.cumsum([self.mix.counts, self.mix.intermittent, self.mix.losses])]
        return (
            np.select(kinds, [counts, sales, observed - costs], observed),
            np.select(kinds, [rate, level * probability, level - costs], level),
        )
