"""The budgets of a statement's lines, by period."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from forecast.core.arrays import Bools, Floats, take_periods
from forecast.core.dataset import Dataset, Series
from forecast.core.settings import Budget, Settings
from forecast.core.text import find_name
from forecast.planning.budget import convert_figures, get_budget_years
from forecast.planning.fiscal_years import MONTHS_PER_YEAR, FiscalYears
from forecast.planning.statement import Statement

SEPARATORS = " :-_–()[]"
# A total may differ from the sum of its parts by this much for each of them.
ROUNDING_TOLERANCE = 0.5


@dataclass(frozen=True)
class LineBudgets:
    """`amounts` is (lines,) and `periods` is (lines, periods), with NaN for none. `is_sum` marks derived totals."""

    amounts: Floats
    periods: Floats
    is_sum: Bools


def group_plans(dataset: Dataset) -> dict[str, dict[str, str]]:
    """Return the plans that are named after a series, as "Budget: Rent" is, by their other words and that series."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    names = {name.casefold(): name for name in dataset.series_indexes}
    for plan in dataset.plans:
        cuts = [index for index, character in enumerate(plan) if character in SEPARATORS]
        pairs = [pair for cut in cuts for pair in ((plan[:cut], plan[cut + 1 :]), (plan[cut + 1 :], plan[:cut]))]
        matches = [
            (key.strip(SEPARATORS), names[line]) for key, text in pairs if (line := text.strip().casefold()) in names
        ]
        if matches:
            key, line = max(matches, key=lambda match: len(match[1]))
            groups[key][line] = plan
    return dict(groups)


def expand_plan_groups(budgets: tuple[Budget, ...], dataset: Dataset) -> tuple[Budget, ...]:
    """Replace each budget whose `column` names a group of plans with one budget for each line of that group."""
    columns = [*dataset.plans, *dataset.series_indexes]
    unknown = {budget.column for budget in budgets if budget.column and budget.column not in dataset.plans}
    if not (unknown := {column for column in unknown if not find_name(column, columns)}):
        return budgets
    groups, expanded = group_plans(dataset), []
    for budget in budgets:
        if budget.column in unknown and (key := find_name(budget.column, groups)):
            expanded += [replace(budget, series=line, column=plan) for line, plan in groups[key].items()]
        else:
            expanded.append(budget)
    return tuple(expanded)


def merge_budgets(settings: Settings, budgets: tuple[Budget, ...]) -> tuple[Budget, ...]:
    """Return `settings.budgets` with `budgets` in place of any for the same series, scope and year."""
    keys = {(budget.series, budget.scope, budget.year) for budget in budgets}
    return (*(item for item in settings.budgets if (item.series, item.scope, item.year) not in keys), *budgets)


def update_budget_sums(
    totals: list[Series], before: dict[str | None, Budget], after: dict[str | None, Budget]
) -> dict[str | None, Budget]:
    """Return `after`, in which each unedited total that was the sum of its parts still is.

    Args:
        totals: Each after the totals among its parts.
        before: One year's budgets by line, before an edit. `after` has them after it.
    """

    def sum_months(total: Series, budgets: dict[str | None, Budget], length: int) -> Floats:
        """A part with no budget is 0. One whose budget is not by period makes the sum NaN."""
        rows = [
            sign * np.array(budget.months if len(budget.months) == length else np.nan)
            for name, sign in total.parts
            if (budget := budgets.get(name))
        ]
        return np.asarray(sum(rows, np.zeros(length)))

    updated = dict(after)
    for total in totals:
        budget = before.get(total.name)
        if budget and budget.months and updated.get(total.name) is budget:
            old, new = (sum_months(total, budgets, len(budget.months)) for budgets in (before, updated))
            if np.allclose(old, budget.months, rtol=0, atol=ROUNDING_TOLERANCE * len(total.parts)):
                if np.isnan(new).any():
                    del updated[total.name]
                else:
                    updated[total.name] = replace(budget, months=tuple((np.array(budget.months) + new - old).tolist()))
    return updated


def collect_line_budgets(statement: Statement, settings: Settings, first: int, expected: Floats) -> LineBudgets:
    """Return the budgets for the periods of `expected` (lines, periods), which starts at the period index `first`.

    A total with no budget of its own has the sum of its parts', if each part that is not all zero has one.
    """
    lines, stop, scope = statement.lines, first + expected.shape[1], settings.scope
    amounts, periods = np.full(len(expected), np.nan), np.full(expected.shape, np.nan)
    for budget in settings.budgets:
        if budget.scope == scope and budget.series in lines.series_indexes and budget.year is not None:
            row = lines.series_indexes[budget.series]
            years = get_budget_years(budget, FiscalYears(lines.timeline, settings.fiscal_start))
            start, end = years.get_range(budget.year - years.get_number(0))
            figures = convert_figures(budget, years)
            is_whole_year = len(figures) == (years.length or MONTHS_PER_YEAR)
            if budget.column and (name := find_name(budget.column, lines.plans)):
                values = take_periods(lines.plans[name], start, end)
            else:
                values = figures if is_whole_year and years.length else np.zeros(0)
            values = take_periods(values, first - start, stop - start)
            periods[row] = np.where(np.isnan(values), periods[row], values)
            if (start, end) == (first, stop) and (budget.total is not None or is_whole_year):
                amounts[row] = figures.sum() if budget.total is None else budget.total
    amounts = np.where(np.isnan(amounts), periods.sum(axis=1), amounts)

    is_sum, is_zero = np.zeros(len(expected), dtype=bool), np.count_nonzero(np.nan_to_num(expected), axis=1) == 0
    for total, (indexes, signs) in statement.parts.items():
        is_counted = ~(is_zero[indexes] & np.isnan(amounts[indexes]))
        amount = float(signs[is_counted] @ amounts[indexes[is_counted]]) if is_counted.any() else math.nan
        if np.isnan(amounts[total]) and not math.isnan(amount):
            amounts[total], periods[total] = amount, signs[is_counted] @ periods[indexes[is_counted]]
            is_sum[total] = True
    return LineBudgets(amounts, periods, is_sum)
