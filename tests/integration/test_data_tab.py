"""Questions, the reconciliation and the offered sum on the page."""

from tests.support.data import make_csv
from tests.support.page import Page

ROWS = (f"2024-0{month},{row}" for month in range(1, 7) for row in ("Paid,50", "Failed,70", "Escalated,9"))
PAYMENTS = make_csv("Month,Status,Amount / " + " / ".join(ROWS))


def get_first_value(page):
    return page.analysis.subject.values[0, 0]


def test_answer_applies_and_each_switch_includes_only_its_own_rows():
    page = Page().upload_file(PAYMENTS).click_button(r"Count them\: 354\.00 in all")
    assert get_first_value(page) == 59
    assert "amount_excluded" in [note.code for note in page.analysis.subject.notes]
    page.open_tab("Data")
    assert get_first_value(page.set_widget("include 0 Status=Failed", True)) == 129
    assert get_first_value(page.set_widget("include 1 Status=Escalated", False)) == 120
    assert get_first_value(page.set_widget("include 0 Status=Failed", False)) == 50


def test_series_list_offers_the_sum_of_columns_with_no_total():
    page = Page().upload_file(make_csv("Month,North,South / 2024-01,5,9 / 2024-02,7,8 / 2024-03,6,6"))
    assert get_first_value(page.set_widget("series", "Sum of North and South")) == 14
    assert get_first_value(page.set_widget("series", "South")) == 9
