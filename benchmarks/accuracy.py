"""Scores the automatic forecast on the public sets and on generated shapes.

python -m benchmarks.accuracy [--sparse FILE]
"""

from pathlib import Path

import click
import numpy as np

from benchmarks import shapes
from benchmarks.public_sets import SETS, TestSet, load_monthly_csv, load_test_set
from benchmarks.timing import print_table
from forecast.core.arrays import Floats
from forecast.models.auto.model import Auto
from forecast.models.base import Batch, Forecast, compute_total_bounds
from forecast.models.registry import run_model

LEFT_OUT_DIRECTORY = Path(__file__).parent / "left_out"
# The interval score's penalty per unit outside a 95% interval: 2 / 0.05.
MSIS_PENALTY = 40
SHAPE_COUNT, SHAPE_SEED = 1000, 1


def forecast_histories(model: Auto, histories: Floats, season_length: int, horizon: int) -> Forecast:
    batch = Batch.from_cutoffs(histories, np.full(len(histories), histories.shape[1]), season_length)
    return run_model(model, batch, horizon)


def score_model(model: Auto, test_set: TestSet) -> list[str]:
    """Return MASE, MSIS, the coverage of both intervals, and that of the 80% interval of up to 12 periods' total."""
    actuals, horizon = test_set.actuals, test_set.actuals.shape[1]
    result = forecast_histories(model, test_set.histories, test_set.season_length, horizon)
    lo80, hi80, lo95, hi95 = result.bounds
    interval_score = hi95 - lo95 + MSIS_PENALTY * np.abs(actuals - actuals.clip(lo95, hi95))
    total_low, total_high, _, _ = compute_total_bounds(
        result.point, result.bounds, result.correlation(), np.arange(horizon) < 12
    )
    cases = ((lo80, actuals, hi80), (lo95, actuals, hi95), (total_low, actuals[:, :12].sum(axis=1), total_high))
    coverage = [100 * np.mean((low <= values) & (values <= high)) for low, values, high in cases]
    return [
        f"{np.mean(np.abs(actuals - result.point) / test_set.scale):.3f}",
        f"{np.mean(interval_score / test_set.scale):.2f}",
        f"{coverage[0]:.1f} / {coverage[1]:.1f}",
        f"{coverage[2]:.1f}",
    ]


def score_public_set(name: str) -> list[str]:
    test_set, left_out_model = load_test_set(name), Auto(LEFT_OUT_DIRECTORY / f"{SETS[name].source}.npz")
    return [name, *score_model(Auto(), test_set), *score_model(left_out_model, test_set)[:3]]


def score_shape(name: str) -> list[str]:
    histories, continuations = shapes.generate_shape(name, SHAPE_COUNT, SHAPE_SEED)
    point = forecast_histories(Auto(), histories, 12, shapes.HORIZON).point
    errors = shapes.compute_percent_errors(name, point, continuations)
    return [name, *(f"{error:.1f}" for error in np.quantile(errors, [0.5, 0.9]))]


def score_sparse_set(path: Path) -> list[str]:
    """Score the mean of the year, because MASE rewards a forecast of zero where most months have no sale."""
    test_set = load_monthly_csv(path)
    point = forecast_histories(Auto(), test_set.histories, 12, 12).point
    errors = [
        np.mean(np.abs((forecast - test_set.actuals).mean(axis=1, keepdims=True)) / test_set.scale)
        for forecast in (point, test_set.histories[:, -12:])
    ]
    return [*(f"{error:.3f}" for error in errors), f"{point.sum() / test_set.actuals.sum():.2f}"]


@click.command()
@click.option("--sparse", type=click.Path(exists=True, path_type=Path), help="A CSV of Series, Date and Sales.")
def print_scores(sparse: Path | None) -> None:
    measures = ["MASE", "MSIS", "Inside 80% / 95%"]
    header = ["Set", *measures, "Total inside 80%", *(f"Left out: {measure}" for measure in measures)]
    print_table(header, map(score_public_set, SETS))
    print_table(["Shape", "Median error, %", "90th percentile"], map(score_shape, shapes.LENGTHS))
    if sparse:
        print_table(["Scaled error of the mean", "Seasonal naive", "Forecast / actual"], [score_sparse_set(sparse)])


if __name__ == "__main__":
    print_scores()
