import csv
import io

from forecast.presentation import charts, table, tables
from forecast.presentation.chart_layers import build_spec
from tests.support.data import analyze_data, make_csv, make_product_csv


def test_to_csv_escapes_names_that_look_like_formulas():
    analysis = analyze_data(make_product_csv().replace(b"Tea", b"=1+1"), by="Product", model="line")
    text = tables.build_parts_table(analysis, analysis.parts_overview).to_csv().decode("utf-8-sig")
    assert [row["Part"] for row in csv.DictReader(io.StringIO(text))] == ["'=1+1", "Coffee", "Cake"]


def test_write_csv_formats_floats_gaps_and_booleans():
    stream = io.StringIO()
    table.write_csv({"@name": ["-x", "a,b"], "value": [-0.1 - 0.2, float("nan")], "flag": [True, False]}, stream)
    assert stream.getvalue() == "'@name,value,flag\n'-x,-0.3,true\n\"a,b\",,false\n"


def test_history_table_and_chart_mark_a_partial_period():
    rows = " / ".join(f"2024-{month:02}-{day:02},10" for month in range(1, 5) for day in range(1, 29))
    analysis = analyze_data(make_csv(f"Date,Sales / {rows} / 2024-05-01,10 / 2024-05-02,10"), period="month")
    assert tables.build_history_table(analysis.subject).to_values()["Note"] == ["", "", "", "", "unfinished"]
    columns = build_spec(charts.build_forecast_chart(analysis))["datasets"]["rows"].to_pydict()
    assert (columns["History"][3:5], columns["Unfinished"][3:5]) == ([280, None], [None, 20])
    assert columns["Forecast"][3:5] == [None, analysis.outlook.point[0]]
