"""Plan items that were written in one period and are shown in another."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from forecast import Adjustment, Budget, Reading, Settings, analyze, read
from forecast.core.timeline import Timeline
from forecast.planning.adjustments import get_span
from forecast.workspace import LoadedWorkspace, Workspace, WorkspaceFile
from forecast.workspace_files import SourceFile


def build_sales(last_day="2025-06-30"):
    days = np.arange(np.datetime64("2023-01-02"), np.datetime64(last_day) + 1)
    return ("Date,Sales\n" + "".join(f"{day},100\n" for day in days)).encode()


def analyze_by(period, data=None, **options):
    return analyze(read(data or build_sales(), Reading(period=period)), Settings(**options), ["plan"])


def get_effects(analysis):
    return analysis.extended_outlook.point - analysis.extended_outlook.baseline


@pytest.mark.parametrize("period", ["day", "week", "month", "quarter", "year"])
@pytest.mark.parametrize(
    ("adjustment", "expected"),
    [
        (Adjustment("Rise", "2025-08", "2025-09", percent=10), 610),
        (Adjustment("Contract", "2025-08", "2025-09", amount=500), 1000),
        (Adjustment("Fair", "2025-08-30", "2025-09-02", amount=50, unit="day"), 200),
        (Adjustment("Stall", "2025-08-25", "2025-09-01", amount=70, unit="week"), 140),
    ],
)
def test_adjustment_adds_same_total_in_every_period(period, adjustment, expected):
    assert get_effects(analyze_by(period, adjustments=(adjustment,))).sum() == approx(expected, rel=0.01)


def test_monthly_amount_is_spread_over_its_days():
    effects = get_effects(analyze_by("day", adjustments=(Adjustment("Contract", "2025-08", "2025-08", amount=310),)))
    assert effects[:63] == approx([0] * 31 + [10] * 31 + [0])


def test_adjustment_in_unfinished_month_moves_only_its_days():
    adjustment = Adjustment("Closed", "2025-06-21", "2025-06-25", percent=-100)
    assert get_effects(analyze_by("month", build_sales("2025-06-10"), adjustments=(adjustment,)))[0] == approx(
        -500, 0.01
    )


def test_month_starts_at_its_first_business_day():
    friday = int(np.datetime64("2025-02-28").astype(int))
    assert get_span(Adjustment("March", "2025-03", "2025-03"), Timeline("day", friday, closed=())) == (1, 22)


@pytest.mark.parametrize("period", ["day", "week", "month", "quarter", "year"])
@pytest.mark.parametrize("budget", [Budget(months=(3000,) * 12), Budget(months=(9000,) * 4, unit="quarter")])
def test_budget_keeps_its_total_in_every_period(period, budget):
    (variance,) = analyze_by(period, budgets=(budget,)).budgets
    assert (variance.amount, variance.planned.sum()) == approx((36_000, 36_000))


def test_excluded_month_excludes_its_days():
    notes = {
        note.code: note.parameters for note in analyze_by("day", leave_out=("2024-02",), history_from="2023-Q2").notes
    }
    assert len(notes["excluded_periods"]["periods"]) == 29
    assert notes["training_start"] == {"when": "on 1 Apr 2023"}


@pytest.mark.parametrize(
    ("period", "plan"),
    [
        ("week", {"adjustments": (Adjustment("Stall", "2025-08-04", "2025-08-11", amount=700),)}),
        ("month", {"adjustments": (Adjustment("Stall", "2025-08", "2025-09", amount=700),)}),
        ("quarter", {"budgets": (Budget(months=(1, 2, 3, 4)),)}),
    ],
)
@pytest.mark.parametrize("new_period", ["day", "year"])
def test_switching_period_keeps_plan_amounts(period, plan, new_period):
    settings = replace(Settings(Reading(period=period)), **plan)
    workspace = LoadedWorkspace.from_workspace(
        Workspace((WorkspaceFile(SourceFile("sales.csv", build_sales())),), settings)
    )
    before = workspace.get_analysis(["plan"])
    after = workspace.with_settings(workspace.get_updated_settings({"period": new_period})).get_analysis(["plan"])
    assert get_effects(after).sum() == approx(get_effects(before).sum())
    assert [item.amount for item in after.budgets] == approx([item.amount for item in before.budgets])
    assert not after.problems.keys() & {"budget"}


def test_excluded_week_stays_whole_by_day():
    settings = Settings(Reading(period="week"), leave_out=("2024-02-05",))
    workspace = LoadedWorkspace.from_workspace(
        Workspace((WorkspaceFile(SourceFile("sales.csv", build_sales())),), settings)
    )
    assert workspace.get_updated_settings({"period": "day"}).leave_out == tuple(
        f"2024-02-{day:02}" for day in range(5, 12)
    )


def test_holdout_cutoff_may_be_a_month_by_day():
    holdout = analyze(
        read(build_sales(), Reading(period="day")), Settings(train_through="2025-05"), ["holdout"]
    ).holdout
    assert holdout.actual.shape == (1, 30)


@pytest.mark.parametrize("period", ["day", "week", "month"])
@pytest.mark.parametrize(
    "loss",
    [
        Adjustment("Closed", "2025-08-04", "2025-08-08", percent=-100, unit="day"),
        Adjustment("Lost account", "2025-08", "2025-08", amount=-500),
    ],
)
def test_closed_weekend_takes_no_share_of_a_change(period, loss):
    days = np.arange(np.datetime64("2023-01-02"), np.datetime64("2025-07-01"))
    data = ("Date,Sales\n" + "".join(f"{day},100\n" for day in days[np.is_busday(days)])).encode()
    assert get_effects(analyze_by(period, data, adjustments=(loss,))).sum() == approx(-500, rel=0.02)
