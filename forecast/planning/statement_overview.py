"""A statement's lines over one fiscal year, against budget and the year before."""

import math
from dataclasses import dataclass, replace

import numpy as np

from forecast.core.arrays import Floats, take_periods
from forecast.core.dataset import Dataset
from forecast.core.settings import Settings
from forecast.planning.cost_shares import get_eligible_lines
from forecast.planning.line_budgets import collect_line_budgets
from forecast.planning.statement import Statement
from forecast.planning.statement_baseline import StatementBaseline

# Lines are named until they account for this fraction of a gap to budget, up to the maximum number.
EXPLAINED_FRACTION = 0.8
MAX_GAP_CAUSES = 5
# An explicit budget counts as the sum of its parts' if they differ by less than this.
BUDGET_TOLERANCE = 0.005


@dataclass(frozen=True)
class StatementLine:
    """One row of the statement. An amount that is unknown is NaN.

    Attributes:
        depth: The indentation.
        direction: 1 if a higher amount is favourable, and -1 if a lower one is.
        share: The share of revenue at which it is forecast; NaN if it is on its own trend.
        can_follow_revenue: Whether the user may set it to a share of revenue.
        is_budget_sum: Whether `budget` is derived from the budgets of its parts.
        period_budgets: Shape (periods of the year,).
    """

    name: str
    depth: int
    is_result: bool
    direction: int
    share: float
    can_follow_revenue: bool
    last_period: float
    year_to_date: float
    outlook: float
    last_year: float
    budget: float
    is_budget_sum: bool
    period_budgets: Floats

    @property
    def variance(self) -> float:
        return self.outlook - self.budget


@dataclass(frozen=True)
class StatementOverview:
    """The statement for the period indexes `first` to `stop`, exclusive, of the timeline of `history`.

    Attributes:
        history: The lines' actuals, with their relations and the plans that their budgets use.
        last_index: The last complete period.
        rows: In the order of the statement.
        revenue: The name of the revenue line. `profit` is that of the bottom line.
        gap_line: The line whose gap to budget is explained.
        gap_causes: The names of the lines that explain most of it, with the effect of each on `gap_line`.
    """

    history: Dataset
    label: str
    first: int
    stop: int
    last_index: int
    rows: tuple[StatementLine, ...]
    revenue: str | None
    profit: str | None
    gap_line: str | None
    gap_causes: tuple[tuple[str, float], ...]

    def get_row(self, name: str) -> StatementLine:
        return next(row for row in self.rows if row.name == name)


def join_actuals(baseline: StatementBaseline, point: Floats) -> Floats:
    """Return shape (lines, periods): the actuals, followed by the forecast `point` (lines, horizon)."""
    return np.hstack([baseline.statement.lines.values[:, : baseline.first], point])


def summarize_statement(
    baseline: StatementBaseline,
    point: Floats,
    settings: Settings,
    selected: int,
    label: str,
    span: tuple[int, int],
    previous_span: tuple[int, int],
) -> StatementOverview:
    """Total each line.

    Args:
        point: Shape (lines, horizon). The forecast, which reaches the end of `span`.
        selected: The index of the selected line.
        label: The name of `span`.
        span: The year's first period index, and the next year's.
        previous_span: The same for the year before.
    """
    statement, lines, (first, stop) = baseline.statement, baseline.statement.lines, span
    values, last_index = join_actuals(baseline, point), int(baseline.training.ends[selected]) - 1
    expected = take_periods(values, first, stop)
    budgets = collect_line_budgets(statement, settings, first, expected)
    complete = values.copy()
    complete[:, np.flatnonzero(lines.partial_periods[: baseline.first])] = np.nan
    last_year = take_periods(complete, *previous_span).sum(axis=1)
    year_to_date, outlook = np.nansum(take_periods(lines.values, first, stop), axis=1), np.nansum(expected, axis=1)
    last_period = take_periods(lines.values, last_index, last_index + 1)[:, 0]
    is_eligible = get_eligible_lines(statement)
    rows = tuple(
        StatementLine(
            name=lines.series[index].name,
            depth=depth,
            is_result=bool(statement.is_result[index]),
            direction=1 if statement.directions[index] > 0 else -1,
            share=float(baseline.shares[index]),
            can_follow_revenue=bool(is_eligible[index]),
            last_period=float(last_period[index]),
            year_to_date=float(year_to_date[index]),
            outlook=float(outlook[index]),
            last_year=float(last_year[index]),
            budget=float(budgets.amounts[index]),
            is_budget_sum=bool(budgets.is_sum[index]),
            period_budgets=budgets.periods[index],
        )
        for index, depth in statement.list_rows()
    )
    variances = outlook - budgets.amounts
    budgeted = [
        index for index in (statement.profit, selected) if index is not None and not math.isnan(variances[index])
    ]
    causes = _list_gap_causes(statement, variances, budgeted[0]) if budgeted else []

    def get_name(index: int | None) -> str | None:
        return None if index is None else lines.series[index].name

    columns = {
        budget.column.casefold()
        for budget in settings.budgets
        if budget.column and budget.series in lines.series_indexes
    }
    return StatementOverview(
        history=replace(lines, plans={name: plan for name, plan in lines.plans.items() if name.casefold() in columns}),
        label=label,
        first=first,
        stop=stop,
        last_index=last_index,
        rows=rows,
        revenue=get_name(statement.revenue),
        profit=get_name(statement.profit),
        gap_line=get_name(budgeted[0]) if causes else None,
        gap_causes=tuple((lines.series[index].name, effect) for index, effect in causes),
    )


def _list_gap_causes(statement: Statement, variances: Floats, total: int) -> list[tuple[int, float]]:
    """Return the most detailed budgeted lines under `total` that explain most of its variance, with their effects."""
    weights, has_budget = statement.get_weights(total), ~np.isnan(variances)
    has_budgeted_part = np.zeros_like(has_budget)
    for index, (parts, _) in statement.parts.items():
        has_budgeted_part[index] = (has_budget | has_budgeted_part)[parts].any()
    is_candidate = has_budget & ~has_budgeted_part & (np.arange(len(variances)) != total)
    effects = np.where(is_candidate, weights * variances, 0)
    # Lines that push the other way offset the gap, and do not explain it.
    sizes = (effects * np.sign(variances[total])).clip(0)
    order = np.argsort(-sizes, kind="stable")[:MAX_GAP_CAUSES]
    is_needed = sizes[order].cumsum() - sizes[order] < EXPLAINED_FRACTION * sizes.sum()
    return [(index, float(effects[index])) for index in order[is_needed & (sizes[order] > BUDGET_TOLERANCE)].tolist()]
