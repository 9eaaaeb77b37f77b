import pytest

from tests.support.reading import FIRST_QUARTER, get_values, read_text


@pytest.mark.parametrize(
    "text",
    [
        ",month,revenue / 0,2024-01,10 / 1,2024-02,20 / 2,2024-03,30",
        "Month,Sales / 2024-03,30 / 2024-02,20 / 2024-01,10",
        "Report / Printed,2024-05-01 /  / Month,Sales / ,EUR / 2024-01,10 / "
        " / 2024-02,20 / 2024-03,30 / Total,60 / Note",
        "sep=; / Month;Sales / 2024-01;10 / 2024-02;20 / 2024-03;30",
        "2024-01,10 / 2024-02,20 / 2024-03,30",
        ",Sales,Units / Start,2024-01-01,2024-01-01 / 2024-01,10,1 / 2024-02,20,2 / 2024-03,30,4",
        "Month,Sales,Published / 2024-01,10,2024-03-01 / 2024-02,20,2024-03-30 / 2024-03,30,2024-04-13",
        "Year,Month,Sales / 2024,1,10 / 2024,2,20 / 2024,3,30",
        "Year,Month,Sales / 2024,Jan,10 / ,Feb,20 / ,Mar,30",
        "Year,Month,Day,Sales / 2024,1,1,10 / 2024,2,1,20 / 2024,3,1,30",
        "Sales in 2024 / Month,Sales / Jan,10 / Feb,20 / Mar,30",
        ",Jan 2024,Feb 2024,Mar 2024,Q1 2024,Total / Units,1,2,3,6,6 / Sales,10,20,30,60,60",
        ",2024,, / ,Jan,Feb,Mar / Sales,10,20,30 / Rent,4,4,4",
        ",Jan 2024,,Feb 2024,,Mar 2024, / ,Actual,Budget,Actual,Budget,Actual,Budget / Sales,10,11,20,21,30,31",
        "Year,Jan,Feb,Mar,Total / 2024,10,20,30,60",
        "Month,2024,Change / Jan,10,1% / Feb,20,2% / Mar,30,3%",
        "Month,Region,Sales / 2024-01,N,4 / 2024-01,S,6 / 2024-02,N,5 / 2024-02,S,15 / 2024-03,N,30",
        "Month,Region,Sales / 2024-01,N,4 / ,S,6 / 2024-02,N,5 / ,S,15 / 2024-03,N,20 / ,S,10",
        "Month,Region,Sales / 2024-01,N,10 / 2024-01,Total,10 / 2024-02,N,20 / "
        "2024-02,Total,20 / 2024-03,N,30 / 2024-03,Total,30",
        "Month,Line,Value / 2024-01,Costs,4 / 2024-01,Revenue,10 / 2024-02,Costs,5 / "
        "2024-02,Revenue,20 / 2024-03,Revenue,30",
        "Month,Type,Sales / 2024-01,Actual,10 / 2024-02,Actual,20 / "
        "2024-03,Actual,30 / 2024-03,Budget,9 / 2024-04,Budget,9",
        "Month,Type,Sales / 2024-01,Actual,10 / 2024-02,Actual,20 / 2024-03,Actual,30 / 2024-04,Forecast,9",
        "Month,Budget,Actual / 2024-01,1,10 / 2024-02,1,20 / 2024-03,1,30 / 2024-04,1,",
        ",Jan 2024,Feb 2024,Mar 2024,Apr 2024 Forecast / Sales,10,20,30,40",
        "Month,Online sales,Wholesale,Total / 2024-01,4,6,10 / 2024-02,5,15,20 / 2024-03,9,21,30",
        "Month,Total,North,South / 2024-01,10,4,6 / 2024-02,20,5,15 / 2024-03,30,9,21",
        "Month,Order ID,Units,Gross sales,Net sales / 2024-01,7,1,11,10 / 2024-02,9,1,22,20 / 2024-03,4,1,35,30",
        "Month,Units sold,Sales tax,Revenue / 2024-01,7,1,10 / 2024-02,9,1,20 / 2024-03,4,1,30",
        "Month,Sales / 2024-01,10 / 2024-02,20 / 2024-03,30 /  / Month,Costs / 2024-01,1 / 2024-02,2 / 2024-03,3",
        "Month,Sales / 2024-01,10 / 2024-02,20 /  / Month,Sales / 2024-03,30",
        ",Jan 2024,Feb 2024 / Sales,10,20 /  / ,Mar 2024,Apr 2024 / Sales,30,",
        "Month,Sales,,Date,Revenue / 2024-01,10,,2023-01,1 / 2024-02,20,,2023-02,2 / 2024-03,30,,2023-03,3",
        "Date,Qty,Unit price / 2024-01-02,2,5 / 2024-02-03,1,8 / 2024-02-03,3,4 / 2024-03-30,10,3",
        "Date,Item,Price / 2024-01-02,a,10 / 2024-02-03,b,8 / 2024-02-03,a,12 / 2024-03-30,c,30",
        "Shipped,Order date,Amount / 2024-02-01,2024-01-02,10 / 2024-03-03,2024-02-25,20 / 2024-04-02,2024-03-30,30",
        'Month, "Sales, net" / 2024-01, "10" / 2024-02, "20" / 2024-03, "30"',
    ],
)
def test_read_accepts_layouts(text):
    assert get_values(read_text(text)) == FIRST_QUARTER


@pytest.mark.parametrize(("cell", "january"), [("−4.26", 45.74), ("4/26", 50)])
def test_amount_that_resembles_a_month_does_not_make_its_row_a_header(cell, january):
    rows = ["01-02,Mug,50", f"01-30,Cap,{cell}", "02-02,Mug,60", "03-02,Cap,70", "04-30,Mug,80"]
    dataset = read_text(" / ".join(["Date,Item,Amount", *(f"2024-{row}" for row in rows)]))
    assert list(get_values(dataset).values()) == [january, 60, 70, 80]


@pytest.mark.parametrize("corner", ["", "Account"])
def test_statement_with_labels_on_the_right_is_read_like_one_with_labels_on_the_left(corner):
    rows = [
        (corner, "Jan 2024,Feb 2024,Mar 2024"),
        ("Income", ",,"),
        ("Tea", "10,20,30"),
        ("Cake", "4,7,5"),
        ("Rent expense", "3,3,3"),
    ]
    expected = read_text(" / ".join(f"{label},{cells}" for label, cells in rows))
    dataset = read_text(" / ".join(f"{cells},{label}" for label, cells in rows))
    assert (dataset.series, dataset.values.tolist()) == (expected.series, expected.values.tolist())


def test_merged_headings_qualify_the_fewer_names_below_them():
    text = (
        ",North,,South,,West, / ,Units,Sales,Units,Sales,Units,Sales / 2024-01,1,20,3,45,5,61 / 2024-02,2,31,4,52,7,80"
    )
    dataset = read_text(text)
    assert dataset.series[0].name == "North: Sales"
    assert get_values(dataset, "West: Units") == {"2024-01": 5, "2024-02": 7}
