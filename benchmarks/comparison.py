"""Comparing 10,000 series, and redrawing the Compare tab's table.

python -m benchmarks.comparison
"""

from functools import partial

import forecast
from benchmarks import inputs
from benchmarks.timing import print_table, time_interleaved
from forecast.analysis.comparison import Comparison, compare_series
from forecast.presentation import comparison as comparison_text

ROW_COUNT, MONTH_COUNT, DISPLAYED_ROW_COUNT = 10_000, 60, 100


def search_rows(comparison: Comparison) -> None:
    """Do what the tab does for each search."""
    comparison_text.describe_comparison(comparison)
    rows = comparison_text.select_rows(comparison, "Rank", "store 1")[:DISPLAYED_ROW_COUNT]
    comparison_text.build_display_columns(comparison, rows)
    comparison_text.list_sparklines(comparison, rows)


def main() -> None:
    wide = inputs.generate_monthly_sales(MONTH_COUNT, ROW_COUNT).to_csv().encode()
    cases = {
        "Products in a list": (
            inputs.generate_product_sales(MONTH_COUNT, ROW_COUNT).to_csv().encode(),
            forecast.Reading(by="Product"),
        ),
        "Prices in columns": (wide, forecast.Reading(kind="price")),
    }
    rows = []
    for label, (data, reading) in cases.items():
        compare_dataset = partial(compare_series, forecast.read(data, reading), forecast.Settings(reading))
        calls = [partial(forecast.read, data, reading), compare_dataset, partial(search_rows, compare_dataset())]
        rows.append([label, *(f"{seconds:.2f} s" for seconds in time_interleaved(*calls, rounds=3))])
    print_table([f"{ROW_COUNT:,} rows of {MONTH_COUNT} months", "Read", "Compare", "Search"], rows)


if __name__ == "__main__":
    main()
