"""The Compare tab, prices and the Forecast tab's controls, without a browser."""

import forecast
from forecast import Adjustment
from forecast.samples import SAMPLES
from tests.support.data import make_closes, make_market_csv, make_monthly_csv, make_product_csv
from tests.support.page import Page


def list_tabs(page):
    return [tab.label for tab in page.app.tabs]


def test_compare_opens_a_category_and_still_lists_the_others():
    page = Page().upload_file(make_product_csv()).open_tab("Compare")
    assert page.session.workspace.settings.reading.by is None
    assert page.set_widget("search", "cof").app.dataframe[0].value["name"].tolist() == ["Coffee"]
    page.click_button("Open Coffee")
    assert page.session.workspace.settings.reading.filters == (("Product", "Coffee"),)
    page.open_tab("Compare").set_widget("search", "")
    assert sorted(page.app.dataframe[0].value["name"]) == ["Cake", "Coffee", "Tea"]


def test_single_series_has_no_compare_tab():
    assert list_tabs(Page()) == ["Forecast", "Trend", "Holdout", "Plan", "Data"]


def test_price_has_no_plan_tab_and_warns_on_every_tab():
    page = Page().upload_file(SAMPLES["IBM shares"].path.read_bytes())
    assert list_tabs(page) == ["Forecast", "Trend", "Holdout", "Data"]
    assert "Growth" not in [metric.label for metric in page.app.metric]
    assert "50%" in page.set_widget("threshold Close", 200.83).text
    for tab in ("Forecast", "Trend", "Holdout"):
        assert "no evidence" in page.open_tab(tab).text


def test_stock_files_are_compared_with_no_question():
    files = {f"{name}.csv": make_market_csv(make_closes(seed)) for seed, name in enumerate(["AAA", "BBB", "CCC"])}
    page = Page().upload_files(files)
    assert page.session.question is None
    assert "AAA: Close" in page.text
    assert sorted(page.open_tab("Compare").app.dataframe[0].value["name"]) == ["AAA", "BBB", "CCC"]


def test_reader_gets_no_compare_tab_and_sees_the_known_changes():
    change = Adjustment("Price rise", "2024-09", percent=5)
    link = forecast.share(make_product_csv(), by="Product", adjustments=(change,))
    page = Page(link=link.url.partition("link=")[2]).open_tab("Compare")
    assert "Compare" not in list_tabs(page)
    assert not page.app.dataframe
    assert "Price rise" in page.open_tab("Forecast").text


def test_holdout_adopts_a_better_method():
    page = Page().upload_file(make_monthly_csv(range(100, 340, 10))).set_widget("model", "naive").open_tab("Holdout")
    label = next(button.label for button in page.app.button if button.label.startswith("Forecast with"))
    scores = page.click_button(label).analysis.scores
    assert scores[0].model != "naive"
    assert scores[0].mean_absolute_error < 1


def test_clearing_the_target_clears_the_setting():
    assert Page().open_tab("Trend").set_widget("reach", None).session.workspace.settings.reach is None
