"""Every amount is accounted for, and changes of wording or column order change no number silently."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pytest import approx

import forecast
from forecast import Reading, read
from forecast.analysis.scope import restrict_to_scope
from forecast.cli import main
from forecast.core.errors import AmbiguousError
from forecast.ingest.pipeline import parse_source
from tests.support.data import analyze_data, make_csv

SEEDS = range(6)
TRAP_WORDS = ["Draft", "Bank Transfer", "All Day Pass", "Dim Sum", "Target", "Total Care", "Paid Search", "Meal plan"]
PAYMENTS = make_csv(
    "Month,Order ID,Client,Status,Amount,Fee,Budget / 2024-01,901,Acme,Paid,50,1,60 / 2024-01,902,Bolt,Failed,70,2,60"
    " / 2024-02,903,Acme,Paid,40,1,60 / 2024-02,904,Bolt,Paid,30,3,60 / soon,905,Bolt,Paid,9,1,60"
)


def make_table(kind, seed, count=80):
    """Return a generated export with a Date column and a Category column, and the sum of its revenue."""
    rng = np.random.default_rng(seed)
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(rng.integers(0, 180, count)), "D")
    products = rng.integers(0, 4, count)
    quantities, prices = rng.integers(1, 9, count), rng.uniform(20, 90, 4).round(2)[products]
    amounts = (quantities * prices).round(2)
    table = pd.DataFrame({"Date": dates, "Category": np.array(["Tea", "Coffee", "Cake", "Juice"])[products]})
    if kind == "lines":
        statuses = rng.choice(["Paid", "Paid", "Failed"], count)
        table = table.assign(Quantity=quantities, Price=prices, Sales=amounts, Status=statuses)
        return table, amounts[statuses == "Paid"].sum()
    if kind == "orders":
        table = table.assign(Order=[f"A{day}" for day in dates.day_of_year], Amount=amounts)
        return table.assign(Total=table.groupby("Order").Amount.transform("sum").round(2)), amounts.sum()
    if kind == "processor":
        kinds = rng.choice(["Charge", "Charge", "Charge", "Refund", "Payout"], count)
        gross, fees = np.where(kinds == "Charge", amounts, -amounts), (amounts * 0.03 + 0.3).round(2)
        table = table.assign(Type=kinds, Gross=gross, Fee=fees, Net=(gross - fees).round(2))
        return table, gross[kinds != "Payout"].sum()
    signed = np.where(rng.random(count) < 0.5, amounts, -amounts)
    return table.assign(Amount=signed, Balance=(5000 + signed.cumsum()).round(2)), signed[signed > 0].sum()


def rename_headings(table, rng):
    return table.set_axis(["".join(rng.choice(list("bcfgjkqwxz"), 7)) for _ in table.columns], axis=1)


def rename_categories(table, rng):
    return table.assign(
        Category=table.Category.map(dict(zip(table.Category.unique(), rng.permutation(TRAP_WORDS), strict=False)))
    )


def reorder_columns(table, rng):
    return table[rng.permutation(table.columns)]


@pytest.mark.parametrize("transform", [rename_headings, rename_categories, reorder_columns])
@pytest.mark.parametrize("kind", ["lines", "orders", "processor", "bank"])
def test_wording_and_column_order_give_the_same_sum_or_a_question(kind, transform):
    question_count = 0
    for seed in SEEDS:
        table, expected = make_table(kind, seed)
        data = transform(table, np.random.default_rng(seed)).to_csv(index=False).encode()
        try:
            assert np.nansum(read(data).values[0]) == approx(expected), seed
        except AmbiguousError as error:
            question_count += 1
            sums = [np.nansum(read(data, Reading(**{error.field: answer})).values[0]) for answer in error.answers]
            assert approx(expected) in sums, seed
    assert question_count == 0 or transform is rename_headings


@pytest.mark.parametrize("kind", ["lines", "orders", "processor", "bank"])
@pytest.mark.parametrize("seed", SEEDS)
def test_reconciliation_balances_for_every_series(kind, seed):
    table, _ = make_table(kind, seed)
    options = [{"filters": [("Category", "Tea")]}, {"actuals_through": "2024-04"}, {"keep_all_rows": True}]
    options += [{"period": "quarter"}, {"by": "Category"}, {"include": ["Status=Failed", "Type=Payout", "outflows"]}]
    reading = Reading(**options[seed])
    parsed = parse_source(table.to_csv(index=False).encode(), reading)
    dataset = parsed.build_dataset(reading)
    for series, values in zip(dataset.series, dataset.values, strict=True):
        if series.kind == "flow":
            result = parsed.reconcile_series(reading, series.name)
            assert result.raw_sum == approx(table[series.name].sum())
            change = sum(step.amount for step in result.steps if step.is_applied)
            assert result.raw_sum + change == approx(np.nansum(values))
            assert result.history_sum == approx(np.nansum(values))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (
            "Month,Sales / 2024-01,1 / 2024-02,2 / 2024-03,3 / 2024-04,4 / 2024-06,6 / 2024-07,7",
            {"period": "quarter"},
            {"incomplete_periods": -10},
        ),
        ("Month,Sales / 2024-01,1 / 2024-02,2 / Total,3", {}, {"total": -3}),
        ("Month,Type,Sales / 2024-01,Actual,1 / 2024-02,Actual,2 / 2024-02,Budget,9", {}, {"planned": -9}),
        ("Month,Metric,Value / 2024-01,Sales,8 / 2024-01,Rent,2 / 2024-02,Sales,9", {}, {"other_series": -2}),
        (
            "Week,Sales / 2024-01-15,70 / 2024-01-22,70 / 2024-01-29,70 / 2024-02-05,70",
            {"period": "month", "actuals_through": "2024-01"},
            {"after_actuals": -110},
        ),
    ],
)
def test_reconciliation_names_each_reason(text, options, expected):
    reading = Reading(**options)
    result = parse_source(make_csv(text), reading).reconcile_series(reading, None)
    assert {step.reason.code.removeprefix("source.reason."): step.amount for step in result.steps} == approx(expected)
    assert result.raw_sum + sum(expected.values()) == approx(result.history_sum)


def test_reconciliation_lists_rows_and_other_columns():
    result = parse_source(PAYMENTS, Reading()).reconcile_series(Reading(), None)
    assert [(step.key, step.list_rows()["Location"]) for step in result.steps] == [
        (None, ["row 6"]),
        ("Status=Failed", ["row 3"]),
    ]
    assert {note.code: note.parameters["names"] for note in result.notes} == {
        "source.columns.series": ["Fee"],
        "source.columns.budget": ["Budget"],
        "source.columns.label": ["Order ID"],
    }


def test_reconcile_command_and_function_agree_and_include_turns_a_step_off(tmp_path):
    (path := tmp_path / "payments.csv").write_bytes(PAYMENTS)
    table = forecast.reconcile(path, include=["status=failed"])
    assert table[["step", "amount"]].values.tolist() == [
        ["raw", 199],
        ["change", -9],
        ["included", -70],
        ["history", 190],
    ]
    output = CliRunner().invoke(main, ["read", str(path), "--reconcile", "--include", "Status=Failed"]).stdout
    assert [float(line.split(",")[-2]) for line in output.splitlines()[1:]] == table.amount.tolist()


@pytest.mark.parametrize(
    ("filters", "expected"), [([], [40]), ([("Client", "Bolt")], [70]), ([("Client", "Acme")], [])]
)
def test_large_exclusion_reaches_a_link_without_cell_text(filters, expected):
    data = PAYMENTS.replace(b"2024-01,902", b"2024-02,902") + b"\n2024-01,906,Bolt,Paid,0,0,60"
    notes = restrict_to_scope(analyze_data(data, filters=filters)).subject.notes
    assert [note.parameters["percent"] for note in notes] == expected
    assert "Failed" not in repr(notes)
