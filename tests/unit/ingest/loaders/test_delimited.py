"""Encodings, delimiters and quoting of text files."""

import pytest

from forecast import ForecastError, Reading, read
from forecast.ingest.loaders.files import load_sheets


@pytest.mark.parametrize(
    ("encoding", "header", "name"),
    [
        ("gb18030", "日期,销售数量,销售额", "销售额"),
        ("cp932", "日付,販売した数量,売上の合計", "売上の合計"),
        ("cp1251", "Дата,Количество,Выручка", "Выручка"),
    ],
)
def test_read_detects_legacy_encodings(encoding, header, name):
    dataset = read(f"{header}\n2024-01,3,50\n2024-02,9,70\n2024-03,4,60\n".encode(encoding))
    assert (dataset.series[0].name, dataset.values[0].tolist()) == (name, [50, 70, 60])


@pytest.mark.parametrize(
    ("encoding", "header", "symbol"),
    [
        ("cp1252", "Month;Sales", "£"),
        ("cp1252", "Date;Café", "£"),
        ("cp1252", "Mês;Receita líquida", "€"),
        ("cp1250", "Měsíc;Tržby", ""),
        ("cp1253", "Μήνας;Πωλήσεις", ""),
        ("cp1254", "Ay;Satış tutarı", ""),
        ("cp1255", "חודש;מכירות", ""),
        ("cp1256", "الشهر;المبيعات", ""),
        ("cp874", "เดือน;ยอดขาย", ""),
        ("cp949", "날짜;매출액", ""),
        ("cp950", "月份;營業收入", ""),
        ("utf-16-le", "Monat;Umsätze", "€"),
        ("utf-8", "Month;Sales", "£"),
    ],
)
def test_load_sheets_detects_encoding_among_many_digits(encoding, header, symbol):
    rows = "".join(f"{2000 + index // 12}-{index % 12 + 1:02};{symbol}{900 + 137 * index}\n" for index in range(200))
    [sheet] = load_sheets(f"{header}\n{rows}".encode(encoding))
    assert sheet.get_head(2) == [header.split(";"), ["2000-01", f"{symbol}900"]]
    assert sheet.encoding == encoding


def test_load_sheets_detects_encoding_from_last_line():
    [sheet] = load_sheets(("2024-01,plain,5\n" * 50_000 + "2024-02,Выручка за месяц,6\n").encode("cp1251"))
    assert sheet.columns[1][-1].as_py() == "Выручка за месяц"


def test_reading_encoding_overrides_guess():
    data = "Mês;Receita líquida\n2024-01;5\n2024-02;6\n".encode("cp1252")
    assert read(data).source.guesses["encoding"] == "cp1252"
    assert read(data, Reading(encoding="cp1251")).series[0].name == "Receita lнquida"


def test_read_accepts_headers_in_angle_brackets():
    assert read(b"<DATE>\t<CLOSE>\n2024.01.31\t11\n2024.02.29\t12\n").values.tolist() == [[11, 12]]


def test_read_drops_null_characters():
    assert read(b"Month,Note,Sales\n2024-01,a\0b,5\n" + b"2024-02,plain words,7\n" * 9).values.tolist() == [[5, 63]]


@pytest.mark.parametrize(
    ("text", "expected_last_row"),
    [
        ("May\t$2,400,000\nJune\t$2,500,100", ["June", "$2,500,100"]),
        ("May, $900\nJune, $2,500", ["June", "$2,500"]),
        ("May, $2,400\nJune, $2,500", ["June", "$2,500"]),
        ("Month,Sales\nMay, 900\nJune, 950", ["June", "950"]),
        ('Month, Client, Sales\nMay, "Acme, Inc", 5\nJune, "Bolt, Inc", 6', ["June", "Bolt, Inc", "6"]),
        ('Month; Sales\nMay; "1;5"\nJune; "2;5"', ["June", "2;5"]),
        ("Shop, Ltd\nSales, net\nMonat;Umsatz\n05.2024;1.200,50\n06.2024;1.300,50", ["06.2024", "1.300,50"]),
        ("May 5, 2024;1,5\nJune 5, 2024;2,5", ["June 5, 2024", "2,5"]),
        ("2024-05,a;b,5\n2024-06,c;d,6", ["2024-06", "c;d", "6"]),
        ("Month,Tags,Sales\n2024-05,a|b|c,5\n2024-06,c|d|e,6", ["2024-06", "c|d|e", "6"]),
        ('"May 5, 2024","1,200"\n"June 5, 2024","1,300"', ["June 5, 2024", "1,300"]),
        ("unit,area\t2023\t2024\nEUR,FR\t5\t6\nEUR,DE\t7\t8", ["EUR,DE", "7", "8"]),
        ("1,200\n1,350\n1,275", ["1,275"]),
        ("1,200\n2,350\n3,275", ["3", "275"]),
        ("Sales\n1,200\n2,350\n3,275", ["3,275"]),
    ],
)
def test_load_sheets_detects_delimiter(text, expected_last_row):
    [sheet] = load_sheets(text.encode())
    assert sheet.get_head(sheet.height)[-1] == expected_last_row


def test_load_sheets_keeps_irregular_lines_in_order():
    [sheet] = load_sheets(b"Title\na,b\n1,2\nx,y,z\n3,4\n")
    expected = [["Title", "a", "1", "x", "3"], [None, "b", "2", "y", "4"], [None, None, None, "z", None]]
    assert [column.to_pylist() for column in sheet.columns] == expected


def test_load_sheets_refuses_unclosed_quote():
    with pytest.raises(ForecastError) as error:
        load_sheets(b'Month,Note,Sales\n2024-01,"open,5\n2024-02,b,6\n2024-03,c,7\n')
    assert error.value.code == "unclosed_quote"


@pytest.mark.parametrize(("row", "symbol"), [("2024-0{}|£1,200.50|7", "£"), ("2024-0{}|1,200.50€|7", "€")])
def test_currency_sign_beside_a_bar_is_not_a_word(row, symbol):
    data = "\n".join(["Month|Sales|Units", *map(row.format, (1, 2, 3))]).encode("cp1252")
    assert read(data).series[0].currency == symbol
