import pytest

from forecast import Budget, ForecastError
from forecast.ingest.parsing.plan_inputs import parse_adjustment, parse_budget


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,200,000", Budget(1.2e6)),
        ("$1.2M", Budget(1.2e6)),
        ("120.000 €", Budget(120_000)),
        ("1 200 000", Budget(1.2e6)),
        ("1,200\t1,300\t950", Budget(months=(1200, 1300, 950))),
        ("Jan\t1,200\nFeb\t1,300\nMar\t950\n", Budget(months=(1200, 1300, 950))),
        ("\tJan\tFeb\tMar\nBudget\t1200\t1300\t950", Budget(months=(1200, 1300, 950))),
        ("1200,1300,950", Budget(months=(1200, 1300, 950))),
        ("1,200, 1,300, 950", Budget(months=(1200, 1300, 950))),
        ("100 " * 12, Budget(months=(100,) * 12)),
        (",".join(["100"] * 12), Budget(months=(100,) * 12)),
        ("150,000 " * 12, Budget(months=(150_000,) * 12)),
        ("150,000 160,000 170,000 180,000", Budget(months=(150_000, 160_000, 170_000, 180_000))),
        ("$150,000 $1.2M", Budget(months=(150_000, 1.2e6))),
        ("150 000; 160 000", Budget(months=(150_000, 160_000))),
        ("Budget 2025", Budget(column="Budget 2025")),
    ],
)
def test_parse_budget_accepts_supported_formats(text, expected):
    assert parse_budget(text) == expected


def test_parse_adjustment_accepts_percentages_and_amounts():
    assert (parse_adjustment("", "1", "+5%").percent, parse_adjustment("", "1", "−8,000").amount) == (5, -8000)
    with pytest.raises(ForecastError, match="'lots' is not an amount"):
        parse_adjustment("", "1", "lots")


@pytest.mark.parametrize(
    ("size", "percent"), [("10 percent", 10), ("-10 per cent", -10), ("10pct", 10), ("1.125%", 1.125)]
)
def test_parse_adjustment_accepts_percent_words(size, percent):
    adjustment = parse_adjustment("", "1", size)
    assert (adjustment.percent, bool(adjustment.amount)) == (percent, False)


@pytest.mark.parametrize("text", ["150 000 " * 12, "10%", "10 units"])
def test_parse_budget_rejects_ambiguous_amounts(text):
    with pytest.raises(ForecastError) as error:
        parse_budget(text)
    assert error.value.code == "invalid_amount"


@pytest.mark.parametrize(
    ("size", "amount"),
    [("+3.000", 3000), ("+3.250", 3250), ("1.325M", 1_325_000), ("1.325 million", 1_325_000), ("1,325 Mio", 1_325_000),
     ("1,200k", 1_200_000), ("$1,325M", 1_325_000_000), ("1,2M", 1_200_000)],
)  # fmt: skip
def test_three_digits_after_a_mark_follow_the_scale(size, amount):
    assert parse_adjustment("", "1", size).amount == pytest.approx(amount)
