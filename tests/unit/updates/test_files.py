"""What carries over when a workspace's files change."""

from dataclasses import replace

import pytest
from pytest import approx

from forecast import Adjustment, Budget, Settings
from forecast.analysis.scope import restrict_to_scope
from forecast.updates.edits import EditQuestionError
from forecast.updates.files import apply_edit
from forecast.workspace import Workspace, WorkspaceLink
from tests.support.data import SALES, make_csv, make_monthly_csv, make_product_csv, make_seasonal_values
from tests.support.files import add_files, list_file_names, make_months, remove_file

OTHER_SALES = make_seasonal_values(40, seed=5)
PLAN = {"budgets": (Budget(15_000),), "adjustments": (Adjustment("Rise", "2024-10", percent=5),)}


def change_settings(workspace, **changes):
    return workspace.with_settings(workspace.get_updated_settings(changes))


@pytest.fixture
def planned():
    """History to June 2024, with a plan and a link."""
    workspace = change_settings(add_files(Workspace(), {"sales.csv": make_months(0, 30)}), **PLAN)
    return replace(workspace, links=(WorkspaceLink.from_analysis("key", "Outlook", workspace.get_analysis(())),))


def test_files_dropped_together_are_ordered_by_their_last_date():
    newer = SALES.copy()
    newer[11] += 50
    workspace = add_files(Workspace(), {"b.csv": make_months(11, 24, values=newer), "a.csv": make_months(0, 12)})
    assert (list_file_names(workspace), workspace.dataset.values[0].tolist()) == (
        ["a.csv", "b.csv"],
        newer[:24].tolist(),
    )
    assert not workspace.history


@pytest.mark.parametrize(
    ("name", "first", "expected_names"),
    [("july.csv", 30, ["sales.csv", "july.csv"]), ("sales.csv", 0, ["sales.csv"])]
    + [("sales.csv", first, ["sales.csv", "sales (2).csv"]) for first in (19, 30)],
)
def test_update_keeps_the_history_and_the_plan_whatever_the_file_is_called(planned, name, first, expected_names):
    updated = add_files(planned, {name: make_months(first, 31)})
    assert (list_file_names(updated), updated.dataset.values[0].tolist()) == (expected_names, SALES[:31].tolist())
    analysis = updated.get_analysis()
    (outcome,) = analysis.revision.outcomes
    assert (outcome.forecast, outcome.actual) == (planned.get_analysis().outlook.point[0], SALES[30])
    assert (analysis.budgets[0].amount, len(analysis.settings.adjustments), len(updated.links)) == (15_000, 1, 1)


def test_bridge_separates_actuals_restatements_forecast_and_plan_edits(planned):
    newer = SALES.copy()
    newer[29] += 40
    updated = add_files(planned, {"july.csv": make_months(29, 31, values=newer)})
    unedited = updated.get_analysis().revision.years[0]
    adjustments = (*updated.settings.adjustments, Adjustment("Contract", "2024-11", amount=100))
    analysis = change_settings(updated, adjustments=adjustments).get_analysis()
    year = analysis.revision.years[0]
    assert (year.before, year.after) == approx((planned.get_analysis().years[0].value, analysis.years[0].value))
    assert (unedited.from_plan, year.from_plan, year.from_restatement) == approx((0, 200, 40))
    assert (year.from_actuals, year.from_forecast) == approx((unedited.from_actuals, unedited.from_forecast))
    assert year.before + year.from_actuals + 40 + year.from_forecast + 200 == approx(year.after)


def test_link_does_not_name_a_known_change_that_was_removed_since(planned):
    updated = change_settings(add_files(planned, {"july.csv": make_months(30, 31)}), adjustments=())
    shared = restrict_to_scope(updated.get_analysis())
    assert shared.revision.years[0].from_plan < 0 and "Rise" not in shared.settings.to_json()


def test_budget_without_a_year_stays_in_its_year_when_that_ends():
    workspace = change_settings(add_files(Workspace(), {"a.csv": make_months(0, 35)}), **PLAN)
    assert [
        item.year.label for item in add_files(workspace, {"b.csv": make_months(35, 36)}).get_analysis().budgets
    ] == ["2024"]


def test_budget_file_applies_to_each_fiscal_year_that_it_covers():
    budget = make_monthly_csv([1300] * 36, "Budget", 2024)
    workspace = change_settings(add_files(Workspace(), {"a.csv": make_months(0, 38), "b.csv": budget}), fiscal_start=4)
    labels = []
    for month in (38, 39):
        workspace = add_files(workspace, {f"{month}.csv": make_months(month, month + 1)})
        labels.append([(item.year.label, item.amount) for item in workspace.get_analysis().budgets])
    assert labels == [[("FY2025", 15_600), ("FY2026", 15_600)], [("FY2026", 15_600)]]
    assert not remove_file(workspace, "b.csv").get_analysis().budgets


