from tests.support.reading import get_note, parse_records, read_text


def list_exclusions(records, name):
    return [(group.reason, group.row_numbers.tolist(), group.amounts[name].tolist()) for group in records.excluded]


def test_impossible_date_is_reported():
    dataset = read_text("Date,Sales / 2024-01-31,1 / 2024-02-31,2 / 2024-03-31,3 / 2024-04-30,3")
    assert get_note(dataset, "source.undated_rows")["cells"] == ["A3 ('2024-02-31')"]


def test_excluded_rows_keep_reason_row_number_and_amount():
    text = "Month;Sales / Jan 2024;1,5 / Feb 2024;2 / Mar 2024;3 / Q1 2024;6,5 / soon;1.200 / Total;1.206,5 / Note;"
    expected = [("coarser_period", [5], [6.5]), ("total", [7], [1206.5]), ("undated", [6], [1200])]
    assert list_exclusions(parse_records(text), "Sales") == expected


def test_excluded_rows_follow_stacked_year_columns():
    records = parse_records("Month,Sales 2023,Sales 2024 / Jan,1,4 / Feb,2,5 / Mar,3,7 / Total,6,16")
    assert list_exclusions(records, "Sales") == [("total", [5], [22])]
    assert records.row_numbers.tolist() == [2, 3, 4, 2, 3, 4]
