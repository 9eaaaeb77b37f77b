import numpy as np
import pyarrow as pa
import pytest

import forecast
from forecast.ingest.parsing.numbers import parse_number_column, parse_plain_column, parse_plain_columns
from tests.support.reading import get_error, get_values, read_text


@pytest.mark.parametrize(
    ("cells", "expected", "currency"),
    [
        ("$1,200|$1,350.50|($300)", [1200, 1350.5, -300], "$"),
        ("1.200,50 €|980 €|-1.100 €", [1200.5, 980, -1100], "€"),
        ("1 200,5|1\u202f300|12", [1200.5, 1300, 12], ""),
        ("CHF 1'200.50|CHF 900|CHF 5-", [1200.5, 900, -5], "CHF"),
        ("₹1,20,000|₹95,000|₹1,05,000.5", [120000, 95000, 105000.5], "₹"),
        ("1.2M|950k|1.5bn", [1.2e6, 950e3, 1.5e9], ""),
        ("3.5万|1.2亿|800元", [35e3, 1.2e8, 800], "¥"),
        ("1,200|1,300|1,400", [1200, 1300, 1400], ""),
        ("987|1.204|1.310", [987, 1204, 1310], ""),
        ("1.5|1.234|−2", [1.5, 1.234, -2], ""),
        ("1.5136E+04|1.6E+04|1.7021E+04", [15136, 16000, 17021], ""),
        ("KSh 12,000|Ksh 950|KSh 13,100/=", [12000, 950, 13100], "KSh"),
        ("Nfk 12,000|Nfk 950|Nfk 1,100.50", [12000, 950, 1100.5], "Nfk"),
        ("120 euros|1 euro|95 Euro", [120, 1, 95], "€"),
        ("1.200,- €|980,- €|-1.100,50 €", [1200, 980, -1100.5], "€"),
        ("120.00 CR|45.10 DR|80.00 CR", [120, -45.1, 80], ""),
        ("1.25M|1.11M|1.12M", [1.25e6, 1.11e6, 1.12e6], ""),
        ("12 kg|14 kg|15 kg", [12, 14, 15], ""),
        (" $ 12 | $ -   | $ 15 ", [12, 0, 15], "$"),
    ],
)
def test_read_accepts_number_formats(cells, expected, currency):
    rows = " / ".join(f"2024-0{month}\t{cell}" for month, cell in enumerate(cells.split("|"), 1))
    dataset = read_text(f"Month\tSales / {rows}")
    assert (list(get_values(dataset).values()), dataset.series[0].currency) == (expected, currency)


def test_ambiguous_decimal_mark_is_a_question():
    text = "M;Sales / 2024-01;1.234 / 2024-02;1.567"
    assert get_error(text).field == "decimal"
    assert [read_text(text, decimal=mark).values[0, 0] for mark in ("point", "comma")] == [1.234, 1234]


def test_sliced_column_with_an_empty_cell_keeps_its_values():
    cells = pa.array(["111", "222", "333", "", "555", "666"])[2:]
    for _ in range(20):
        # Frees buffers of digits, which a read of uninitialized memory would return.
        pa.array(["999"] * 6)
        assert parse_number_column(cells).point.tolist() == pytest.approx([333, float("nan"), 555, 666], nan_ok=True)


@pytest.mark.parametrize("second", [["3", "", "4"], ["1.200", "987", "2.450"], ["€1", "€2", "€3"], ["a", "1", None]])
def test_parse_plain_columns_matches_parsing_each_column(second):
    def describe_column(column):
        return column and (np.nan_to_num(column.point).tolist(), column.marks, column.currencies)

    texts = [pa.array(["1.5", "2", None]), pa.array(second)]
    expected = [describe_column(parse_plain_column(text)) for text in texts]
    assert list(map(describe_column, parse_plain_columns(texts))) == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$1.325M", "$1.410M", "$1.502M"], [1_325_000, 1_410_000, 1_502_000]),
        (["+1.325", "+980", "+1.502"], [1325, 980, 1502]),
    ],
)
def test_column_of_signed_or_scaled_amounts_with_three_digits_after_the_point(cells, expected):
    rows = "".join(f"2024-0{month};{cell}\n" for month, cell in enumerate(cells, 1))
    assert forecast.read(f"Month;Sales\n{rows}".encode()).values[0] == pytest.approx(expected)
