from pytest import approx

from forecast import Settings
from tests.support.data import SALES, analyze_data, analyze_sales, make_monthly_csv


def test_revision_separates_new_actuals_from_restatements():
    before, newer = analyze_sales(), SALES[:31].copy()
    newer[25] += 200
    after = analyze_data(make_monthly_csv(newer), recorded=Settings.from_json(before.settings_file()).recorded)
    (outcome,), year = after.revision.outcomes, after.revision.years[0]
    assert (outcome.forecast, outcome.actual) == (before.outlook.point[0], SALES[30])
    assert after.revision.restated == ((25, SALES[25], approx(newer[25])),)
    assert (year.before, year.after, year.from_restatement) == approx(
        (before.years[0].value, after.years[0].value, 200)
    )
    assert year.from_actuals == approx(outcome.actual - outcome.forecast)


def test_recorded_forecast_of_another_series_is_not_compared():
    analysis = analyze_data(make_monthly_csv(SALES, "Units"), recorded=analyze_sales().recorded_forecast)
    assert (analysis.revision, analysis.problems["moved"].code) == (None, "owner.recorded_mismatch")
