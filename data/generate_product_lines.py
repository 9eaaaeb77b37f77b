"""Writes product_lines.xlsx: made-up sales that show the layout a file can have."""

import datetime
from pathlib import Path

import numpy as np
import xlsxwriter

MONTHS = 48
# Name: first month's sales, growth a month, size of the season, and the month that it peaks in.
LINES = {
    "Coffee": (42_000, 0.007, 0.10, 12),
    "Tea": (18_000, 0.002, 0.14, 1),
    "Cold drinks": (12_000, 0.013, 0.45, 7),
    "Equipment": (16_000, -0.005, 0.25, 11),
}

rng, month = np.random.default_rng(7), np.arange(MONTHS)
sales = np.array(
    [
        first * (1 + growth) ** month * (1 + swing * np.cos((month + 1 - peak) * np.pi / 6))
        for first, growth, swing, peak in LINES.values()
    ]
)
sales = (sales * rng.normal(1, 0.05, sales.shape)).round(-1)

with xlsxwriter.Workbook(Path(__file__).with_name("product_lines.xlsx")) as book:
    sheet, bold = book.add_worksheet("Sales"), book.add_format({"bold": True, "align": "right"})
    sheet.set_column(0, 0, 12, book.add_format({"num_format": "mmm yyyy"}))
    sheet.set_column(1, len(LINES) + 1, 15, book.add_format({"num_format": "#,##0"}))
    sheet.write(0, 0, "Generated sample data. Replace the months and amounts with your own.")
    sheet.write_row(2, 0, ["Month", *LINES, "Total revenue"], bold)
    for index, amounts in enumerate(sales.T):
        sheet.write_row(index + 3, 0, [datetime.date(2022 + index // 12, index % 12 + 1, 1), *amounts])
        sheet.write_formula(index + 3, len(LINES) + 1, f"=SUM(B{index + 4}:E{index + 4})", None, amounts.sum())