def test_track_record_has_each_forecast_against_its_actual(planned):
    workspace, forecasts = planned, []
    for month in range(30, 33):
        forecasts.append(workspace.get_analysis().outlook.point[0])
        workspace = add_files(workspace, {f"{month}.csv": make_months(month, month + 1)})
    record = workspace.get_track_record()
    assert (record.steps.tolist(), record.forecasts[record.steps == 1].tolist()) == ([1, 2, 3, 1, 2, 1], forecasts)
    errors = forecasts - SALES[30:33]
    assert record.compute_error(1) == approx(
        (100 * abs(errors).sum() / SALES[30:33].sum(), 100 * errors.sum() / SALES[30:33].sum())
    )
    rolled_back = remove_file(workspace, "32.csv")
    assert [outcome.period for outcome in rolled_back.get_analysis().revision.outcomes] == [31]


def test_each_filter_with_a_plan_has_its_own_past_forecasts():
    workspace = add_files(Workspace(), {"a.csv": make_product_csv(30)})
    tea = change_settings(change_settings(workspace, filters=(("Product", "Tea"),)), budgets=(Budget(15_000),))
    cake = change_settings(tea, filters=(("Product", "Cake"),))
    updated = add_files(cake, {"a.csv": make_product_csv(31)})
    for earlier in (cake, tea):
        (outcome,) = change_settings(updated, filters=earlier.settings.reading.filters).get_analysis().revision.outcomes
        assert outcome.forecast == earlier.get_analysis().outlook.point[0]
    assert change_settings(updated, filters=(("Product", "Coffee"),)).get_analysis().revision is None


def test_other_figures_under_the_same_name_are_a_question(planned):
    with pytest.raises(EditQuestionError) as error:
        add_files(planned, {"sales.csv": make_months(0, 30, values=OTHER_SALES)})
    assert error.value.code == "other_figures"
    corrected, added = (apply_edit(planned, edit) for _, edit in list(error.value.answers.values())[:2])
    assert (corrected.dataset.values[0].tolist(), corrected.links) == (OTHER_SALES[:30].tolist(), planned.links)
    assert (added.has_plan, added.all_links) == (False, list(planned.links))
    assert remove_file(added, "sales (2).csv").links == planned.links


@pytest.mark.parametrize("removes_first", [True, False])
def test_another_clients_file_gets_no_plan_forecast_or_link(planned, removes_first):
    workspace = add_files(planned, {"july.csv": make_months(30, 31)})
    other = {"bolt.csv": make_months(0, 31, values=OTHER_SALES)}
    if removes_first:
        workspace = add_files(remove_file(remove_file(workspace, "july.csv"), "sales.csv"), other)
    else:
        with pytest.raises(EditQuestionError) as error:
            add_files(workspace, other)
        workspace = apply_edit(workspace, error.value.answers["Keep it as separate series"][1])
        workspace = remove_file(remove_file(workspace, "july.csv"), "sales.csv")
    assert (workspace.has_plan, workspace.get_analysis().revision) == (False, None)
    restored = add_files(remove_file(workspace, "bolt.csv"), {"all.csv": make_months(0, 32)})
    assert (restored.get_analysis().budgets[0].amount, restored.links) == (15_000, planned.links)


def test_settings_file_of_another_client_puts_no_figures_in_a_link(planned):
    settings = Settings.from_json(planned.get_analysis().settings_file())
    other = add_files(Workspace(), {"bolt.csv": make_months(0, 31, values=OTHER_SALES)}).with_settings(settings)
    shared = restrict_to_scope(other.get_analysis())
    assert (shared.revision, shared.settings.recorded) == (None, None)


def test_answers_carry_over_to_the_next_export():
    with pytest.raises(EditQuestionError) as error:
        add_files(Workspace(), {"a.csv": make_csv("Date,Sales / 03/04/2024,1 / 05/06/2024,2 / 07/08/2024,3")})
    workspace = apply_edit(Workspace(), error.value.answers["dmy"][1])
    updated = add_files(workspace, {"b.csv": make_csv("Date,Sales / 04/09/2024,2")})
    assert updated.summaries[1].guesses["date_order"] == "dmy"


def test_end_of_the_actuals_moves_with_a_newer_file(planned):
    updated = add_files(change_settings(planned, actuals_through="2024-06"), {"july.csv": make_months(30, 31)})
    assert updated.dataset.values.shape[1] == 31


def test_removing_a_joined_file_drops_only_what_came_from_it(planned):
    spend = make_monthly_csv(OTHER_SALES[:36], "Ad spend")
    workspace = remove_file(change_settings(add_files(planned, {"ads.csv": spend}), drivers=("Ad spend",)), "ads.csv")
    assert (workspace.settings.reading.drivers, workspace.get_analysis().budgets[0].amount) == ((), 15_000)
    assert not workspace.history
