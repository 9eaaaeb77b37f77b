"""Parses a typed or pasted budget or adjustment."""

import math
import re

import pyarrow as pa

from forecast.core.errors import ForecastError
from forecast.core.settings import Adjustment, Budget
from forecast.ingest.parsing import numbers

# A no-break space only ever groups digits.
LIST_SEPARATORS = (";", r",\s+", " +")


def parse_amounts(cells: list[str]) -> list[float]:
    """Parse typed or pasted `cells`, which share a decimal mark."""
    for cell in cells:
        number = numbers.parse_number(cell)
        if number is None or number.unit:
            problem = f"'{cell[:40]}' is not an amount."
            raise ForecastError(problem, hint="Write it like 12,500 or 1.2M.", code="invalid_amount")
    column = numbers.parse_number_column(pa.array(cells, pa.string()))
    if len(column.marks) == 1:
        return [float(value) for value in column.get_values(*column.marks)]
    # A typed amount has no third decimal, so 1,200 and 1.200 both take the larger value.
    return [max(pair, key=abs) for pair in zip(column.point.tolist(), column.comma.tolist(), strict=True)]


def _split_amounts(line: str) -> list[str]:
    """Split at the first kind of separator that `line` has, so that the others can group digits."""
    separator = next((pattern for pattern in LIST_SEPARATORS if re.search(pattern, line)), ",")
    cells = [cell for cell in re.split(separator, line) if cell]
    if any(re.fullmatch(r"0\d\d", cell) for cell in cells[1:]):
        problem = f"In '{line[:40]}', the same mark separates the amounts and groups their digits."
        raise ForecastError(problem, hint="Put semicolons between the amounts.", code="invalid_amount")
    return cells


def parse_budget(text: str, year: int | None = None) -> Budget:
    """Parse one amount as the total for `year`, several as its periods, and other text as a row or column name."""
    rows = [line.strip().split("\t") for line in text.strip().splitlines() if line.strip()]
    if not rows:
        hint = "Type a total, or paste a figure for each month."
        raise ForecastError("The budget is empty.", hint, code="empty_budget")
    # Pasted cells may have month names above them or to their left.
    cells = [row[-1] for row in rows] if len(rows) > len(rows[0]) else rows[-1]
    if len(cells) == 1 and not numbers.parse_number(cells[0]):
        cells = _split_amounts(cells[0])
        if not all(map(numbers.parse_number, cells)) and re.search(r"[^\W\d]{3}", text):
            return Budget(column=text.strip(), year=year)
    has_heading = len(cells) > 1 and not re.search(r"\d", cells[0])
    amounts = parse_amounts(cells[1:] if has_heading else cells)
    return Budget(total=amounts[0], year=year) if len(amounts) == 1 else Budget(months=tuple(amounts), year=year)


def parse_adjustment(name: str, start: str, size: str) -> Adjustment:
    """`size` is a percentage, such as +5%, or an amount in each period from `start`, such as -8,000."""
    number = numbers.parse_number(size)
    if number is None or number.unit != "%":
        return Adjustment(name, start, amount=parse_amounts([size.strip()])[0])
    # A percentage has no thousands separator, so 1.125% and 1,125% both take the smaller value.
    values = [value for value in (number.point, number.comma) if not math.isnan(value)]
    return Adjustment(name, start, percent=min(values, key=abs))
