"""What the page does with an upload that it cannot use, and with its encoding."""

import pytest

from tests.support.data import make_monthly_csv
from tests.support.page import Page


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("report.pdf", b"%PDF-1.7\n\0\1\2"),
        ("photo.png", b"\x89PNG\r\n\x1a\n" + bytes(50)),
        # Under another name, or for the next month, these would be added to the open file.
        ("good.csv", b"Month,Sales\n2022-01,5\n"),
        ("good.csv", b"Date,Customer,Sales\n2022-01-17,Acme,5\n"),
    ],
)
def test_refused_upload_keeps_previous_file(name, data):
    page = Page().upload_file(make_monthly_csv(range(100, 124)), "good.csv").upload_file(data, name)
    assert page.session.error.code == "unreadable_file" and len(page.app.error) == 1
    assert page.session.workspace.dataset.values.tolist() == [list(range(100, 124))]
    assert page.app.file_uploader[0].value == []


def test_data_tab_is_complete_after_memory_is_released():
    page = Page().upload_file(make_monthly_csv(range(100, 124))).open_tab("Data")
    expected_text = page.text
    assert page.session.workspace.release_parsed_file()
    assert page.run_script().text == expected_text


def test_data_tab_changes_encoding():
    page = Page().upload_file("Mês;Receita líquida\n2024-01;5\n2024-02;6\n".encode("cp1252")).open_tab("Data")
    [select] = [select for select in page.app.selectbox if select.label == "Text encoding"]
    assert select.value == "cp1252"
    page.set_widget(select.key, "cp1251")
    assert page.session.workspace.dataset.series[0].name == "Receita lнquida"
