"""Every combination of file format, layout and locale reads back the values that were written."""

import calendar
import csv
import datetime
import io

import numpy as np
import pandas as pd
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from forecast import read

# A locale, its currency, the encoding that its spreadsheets use, and its word for sales.
LOCALES = [
    ("en_US", "USD", "utf-8", "Sales"),
    ("en_GB", "GBP", "cp1252", "Revenue"),
    ("de_DE", "EUR", "cp1252", "Umsätze für Büro und Geschäft"),
    ("fr_FR", "EUR", "utf-8-sig", "Ventes"),
    ("es_ES", "EUR", "utf-16", "Ventas"),
    ("ru_RU", "RUB", "utf-8", "Выручка"),
    ("zh_CN", "CNY", "utf-8", "销售额"),
    ("ja_JP", "USD", "utf-8", "売上"),
]


def make_vertical_rows(months, amounts, name, format_period, format_amount):
    return [
        ["Month", name],
        *([format_period(month), format_amount(amount)] for month, amount in zip(months, amounts, strict=True)),
    ]


def make_titled_rows(months, amounts, name, format_period, format_amount):
    head, *rows = make_vertical_rows(months, amounts, name, format_period, format_amount)
    return [
        ["Monthly report"],
        [],
        head,
        *rows[::-1],
        ["Total", format_amount(sum(amounts))],
        [],
        ["Source: the ledger"],
    ]


def make_horizontal_rows(months, amounts, name, format_period, format_amount):
    return [
        ["", *map(format_period, months), "Total"],
        [name, *map(format_amount, amounts), format_amount(sum(amounts))],
    ]


def make_grid_rows(months, amounts, name, format_period, format_amount):
    cells = {(month.year, month.month): format_amount(amount) for month, amount in zip(months, amounts, strict=True)}
    years = sorted({month.year for month in months})
    return [
        ["Year", *calendar.month_abbr[1:]],
        *([year, *(cells.get((year, index), "") for index in range(1, 13))] for year in years),
    ]


def make_year_month_rows(months, amounts, name, format_period, format_amount):
    rows = ([month.year, month.month, format_amount(amount)] for month, amount in zip(months, amounts, strict=True))
    return [["Year", "Month", name], *rows]


def make_long_rows(months, amounts, name, format_period, format_amount):
    pairs = zip(months, amounts, strict=True)
    rows = (
        [format_period(month), *part]
        for month, amount in pairs
        for part in (("North", format_amount(amount - 70)), ("South", format_amount(70)))
    )
    return [["Month", "Region", name], *rows]


def make_order_rows(months, amounts, name, format_period, format_amount):
    sales = [
        (month.replace(day=day), part)
        for month, amount in zip(months, amounts, strict=True)
        for day, part in ((2, 30), (17, amount - 70), (28, 40))
    ]
    return [
        ["Order ID", "Date", name],
        *(
            [9000 + index, format_period(day, needs_day=True), format_amount(part)]
            for index, (day, part) in enumerate(sales)
        ),
    ]


def serialize_rows(rows, file_format, encoding):
    if file_format in ("xlsx", "ods"):
        file = io.BytesIO()
        pd.DataFrame([dict(enumerate(row)) for row in rows]).to_excel(
            file, header=False, index=False, engine={"xlsx": "openpyxl", "ods": "odf"}[file_format]
        )
        return file.getvalue()
    text = io.StringIO()
    csv.writer(text, delimiter=file_format[0], lineterminator=file_format[1:]).writerows(rows)
    return text.getvalue().encode(encoding)


@settings(max_examples=400)
@given(
    seed=st.integers(0, 999),
    count=st.integers(14, 40),
    layout=st.sampled_from(
        [
            make_vertical_rows,
            make_titled_rows,
            make_horizontal_rows,
            make_grid_rows,
            make_year_month_rows,
            make_long_rows,
            make_order_rows,
        ]
    ),
    locale=st.sampled_from(LOCALES),
    pattern=st.sampled_from(["yyyy-MM", "LLLL yyyy", "LLL yyyy", "short", "medium"]),
    has_currency=st.booleans(),
    file_format=st.sampled_from([",\n", ";\r\n", "\t\n", "|\r", "xlsx", "ods"]),
)
def test_read_returns_written_values(seed, count, layout, locale, pattern, has_currency, file_format):
    language, currency, encoding, name = locale
    rng = np.random.default_rng(seed)
    first = 2015 * 12 + int(rng.integers(60))
    months = [datetime.date((first + index) // 12, (first + index) % 12 + 1, 1) for index in range(count)]
    amounts = (100 + rng.random(count) * 10 ** rng.integers(2, 8)).round(2).tolist()
    is_native = file_format in ("xlsx", "ods") and not has_currency

    def format_period(day, needs_day=False):
        return day if is_native else format_date(day, "short" if needs_day and "y" in pattern else pattern, language)

    def format_amount(amount):
        if is_native:
            return round(amount, 2)
        return (
            format_currency(amount, currency, locale=language)
            if has_currency
            else format_decimal(amount, "#,##0.00", language)
        )

    dataset = read(serialize_rows(layout(months, amounts, name, format_period, format_amount), file_format, encoding))
    assert dataset.timeline.format_code(0) == f"{months[0]:%Y-%m}"
    assert dataset.values[0].tolist() == approx(amounts, abs=1e-6)
