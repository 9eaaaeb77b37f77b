"""Parses a pasted budget whose figures have month names, so that each stays with its calendar month."""

import re

from forecast.core.errors import ForecastError
from forecast.core.settings import Budget
from forecast.core.timeline import days_to_ordinals
from forecast.ingest.parsing.dates import parse_period_label
from forecast.ingest.parsing.period_column import MIN_REAL_YEAR
from forecast.ingest.parsing.plan_inputs import parse_budget

MONTHS_PER_YEAR = 12
_DATE = r"\b\d{4}-\d\d(?:-\d\d)?\b|\b\d\d?[/.]\d{4}\b"
_NAME = r"\b[^\W\d_]{3,}\.?"
# "Jan 2000" is a month and its year, or else a month and its amount. The second pattern is tried if the first fails.
_LABEL_PATTERNS = [
    re.compile(rf"{_DATE}|{_NAME}(?:[ /-](?:19|20)\d\d\b|[-'’]\d\d\b| '?\d\d(?=\t))?"),
    re.compile(_NAME),
]


def parse_pasted_budget(text: str, year: int | None = None) -> Budget:
    """Parse `text` as `parse_budget` does. Figures that are labelled with months, in any order, keep those months."""
    error = None
    for pattern in _LABEL_PATTERNS:
        months = [month for label in pattern.findall(text) if (month := _parse_month(label)) is not None]
        if len(months) < 2:
            continue
        cells = [cell for piece in re.split(r"[\t\r\n]", pattern.sub("\t", text)) if (cell := piece.strip(" :;,=|"))]
        try:
            return _order_by_month(months, parse_budget("\n".join(cells)).months, year)
        except ForecastError as failure:
            error = error or failure
    if error:
        raise error
    return parse_budget(text, year)


def _parse_month(label: str) -> int | None:
    for period in parse_period_label(label).values():
        if period.unit in ("month", "day"):
            return period.ordinal if period.unit == "month" else int(days_to_ordinals(period.ordinal, "month"))
    return None


def _order_by_month(months: list[int], amounts: tuple[float, ...], year: int | None) -> Budget:
    """`months` are month ordinals. If they have years, those replace `year`."""
    first = min(months)
    if len(amounts) != len(months) or sorted(months) != list(range(first, first + MONTHS_PER_YEAR)):
        problem = (
            f"The budget has {len(amounts)} figures for {len(set(months))} months; it needs 12 consecutive months."
        )
        raise ForecastError(problem, hint="Give one figure for each month, and no total.", code="budget_length")
    ordered = tuple(amount for _, amount in sorted(zip(months, amounts, strict=True)))
    if first < MIN_REAL_YEAR * MONTHS_PER_YEAR:
        return Budget(months=ordered, year=year, first_month=first % MONTHS_PER_YEAR + 1)
    return Budget(months=ordered, year=max(months) // MONTHS_PER_YEAR, fiscal_start=first % MONTHS_PER_YEAR + 1)
