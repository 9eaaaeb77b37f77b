"""The statement and the scenarios of an analysis."""

import math
from dataclasses import replace

import numpy as np

from forecast.analysis.computation import Computation
from forecast.core.arrays import Floats, take_periods
from forecast.core.settings import Budget
from forecast.planning import plan
from forecast.planning.budget import BudgetVariance, compute_probability
from forecast.planning.fiscal_years import FiscalYears
from forecast.planning.projection import Projection
from forecast.planning.scenarios import BASE_SCENARIO, ScenarioOutlook
from forecast.planning.statement_overview import StatementOverview, join_actuals, summarize_statement
from forecast.planning.totals import Total, compute_total


def build_statement_overview(
    computation: Computation, projection: Projection, year: Total | None
) -> StatementOverview | None:
    """Summarize the fiscal year `year` or, if the periods have no years, the summary's span."""
    if not (model := computation.statement_model) or projection.line_point is None:
        return None
    subject, settings = computation.dataset, computation.settings
    total = year or plan.compute_summary_total(subject, projection, settings)
    years = FiscalYears(subject.timeline, settings.fiscal_start)
    previous = years.get_range(years.get_year(year.first) - 1) if year else (2 * total.first - total.stop, total.first)
    return summarize_statement(
        model.get_baseline(projection.paths.shape[2]),
        projection.line_point,
        settings,
        int(model.line_indexes[0]),
        total.label,
        (total.first + model.shift, total.stop + model.shift),
        (previous[0] + model.shift, previous[1] + model.shift),
    )


def list_derived_budgets(overview: StatementOverview | None, name: str, fiscal_start: int) -> tuple[Budget, ...]:
    """Return the budget of the line `name`, if it is the sum of the budgets of its parts."""
    if not overview or not (row := overview.get_row(name)).is_budget_sum:
        return ()
    years = FiscalYears(overview.history.timeline, fiscal_start)
    has_periods = years.length and not np.isnan(row.period_budgets).any()
    budget = Budget(months=tuple(row.period_budgets.tolist())) if has_periods else Budget(row.budget)
    year = years.get_number(years.get_year(overview.first))
    return (replace(budget, series=name, year=year, lower_is_better=row.direction < 0),)


def project_scenarios(computation: Computation, selected: Projection) -> dict[str, Projection]:
    """Return the projection of the base and of each scenario. `selected` is that of the selected one."""
    horizon = selected.paths.shape[2]
    return {
        name or BASE_SCENARIO: selected
        if name == computation.settings.scenario
        else computation.project_scenario(name, horizon, with_parts=False, with_lines=True)
        for name in (None, *computation.list_scenarios())
    }


def compare_scenarios(
    computation: Computation,
    projections: dict[str, Projection],
    year: Total | None,
    budgets: tuple[BudgetVariance, ...],
) -> tuple[ScenarioOutlook, ...]:
    """Summarize each of `projections` over the fiscal year `year`; none if there is only the base."""
    subject, settings, model = computation.dataset, computation.settings, computation.statement_model
    # A budget set before the fiscal year's start was changed covers other months.
    variance = next(
        (item for item in budgets if year and (item.year.first, item.year.stop) == (year.first, year.stop)), None
    )

    def summarize_scenario(name: str, projection: Projection) -> ScenarioOutlook:
        if year:
            total = replace(
                compute_total(subject, projection, year.label, year.first, year.stop), last_year=year.last_year
            )
        else:
            total = plan.compute_summary_total(subject, projection, settings)
        outlook = ScenarioOutlook(name, projection.outlook.point, total)
        if variance:
            probability = compute_probability(total, variance.amount, variance.lower_is_better)
            outlook = replace(outlook, budget=variance.amount, chance=probability)
        if not model or projection.line_point is None:
            return outlook
        values = join_actuals(model.get_baseline(projection.paths.shape[2]), projection.line_point)
        sums = np.nansum(take_periods(values, total.first + model.shift, total.stop + model.shift), axis=1).tolist()
        revenue, profit = (
            math.nan if index is None else sums[index] for index in (model.statement.revenue, model.statement.profit)
        )
        return replace(outlook, revenue=revenue, profit=profit)

    return tuple(map(summarize_scenario, projections, projections.values())) if len(projections) > 1 else ()


def collect_offsets(projections: dict[str, Projection]) -> dict[str, Floats]:
    """Return `Dataset.forecast_offsets` for the selected series."""
    return {name: item.statement_offset for name, item in projections.items() if item.statement_offset is not None}
