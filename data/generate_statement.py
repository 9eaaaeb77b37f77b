"""Writes statement.xlsx: a generated profit and loss statement, with a budget by line on its second sheet."""

import datetime
from pathlib import Path

import numpy as np
import xlsxwriter

FIRST_YEAR, ACTUAL_MONTHS, BUDGET_MONTHS = 2023, 32, slice(24, 36)
rng, month = np.random.default_rng(16), np.arange(BUDGET_MONTHS.stop)


def generate_line(first: float, growth: float = 0, season: float = 0, peak: int = 1, noise: float = 0) -> np.ndarray:
    """Return shape (2, months): the actuals, then the expected values. `growth` is monthly, and `peak` is a month."""
    expected = first * (1 + growth) ** month * (1 + season * np.cos((month + 1 - peak) * np.pi / 6))
    return np.array([expected * rng.normal(1, noise, len(month)), expected])


def generate_share(share: float, noise: float) -> np.ndarray:
    return revenue * generate_line(share, noise=noise)


income = {
    "Wholesale": generate_line(92_000, 0.007, 0.08, 11, 0.035) * [[1], [1.03]],
    "Cafe sales": generate_line(48_000, 0.004, 0.12, 7, 0.04),
    "Online subscriptions": generate_line(17_000, 0.018, 0.1, 12, 0.03) * [[1], [0.96]],
}
revenue = sum(income.values())
cost_of_sales = {
    "Green coffee": generate_share(0.31, 0.015) * [[1], [0.985]],
    "Packaging": generate_share(0.045, 0.02),
    "Delivery": generate_share(0.04, 0.025),
}
expenses = {
    "Wages": generate_line(52_000, 0.005, noise=0.01),
    "Rent": generate_line(11_500),
    "Marketing": generate_line(6_000, 0.006, 0.3, 10, 0.12),
    "Utilities": generate_line(3_800, 0.003, 0.2, 1, 0.05),
    "Card fees": generate_share(0.012, 0.015),
    "Insurance": generate_line(1_450),
    "Software": generate_line(1_100, 0.01, noise=0.03),
}

# The label, indentation and values of each row. A heading has no values.
rows: list[tuple[str, int, np.ndarray | None]] = []


def add_section(heading: str, lines: dict[str, np.ndarray]) -> np.ndarray:
    """Add the rows of a section, with the budget rounded to tens, and return its total."""
    rounded = {name: np.array([values[0].round(), values[1].round(-1)]) for name, values in lines.items()}
    total = np.sum(list(rounded.values()), axis=0)
    rows.extend([(heading, 0, None), *((name, 1, values) for name, values in rounded.items())])
    rows.append((f"Total {heading.lower()}", 0, total))
    return total


gross_profit = add_section("Revenue", income) - add_section("Cost of sales", cost_of_sales)
rows.append(("Gross profit", 0, gross_profit))
net_profit = gross_profit - add_section("Operating expenses", expenses)
rows.append(("Net profit", 0, net_profit))

with xlsxwriter.Workbook(Path(__file__).with_name("statement.xlsx")) as workbook:
    date_format = workbook.add_format({"num_format": "mmm yyyy", "bold": True})
    for name, version, months in (("Profit and loss", 0, slice(ACTUAL_MONTHS)), ("Budget", 1, BUDGET_MONTHS)):
        sheet = workbook.add_worksheet(name)
        sheet.set_column(0, 0, 28)
        sheet.set_column(1, len(month), 11)
        sheet.write(0, 0, "Generated sample data")
        dates = [datetime.date(FIRST_YEAR + index // 12, index % 12 + 1, 1) for index in month[months]]
        sheet.write_row(2, 1, dates, date_format)
        for row, (label, indent, values) in enumerate(rows, 3):
            sheet.write(row, 0, label, workbook.add_format({"bold": not indent, "indent": indent}))
            if values is not None:
                sheet.write_row(
                    row, 1, values[version, months], workbook.add_format({"num_format": "#,##0", "bold": not indent})
                )
