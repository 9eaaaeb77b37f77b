"""Generated monthly histories that anyone can read at a glance. They share no code with the training generator."""

import numpy as np

from forecast.core.arrays import Floats
from training.public_series import align_ends

HORIZON = 12
# The fewest and the most months of history.
LENGTHS = {
    "Trend": (4, 13),
    "Step": (20, 39),
    "Peak": (20, 28),
    "Closed season": (24, 48),
    "Spike": (12, 36),
    "Flat": (12, 36),
}


def generate_shape(name: str, count: int, seed: int) -> tuple[Floats, Floats]:
    """Return `count` histories with 1.5 to 5% noise, and their noise-free continuations (count, HORIZON)."""
    rng = np.random.default_rng(seed)
    histories, continuations = [], []
    for length in rng.integers(*LENGTHS[name], size=count, endpoint=True):
        curve = _generate_curve(name, int(length), rng)
        history = curve[:length] * rng.normal(1, rng.uniform(0.015, 0.05), length)
        if name == "Spike":
            history[rng.integers(length - 1)] *= rng.uniform(2, 6)
        histories.append(history)
        continuations.append(curve[length:])
    return align_ends(histories), np.array(continuations)


def compute_percent_errors(name: str, point: Floats, continuations: Floats) -> Floats:
    """Return each row's absolute error in percent: of the next month for the trend, and of all months otherwise."""
    months = slice(1 if name == "Trend" else HORIZON)
    return np.asarray(100 * np.abs(point - continuations)[:, months].sum(axis=1) / continuations[:, months].sum(axis=1))


def _generate_curve(name: str, length: int, rng: np.random.Generator) -> Floats:
    months = np.arange(length + HORIZON)
    if name == "Trend":
        slope = rng.uniform(0.03, 0.3) if rng.random() < 0.6 else -rng.uniform(0.3, 0.85) / length
        return np.maximum(1 + slope * months, 0.01)
    if name == "Step":
        return np.where(months >= length - rng.integers(4, 15), rng.choice([0.3, 0.5, 0.7, 1.4, 2, 3]), 1.0)
    if name == "Peak":
        width = rng.integers(1, 4)
        start = rng.integers(min(12, length - 11 - width)) if rng.random() < 0.7 else length - width
        return np.where((months - start) % 12 < width, rng.uniform(1.5, 4), 1.0)
    if name == "Closed season":
        return np.where((months + rng.integers(12)) % 12 < 6, rng.uniform(1.04, 1.2) ** (months / 12), 0.0)
    return np.ones(len(months))
