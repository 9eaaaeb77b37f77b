from dataclasses import replace

import numpy as np
import pytest

from forecast import Adjustment, Budget, DriverValue, Event, Reading, Settings, analyze, read
from forecast.models import registry
from forecast.samples import DATA_DIRECTORY

CASES = {
    "monthly": ("wine_sales.csv", Reading(), Settings(), "1995-01"),
    "daily": ("daily_shop.csv", Reading(drivers=("Promo",)), Settings(), "2026-01"),
    "statement": ("statement.xlsx", Reading(), Settings(series="Net profit"), "2025-10"),
}
SECTIONS = ["summary", "plan"]


def list_figures(analysis):
    errors = [score.mean_absolute_error for score in analysis.scores]
    close = analysis.month_close.path if analysis.month_close else []
    return np.hstack([analysis.outlook.point, analysis.summary_total.bounds, errors, close])


@pytest.mark.parametrize("case", CASES)
def test_plan_and_horizon_changes_run_no_model(case, monkeypatch):
    name, reading, settings, start = CASES[case]
    dataset = read(DATA_DIRECTORY / name, reading)
    before = analyze(dataset, settings, SECTIONS)
    monkeypatch.delattr(registry, "run_model")
    plan = {"adjustments": (Adjustment("Rise", start, percent=5),), "budgets": (Budget(total=1e6),)}
    after = analyze(dataset, replace(settings, horizon=11, **plan), SECTIONS)
    assert after.summary_total.value > before.summary_total.value


@pytest.mark.parametrize(
    ("case", "changes"),
    [
        ("monthly", {"leave_out": ("1994-07",)}),
        ("monthly", {"adjustments": (Adjustment("Rise", "1994-03", percent=20),)}),
        ("monthly", {"events": (Event("Fair", "1993-05"), Event("Fair", "1995-02"))}),
        ("daily", {"driver_values": (DriverValue("Promo", "2026-03", 1),)}),
        ("statement", {"own_trend": ("Green coffee",)}),
    ],
)
def test_cached_results_equal_fresh_ones(case, changes):
    name, reading, settings, _ = CASES[case]
    dataset, changed = read(DATA_DIRECTORY / name, reading), replace(settings, **changes)
    before = list_figures(analyze(dataset, settings, SECTIONS))
    after = list_figures(analyze(dataset, changed, SECTIONS))
    assert after.tolist() == list_figures(analyze(replace(dataset), changed, SECTIONS)).tolist() != before.tolist()
    assert list_figures(analyze(dataset, settings, SECTIONS)).tolist() == before.tolist()
