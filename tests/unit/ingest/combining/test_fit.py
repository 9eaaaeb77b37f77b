"""Files that do not fit the earlier ones."""

import pytest

from forecast import InputFile, Reading
from forecast.core.files import FileQuestionError
from forecast.ingest.combining.files import parse_files
from tests.support.data import SALES, make_csv, make_monthly_csv
from tests.support.files import format_orders, generate_orders, make_file, read_files, sum_orders
from tests.support.reading import get_note, get_values

YEAR = make_monthly_csv(SALES[:12])
ORDERS = generate_orders("2024-01-01", "2024-04-30", region="North")
OTHER_ORDERS = generate_orders("2024-01-01", "2024-04-30", seed=1, first_id=5000, region="South")
NO_LABELS, NO_REGION = ("Date", None, None, "Sales"), ("Date", "Order ID", None, "Sales")
# The earlier file, the later file, the question's code, and whether it has a default answer.
MISMATCHES = {
    "renamed amount": (YEAR, make_monthly_csv(SALES[12:14], "Revenue", 2023), "renamed_column", False),
    "renamed label": (
        format_orders(ORDERS, last="2024-03"),
        format_orders(ORDERS, "2024-04", header=("Date", "Order ID", "Area", "Sales")),
        "renamed_column",
        False,
    ),
    "missing label": (
        format_orders(ORDERS, last="2024-03"),
        format_orders(ORDERS, "2024-04", header=NO_REGION),
        "missing_column",
        True,
    ),
    "currency": (
        make_monthly_csv(["$5", "$6", "$7"]),
        make_monthly_csv(["€5", "€6"], year=2023),
        "other_currency",
        True,
    ),
    "named branch": (format_orders(ORDERS), format_orders(OTHER_ORDERS), "other_branch", True),
    "other orders": (
        format_orders(ORDERS, header=NO_REGION),
        format_orders(OTHER_ORDERS, header=NO_REGION),
        "other_branch",
        True,
    ),
    "unnamed orders": (
        format_orders(ORDERS, header=NO_LABELS),
        format_orders(OTHER_ORDERS, header=NO_LABELS),
        "other_figures",
        False,
    ),
    "unnamed branch": (YEAR, make_monthly_csv(SALES[:12] * 1.1), "other_figures", False),
    "other level": (YEAR, make_monthly_csv(SALES[12:14] * 20, year=2023), "other_business", True),
    "other steady level": (
        make_monthly_csv([100, 110] * 6),
        make_monthly_csv([200, 210, 205], year=2023),
        "other_business",
        True,
    ),
    "other store": (
        format_orders(ORDERS, last="2024-02"),
        format_orders(OTHER_ORDERS, "2024-03"),
        "other_business",
        True,
    ),
    "other accounts": (
        make_csv(",Jan 2024,Feb 2024 / Sales,50,60 / Flour,1,2 / Ovens,3,1 / Butter,4,4 / Vans,2,6"),
        make_csv(",Mar 2024,Apr 2024 / Sales,55,65 / Tyres,1,2 / Paint,3,1 / Oil,4,4 / Ramps,2,6"),
        "other_business",
        True,
    ),
    "other columns": (YEAR, make_monthly_csv(SALES[:12] * 3, "Turnover"), "other_business", True),
}


def ask_question(earlier, later):
    with pytest.raises(FileQuestionError) as error:
        parse_files([make_file("a.csv", earlier), make_file("b.csv", later)], Reading(), first_new_index=1)
    return error.value


@pytest.mark.parametrize("name", MISMATCHES)
def test_mismatch_is_a_question_that_each_answer_resolves(name):
    earlier, later, code, _ = MISMATCHES[name]
    question = ask_question(earlier, later)
    assert (question.code, question.file_index) == (code, 1)
    for options in question.answers.values():
        parse_files([make_file("a.csv", earlier), InputFile(later, options)], Reading(), 1).build_dataset(Reading())


@pytest.mark.parametrize("name", MISMATCHES)
def test_mismatch_is_noted_or_refused_where_nobody_can_be_asked(name):
    earlier, later, _, has_default = MISMATCHES[name]
    if has_default:
        assert get_note(read_files(earlier, later), "source.file_mismatch")
    else:
        with pytest.raises(FileQuestionError):
            read_files(earlier, later)


def test_branches_are_added_and_exporting_one_again_counts_it_once():
    dataset = read_files(format_orders(ORDERS), format_orders(OTHER_ORDERS), format_orders(OTHER_ORDERS, "2024-03"))
    assert get_values(dataset) == sum_orders(ORDERS + OTHER_ORDERS)


def test_unnamed_branches_are_added_on_request():
    dataset = read_files(YEAR, make_file("b.csv", make_monthly_csv(SALES[:12] * 2), combine="add"))
    assert dataset.values[0] == pytest.approx(SALES[:12] * 3)


def test_rename_carries_over_to_later_files():
    renamed = make_file("b.csv", "Month,Revenue / 2023-01,1300", renames=(("Revenue", "Sales"),))
    dataset = read_files(YEAR, renamed, "Month,Revenue / 2023-02,1310")
    assert (len(dataset.series), dataset.values[0, -2:].tolist()) == (1, [1300, 1310])


@pytest.mark.parametrize(
    ("heading", "labels"), [("Export", ("sales_jan.csv", "sales_feb.csv")), ("Statement no.", ("S-17", "S-18"))]
)
def test_label_of_each_export_is_no_evidence_of_another_business(heading, labels):
    files = [
        " / ".join([f"Date,{heading},Sales", *(f"2024-0{month}-{day:02},{label},5" for day in range(1, 29))])
        for month, label in enumerate(labels, 1)
    ]
    assert "source.file_mismatch" not in [note.code for note in read_files(*files).notes]


def test_orders_of_one_day_are_no_evidence_of_another_business():
    dataset = read_files(format_orders(ORDERS), "Date,Order ID,Region,Sales / 2024-05-01,9001,West,5")
    assert "source.file_mismatch" not in [note.code for note in dataset.notes]


def test_amounts_without_a_currency_continue_in_that_of_a_later_file():
    dataset = read_files(make_monthly_csv([5] * 12), make_monthly_csv(["$5", "$6"], year=2023))
    assert ([series.currency for series in dataset.series], dataset.values.sum()) == (["$"], 71)


def test_currencies_are_never_appended():
    earlier, later, *_ = MISMATCHES["currency"]
    dataset = read_files(earlier, make_file("b.csv", later, combine="append"))
    assert [series.currency for series in dataset.series] == ["$", "€"]


@pytest.mark.parametrize(("name", "year"), [("budget_fy23_v2.csv", 2023), ("figures.csv", 2090)])
def test_possible_budget_is_never_taken_as_actuals(name, year):
    with pytest.raises(FileQuestionError) as error:
        read_files(YEAR, make_file(name, make_monthly_csv([1300] * 12, year=year)))
    assert error.value.code == "possible_budget"
