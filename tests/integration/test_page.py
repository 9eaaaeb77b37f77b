"""The page's behaviour, without a browser."""

import pytest

from forecast.samples import SAMPLES
from tests.support.data import analyze_data, make_csv, make_monthly_csv, make_product_csv, make_seasonal_values
from tests.support.page import Page

FILES = {name: sample.path.read_bytes() for name, sample in SAMPLES.items()} | {
    "one month": make_monthly_csv([5]),
    "two months": make_monthly_csv([5, 7]),
    "zeros": make_monthly_csv([0] * 14),
    "losses": make_monthly_csv(make_seasonal_values(30) - 1100),
    "gaps": make_monthly_csv([5, "", 7, "", "", 9, 4]),
    "bare": make_csv("4 / 9 / 7 / 12 / 11"),
    "years": make_csv("Year,Sales / 2019,4 / 2020,9 / 2021,8 / 2022,12 / 2023,15"),
    "quarters": make_csv("Quarter,Sales / Q1 23,4 / Q2 23,9 / Q3 23,8 / Q4 23,12 / Q1 24,15"),
    "days": make_csv("Date,Sales / " + " / ".join(f"2024-03-{day:02},{day % 7}" for day in range(1, 29))),
    "no year": make_csv("Month,Sales / Jan,4 / Feb,9 / Mar,8 / Apr,12"),
    "parts": make_product_csv(),
}


@pytest.fixture
def page():
    return Page()


def get_series_name(page):
    return page.analysis.subject.series[0].name


def test_page_opens_on_the_twelve_month_example(page):
    assert [metric.value.replace("\\", "") for metric in page.app.metric] == ["6,267", "87,892", "+46.0%", "0.9375"]
    assert page.open_tab("Holdout").analysis.holdout.first == 9


@pytest.mark.parametrize("name", FILES)
def test_every_tab_renders_every_kind_of_file(page, name):
    assert bool(page.upload_file(FILES[name]).app.error) == (name == "one month")
    for tab in [tab.label for tab in page.app.tabs]:
        assert not page.open_tab(tab).app.error


def test_upload_survives_control_changes_and_is_replaced_by_the_next(page):
    page.upload_file(make_monthly_csv([10, 20, 30], "First"), "Q3.SALES.CSV")
    page.set_widget("horizon", 3).set_widget("model", "line")
    assert (get_series_name(page), page.app.metric[0].value) == ("First", "40")
    page.upload_file(make_monthly_csv([1, 2, 3], "Second"), "Q3.SALES.CSV")
    assert (get_series_name(page), page.app.slider[0].value) == ("Second", 12)
    assert page.click_button("Use my settings from the previous file").app.slider[0].value == 3


def test_unreadable_file_keeps_the_current_data(page):
    page.upload_file(make_monthly_csv([10, 20, 30], "Mine")).upload_file(b"just some words\nand more\n", "notes.csv")
    assert (page.session.error.code, get_series_name(page)) == ("unreadable_file", "Mine")
    assert "notes.csv" in page.text


def test_model_that_cannot_fit_is_refused(page):
    assert page.set_widget("model", "seasonal").app.error
    assert page.app.selectbox("model").value == "line"


def test_ambiguous_file_gets_one_question(page):
    page.upload_file(make_csv("Date,Sales / 03/04/2024,1 / 05/06/2024,2 / 07/08/2024,3"))
    assert page.session.question.error.field == "date_order"
    page.app.button("answer dmy").click()
    assert page.run_script().analysis.subject.timeline.format_code(0) == "2024-04"


def test_pasted_cells_are_read(page):
    page.open_containers("paste box").app.text_area("pasted").set_value(
        "Month\tSales\nJan-24\t1,000\nFeb-24\t1,100\nMar-24\t1,200"
    )
    assert page.click_button("Forecast these cells").analysis.subject.values.tolist() == [[1000, 1100, 1200]]


def test_filter_and_period_can_be_changed(page):
    page.open_containers("rows form").upload_file(make_product_csv()).open_tab("Data")
    page.set_widget("filter Product", ["Tea"])
    assert page.analysis.subject.values[0].tolist() == make_seasonal_values(40)[:30].tolist()
    assert page.set_widget("period", "quarter").analysis.subject.values.shape == (1, 10)


def test_plan_forms_update_the_settings(page):
    page.upload_file(make_product_csv()).open_tab("Plan")
    page.open_containers("budget form", "changes form", "parts form").set_widget("split", "by Product")
    assert page.app.dataframe[0].value.Part.tolist() == ["Tea", "Coffee", "Cake"]
    page.app.text_area("budget text").set_value("45,000")
    assert page.click_button("Set the budget").analysis.budgets[0].amount == 45_000
    page.app.text_input("change size").set_value("+5%")
    (adjustment,) = page.click_button("Add the change").click_button("Add the change").analysis.settings.adjustments
    assert (adjustment.percent, adjustment.start) == (5, "2024-07")
    assert not page.click_button("Remove").analysis.budgets


def test_price_can_leave_out_a_period(page):
    page.upload_file(SAMPLES["IBM shares"].path.read_bytes()).open_tab("Data").open_containers("one-offs form")
    code = page.analysis.subject.timeline.format_code(5)
    assert "excluded_periods" in [note.code for note in page.set_widget("leave_out", [code]).analysis.notes]


def test_refusal_is_rendered_once_beside_its_control(page):
    page.open_tab("Plan").open_containers("budget form").app.text_area("budget text").set_value("plenty")
    page.click_button("Set the budget")
    assert len(page.app.error) == 1 and "plenty" in page.app.get("form")[0].error[0].value
    assert not page.run_script().app.error


def test_budget_is_hidden_under_another_filter_and_returns_with_its_own(page):
    page.open_containers("rows form").upload_file(make_product_csv()).open_tab("Data")
    page.set_widget("filter Product", ["Tea"]).open_tab("Plan")
    page.open_containers("budget form").app.text_area("budget text").set_value("15,000")
    page.click_button("Set the budget")
    for product, amounts in (("Cake", []), ("Tea", [15_000])):
        page.open_tab("Data").set_widget("filter Product", [product]).open_tab("Plan")
        assert [variance.amount for variance in page.analysis.budgets] == amounts


def test_settings_file_can_be_dropped_with_its_data(page):
    saved = analyze_data(make_product_csv(), horizon=5).settings_file().encode("utf-8-sig")
    page.upload_files({"settings.txt": saved, "sales.csv": make_product_csv()})
    assert (page.analysis.settings.horizon, len(page.session.workspace.files)) == (5, 1)


@pytest.mark.parametrize("settings_first", [True, False])
def test_saved_settings_show_the_revision(page, settings_first):
    saved = analyze_data(make_product_csv(), by="Product").settings_file().encode()
    uploads = [(make_product_csv(31), "sales.csv"), (saved, "settings.json")]
    page.open_tab("Plan")
    for upload in reversed(uploads) if settings_first else uploads:
        page.upload_file(*upload)
    assert [outcome.period for outcome in page.analysis.revision.outcomes] == [30]
