"""An analysis as tables, which the page, the reports and the CSV downloads all show."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from forecast.analysis.analyze import Analysis
from forecast.core.choices import PlanTable
from forecast.core.dataset import Dataset
from forecast.core.text import format_count
from forecast.core.timeline import Timeline
from forecast.evaluation.holdout import Holdout
from forecast.models.registry import MODELS
from forecast.planning.budget import BudgetVariance
from forecast.planning.plan import PartsOverview
from forecast.planning.projection import Outlook
from forecast.planning.revisions import ForecastRevision
from forecast.planning.totals import Total
from forecast.presentation.statement_tables import build_scenario_table, build_statement_table
from forecast.presentation.table import Columns, RowStyle, Table

RANGES = ("80% low", "80% high", "95% low", "95% high")


def _build_amount_columns(names: Iterable[str], columns: Iterable[Any]) -> Columns:
    return {name: ("amount", values) for name, values in zip(names, columns, strict=True)}


def _build_period_column(subject: Dataset, first: int, count: int) -> Columns:
    return {subject.timeline.unit.title(): ("period", range(first, first + count))}


def get_model_label(model: str, timeline: Timeline) -> str:
    if model == "naive":
        return "Same as the day before" if timeline.unit == "day" else f"Same as last {timeline.unit}"
    if model == "seasonal-naive":
        return f"Same {timeline.unit} last {'week' if timeline.unit == 'day' else 'year'}"
    return next(entry.title for name, entry in MODELS.items() if name == model)


def build_forecast_table(subject: Dataset, outlook: Outlook) -> Table:
    columns = _build_period_column(subject, outlook.first, len(outlook.point))
    columns |= _build_amount_columns(["Forecast", *RANGES], [outlook.point, *outlook.bounds])
    if (outlook.baseline != outlook.point).any():
        columns |= _build_amount_columns(["Without known changes"], [outlook.baseline])
    return Table("Forecast", subject, columns)


def build_history_table(subject: Dataset) -> Table:
    values = subject.values[0]
    notes = np.select([subject.partial_periods, np.isnan(values)], ["unfinished", "missing"], "").tolist()
    columns = _build_period_column(subject, 0, len(values)) | _build_amount_columns(["Actual"], [values])
    return Table("History", subject, columns | ({"Note": ("text", notes)} if any(notes) else {}))


def build_holdout_table(subject: Dataset, holdout: Holdout) -> Table:
    columns = _build_period_column(subject, holdout.first, holdout.actual.shape[1])
    columns |= _build_amount_columns(
        ["Actual", "Predicted", "Miss"], [holdout.actual[0], holdout.forecast[0], holdout.error[0]]
    )
    columns["Miss %"] = ("change", holdout.percent[0])
    columns |= _build_amount_columns(
        [get_model_label("naive", subject.timeline), "Its miss"], [holdout.naive[0], holdout.naive_error[0]]
    )
    return Table("Holdout", subject, columns)


def build_backtest_table(analysis: Analysis) -> Table:
    scores = sorted(
        (score for score in analysis.scores if not math.isnan(score.mean_absolute_error)),
        key=lambda score: score.mean_absolute_error,
    )
    columns: Columns = {
        "Method": ("text", [get_model_label(score.model, analysis.subject.timeline) for score in scores]),
        "Typical miss": ("amount", [score.mean_absolute_error for score in scores]),
        "Miss %": ("percent", [score.percent_error for score in scores]),
        "80% range held": ("percent", [score.coverage_80 for score in scores]),
        "95% range held": ("percent", [score.coverage_95 for score in scores]),
    }
    return Table("Backtest", analysis.subject, columns)


def build_error_by_step_table(analysis: Analysis) -> Table:
    scores = [score for score in analysis.scores if not math.isnan(score.mean_absolute_error)]
    timeline, horizon = analysis.subject.timeline, len(analysis.scores[0].error_by_step)
    columns: Columns = {"Ahead": ("text", [format_count(step + 1, timeline.unit) for step in range(horizon)])}
    columns |= _build_amount_columns(
        [get_model_label(score.model, timeline) for score in scores], [score.error_by_step for score in scores]
    )
    return Table("Typical miss by time ahead", analysis.subject, columns)


def list_totals(analysis: Analysis) -> list[Total]:
    """Return each year after its quarters, then the summary total. A price or balance has none."""
    rows = sorted([*analysis.quarters, *analysis.years], key=lambda total: (total.stop, -total.first))
    return [*rows, analysis.summary_total] if analysis.subject.series[0].kind == "flow" else []


def build_totals_table(analysis: Analysis) -> Table | None:
    rows = list_totals(analysis)
    columns: Columns = {"Span": ("text", [row.label for row in rows])}
    figures = np.array([[row.actual, row.value, *row.bounds[:2], row.last_year] for row in rows]).reshape(-1, 5)
    previous_label = "A year earlier" if analysis.years or analysis.subject.timeline.per_year else "The span before"
    growth = [row.growth for row in rows]
    if analysis.years and not analysis.subject.timeline.per_year:
        # The last row, the coming days or weeks, is compared with the span before it and not with a year earlier.
        figures[-1, -1] = growth[-1] = math.nan
    columns |= _build_amount_columns(["Actual so far", "Outlook", *RANGES[:2], previous_label], figures.T)
    columns["Change"] = ("change", growth)
    styles = [RowStyle("result" if any(row is year for year in analysis.years) else "") for row in rows]
    is_closed = [row.stop <= analysis.outlook.first for row in rows]
    is_future = [row.first >= analysis.subject.values.shape[1] for row in rows]
    blank_cells = dict.fromkeys(["Outlook", *RANGES[:2]], is_closed) | {"Actual so far": is_future}
    return Table("Totals", analysis.subject, columns, styles, blank_cells) if rows else None


def build_budget_table(subject: Dataset, variance: BudgetVariance) -> Table:
    columns = _build_period_column(subject, variance.year.first, len(variance.expected))
    figures = {"Budget": variance.planned, "Actual or forecast": variance.expected, "Gap": variance.gaps}
    figures["May cost" if variance.lower_is_better else "Needed"] = variance.needed
    known_figures = {name: values for name, values in figures.items() if not np.isnan(values).all()}
    columns |= {name: ("variance" if name == "Gap" else "amount", values) for name, values in known_figures.items()}
    styles = [RowStyle(direction=-1 if variance.lower_is_better else 1)] * len(variance.expected)
    return Table(f"Budget {variance.year.label}", subject, columns, styles)


def build_largest_parts_table(analysis: Analysis, overview: PartsOverview, limit: int) -> Table:
    """Return the largest parts, an "Other" row if there are more than `limit`, and the total."""
    total, signs = analysis.summary_total, overview.parts.signs
    order = np.argsort(-np.abs(overview.totals), kind="stable")
    listed, others = (order, order[:0]) if len(order) <= limit else np.split(order, [limit - 1])
    amounts = signs * overview.totals
    rows = [(analysis.subject.series[index + 1].name, amounts[index], overview.growth[index]) for index in listed]
    if len(others):
        rows.append((f"Other ({format_count(len(others), 'part')})", amounts[others].sum(), math.nan))
    names, values, growth = zip(*rows, ("Total", total.value, total.growth), strict=True)
    columns: Columns = {"Part": ("text", names), total.label: ("amount", values)}
    if (amounts >= 0).all() and total.value > 0:
        columns["Share"] = ("percent", [100 * value / total.value for value in values])
    styles = [RowStyle()] * len(rows) + [RowStyle("result")]
    return Table("Largest parts", analysis.subject, columns | {"Growth": ("change", growth)}, styles)


def build_parts_table(analysis: Analysis, overview: PartsOverview) -> Table:
    columns: Columns = {
        "Part": ("text", [part.name for part in analysis.subject.series[1:]]),
        analysis.summary_total.label: ("amount", overview.totals),
        "Growth": ("change", overview.growth),
        "Typical miss": ("percent", overview.percent_error),
    }
    notes = [
        ", ".join(filter(None, ["taken off" if sign < 0 else "", status]))
        for sign, status in zip(overview.parts.signs, overview.parts.statuses, strict=True)
    ]
    return Table("Parts", analysis.subject, columns | ({"Note": ("text", notes)} if any(notes) else {}))


def build_revision_table(subject: Dataset, revision: ForecastRevision) -> Table:
    rows = [
        (outcome.period, "Forecast, then actual", outcome.forecast, outcome.actual) for outcome in revision.outcomes
    ]
    rows += [(period, "Restated", before, after) for period, before, after in revision.restated]
    periods, kinds, before, after = (np.array([row[index] for row in rows]) for index in range(4))
    columns: Columns = {
        subject.timeline.unit.title(): ("period", periods),
        "What": ("text", kinds),
    }
    return Table(
        "What moved",
        subject,
        columns | _build_amount_columns(["Before", "Now", "Difference"], [before, after, after - before]),
    )


def build_plan_tables(analysis: Analysis) -> dict[PlanTable, list[Table]]:
    subject, revision, totals_table = analysis.subject, analysis.revision, build_totals_table(analysis)
    return {
        "totals": [totals_table] if totals_table else [],
        "budget": [build_budget_table(subject, variance) for variance in analysis.budgets],
        "parts": [build_parts_table(analysis, analysis.parts_overview)] if analysis.parts_overview else [],
        "statement": [build_statement_table(analysis.statement)] if analysis.statement else [],
        "scenarios": [build_scenario_table(analysis)] if analysis.scenarios else [],
        "moved": [build_revision_table(subject, revision)] if revision else [],
    }
