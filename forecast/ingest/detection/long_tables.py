"""Category columns whose values must not be added: scenarios, measures, tickers, or income and costs."""

import numpy as np

from forecast.core.arrays import Bools, Ints
from forecast.ingest.detection.columns import Columns
from forecast.ingest.detection.headings import interpret_heading
from forecast.ingest.detection.row_types import Role, TypedColumn
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.categories import BLANK, CategoryColumns
from forecast.ingest.transforms.records import Measure, Records

MAX_SCENARIOS, MAX_PIVOT_SAMPLE = 8, 300
# The lines of a statement: at least this share are named as an income, a cost, a profit or units.
MIN_STATEMENT_SHARE = 0.25
MIN_UNIQUE_PAIR_SHARE = 0.99
MIN_TOTALED_DIMENSIONS = 2


def split_scenarios(records: Records, labels: CategoryColumns, rows: Bools) -> tuple[dict[str, Bools], Bools]:
    """Return the `rows` of each budget or forecast by its name, and those that remain as actuals."""
    scenarios = {"Plan": rows & records.is_planned} if records.is_planned.any() else {}
    actual_rows = rows & ~records.is_planned
    for column in labels.texts:
        if len(labels.get_sample(column).names) > MAX_SCENARIOS:
            continue
        category = labels[column]
        names = [name for name in category.names if name not in keywords.DERIVED]
        plans = [name for name in names if name in keywords.PLAN]
        actuals = [
            name
            for name in names
            if name in keywords.ACTUAL and name not in plans and interpret_heading(name).is_generic
        ]
        if plans and not actuals and set(category.names) - set(plans) == {BLANK}:
            # A plan beside blanks needs more evidence: its heading, or periods that have no actuals yet.
            is_plan = category.match_rows(plans)
            is_ahead = records.ordinals[is_plan].max() > records.ordinals[~is_plan].max() and records.unit != "day"
            is_generic = all(interpret_heading(name).is_generic for name in plans)
            actuals = (
                [BLANK]
                if is_generic
                and (is_ahead or column in keywords.ROW_KIND + keywords.STATUS or _are_after(records.ordinals, is_plan))
                else []
            )
        if plans and actuals:
            scenarios |= {name: rows & category.match_rows([name]) for name in plans}
            actual_rows &= category.match_rows(actuals)
    return scenarios, actual_rows


def _are_after(ordinals: Ints, rows: Bools) -> bool:
    return bool(ordinals[rows].min() > ordinals[~rows].max())


def find_pivot_column(
    labels: CategoryColumns,
    columns: Columns,
    ordinals: Ints,
    typed_columns: list[TypedColumn],
    totaled_columns: list[str],
) -> str | None:
    """Return the column, if any, whose values each become a series. `totaled_columns` have rows of totals."""
    transaction_columns = [typed.name for typed in typed_columns if not _is_income_and_expense(typed, columns.main)]
    names = dict.fromkeys([*labels.find_columns(keywords.MEASURE + keywords.TICKER), *labels.dimensions])
    candidates = [name for name in names if name not in transaction_columns and name not in keywords.CURRENCY]
    for column in sorted(
        candidates,
        key=lambda name: (name not in keywords.MEASURE + keywords.TICKER, len(labels.get_sample(name).names)),
    ):
        values = labels.get_sample(column).names[:MAX_PIVOT_SAMPLE]
        if len(values) < 2 and len(labels[column].names) < 2:
            continue
        if column in keywords.MEASURE or _are_statement_lines(values):
            return column
        # Where every other dimension has its total, one that has none cannot be added up.
        if len(totaled_columns) >= MIN_TOTALED_DIMENSIONS and column not in totaled_columns:
            return column
        if not columns.is_summed:
            pairs = ordinals * len(labels[column].names) + labels[column].codes
            if len(np.unique(pairs)) > MIN_UNIQUE_PAIR_SHARE * len(pairs):
                return column
    return None


def _is_income_and_expense(typed: TypedColumn, main: Measure) -> bool:
    """Whether the column only divides a ledger's income from its expenses, which are then two series."""
    roles = set(typed.roles.values())
    return (
        roles <= {Role.SALE, Role.EXPENSE, Role.UNKNOWN}
        and _are_statement_lines(list(typed.roles))
        and not (main.values < 0).any()
    )


def _are_statement_lines(names: list[str]) -> bool:
    headings = list(map(interpret_heading, names))
    income_count = sum(heading.is_revenue and not (heading.is_cost or heading.is_profit) for heading in headings)
    others = [
        heading
        for name, heading in zip(names, headings, strict=True)
        if heading.is_cost or heading.is_profit or name in keywords.UNITS
    ]
    return bool(
        income_count
        and any(heading.is_generic for heading in others)
        and income_count + len(others) > MIN_STATEMENT_SHARE * len(names)
    )
