"""The Plan tab's editable grids: budgets by line and period, and known changes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from forecast.analysis.analyze import Analysis
from forecast.core.errors import ForecastError
from forecast.core.periods import parse_period
from forecast.core.settings import Adjustment, Budget
from forecast.core.text import find_name, get_month_names
from forecast.dashboard import controls, display
from forecast.dashboard.changes import UpdateSettings
from forecast.dashboard.session import queue_change
from forecast.ingest.parsing.plan_inputs import parse_adjustment, parse_amounts
from forecast.planning.budget import convert_figures
from forecast.planning.fiscal_years import FiscalYears
from forecast.planning.line_budgets import update_budget_sums
from forecast.planning.scenarios import BASE_SCENARIO
from forecast.presentation.formatting import format_significant
from forecast.presentation.statement_tables import MAX_DISPLAYED_LINES

Row = dict[str, str]
TOTAL_COLUMN = "Or a total"
MIN_PERIOD_OPTIONS = 36
SIGNIFICANT_DIGITS = 12


def list_line_names(analysis: Analysis) -> list[str]:
    """Return the series that can be planned from here: the statement's lines, or else the selected series."""
    name = analysis.subject.series[0].name
    names = [row.name for row in analysis.statement.rows[:MAX_DISPLAYED_LINES]] if analysis.statement else []
    return names if name in names else [name, *names]


def _format_amount(value: float) -> str:
    """Format `value` so that `parse_amounts` reads it back. It would take exactly three decimals for a thousand."""
    text = format_significant(value, SIGNIFICANT_DIGITS)
    return f"{text}0" if len(text.partition(".")[2]) == len("000") else text


def _render_grid(
    name: str,
    rows: list[Row],
    columns: dict[str, Any],
    parse_rows: Callable[[list[Row]], UpdateSettings],
    **options: Any,
) -> None:
    """Render `rows` for editing, and queue `parse_rows` of the result when it is saved. An error keeps the edits."""
    # An editor keeps its edits while its key stays, and would apply them to other rows.
    key = f"{name} grid {hash(str((rows, list(columns), options.pop('scope'))))}"
    with st.form(key, border=False):
        frame = pd.DataFrame(rows, columns=list(columns), dtype=object)
        edited = st.data_editor(
            frame, key=f"{key} cells", column_config=columns, hide_index=True, placeholder="", **options
        )
        if st.form_submit_button(f"Save the {name}"):
            with display.catch_errors():
                records = edited.fillna("").to_dict("records")
                edited_rows = [{str(column): cell.strip() for column, cell in row.items()} for row in records]
                queue_change(parse_rows(edited_rows), key)
                st.rerun()
        controls.render_refusal(key)


def _list_period_headings(years: FiscalYears, year: int) -> list[str]:
    """Daily and weekly data is budgeted by month."""
    if years.length:
        return list(map(years.timeline.format_label, range(*years.get_range(year))))
    names = list(get_month_names("abbreviated").values())
    return names[years.start_month - 1 :] + names[: years.start_month - 1]


def _select_year_budgets(analysis: Analysis, year: int) -> dict[str | None, Budget]:
    settings = analysis.settings
    key = (year, settings.fiscal_start, settings.scope)
    return {item.series: item for item in settings.budgets if (item.year, item.fiscal_start, item.scope) == key}


def build_budget_rows(analysis: Analysis, year: int, headings: list[str]) -> list[Row]:
    """Return a row for each line, with its own budget for `year`, a `Budget.year`."""
    budgets, rows = _select_year_budgets(analysis, year), []
    years = FiscalYears(analysis.subject.timeline, analysis.settings.fiscal_start)
    for name in list_line_names(analysis):
        budget = budgets.get(name, Budget())
        figures = dict(zip(headings, map(_format_amount, convert_figures(budget, years).tolist()), strict=False))
        total = (
            f"From '{budget.column}'" if budget.column else "" if budget.total is None else _format_amount(budget.total)
        )
        rows.append({"Line": name, **dict.fromkeys(headings, ""), **figures, TOTAL_COLUMN: total})
    return rows


def parse_budget_rows(analysis: Analysis, year: int, headings: list[str], rows: list[Row]) -> UpdateSettings:
    """Return the budgets with each changed row of `rows` in place of its line's budget for `year`."""
    settings, current = analysis.settings, _select_year_budgets(analysis, year)
    updated = dict(current)
    for before, row in zip(build_budget_rows(analysis, year, headings), rows, strict=True):
        if row == before:
            continue
        previous = updated.pop(before["Line"], Budget())
        cells, total = [row[heading] for heading in headings], row[TOTAL_COLUMN]
        has_new_total = bool(total) and total != before[TOTAL_COLUMN]
        has_new_cells = any(cells) and cells != [before[heading] for heading in headings]
        budget = Budget(
            series=before["Line"],
            year=year,
            fiscal_start=settings.fiscal_start,
            scope=settings.scope,
            lower_is_better=previous.lower_is_better,
        )
        try:
            if has_new_total and not has_new_cells:
                updated[budget.series] = replace(budget, total=parse_amounts([total])[0])
            elif all(cells):
                updated[budget.series] = replace(budget, months=tuple(parse_amounts(cells)))
            elif any(cells):
                raise ForecastError(
                    f"{headings[cells.index('')]} is empty.", "Type 0 for no budget.", code="budget_length"
                )
        except ForecastError as error:
            raise ForecastError(
                f"In the budget of '{before['Line']}': {error.problem}", error.hint, code=error.code
            ) from None
    if statement := analysis.statement:
        totals = [statement.history.series[statement.history.series_indexes[row.name]] for row in statement.rows]
        updated = update_budget_sums([total for total in totals if total.parts], current, updated)
    others = (item for item in settings.budgets if item is not current.get(item.series))
    return UpdateSettings({"budgets": (*others, *updated.values())})


def render_budget_grid(analysis: Analysis) -> None:
    years = FiscalYears(analysis.subject.timeline, analysis.settings.fiscal_start)
    current = years.get_year(analysis.outlook.first)
    labels = {years.format_label(year): year for year in (current, current + 1)}
    year = labels[
        st.radio(
            "Year of the grid",
            list(labels),
            horizontal=True,
            key=f"grid year {list(labels)}",
            label_visibility="collapsed",
        )
    ]
    headings, number = _list_period_headings(years, year), years.get_number(year)
    columns = {"Line": st.column_config.TextColumn(disabled=True, pinned=True)}
    columns |= {name: st.column_config.TextColumn(alignment="right") for name in (*headings, TOTAL_COLUMN)}
    st.caption("Type, or paste cells from a spreadsheet. A total left empty is the sum of its lines' budgets.")
    rows = build_budget_rows(analysis, number, headings)
    _render_grid(
        "budgets",
        rows,
        columns,
        lambda edited: parse_budget_rows(analysis, number, headings, edited),
        scope=analysis.settings.scope,
    )


def _select_adjustments(analysis: Analysis) -> list[Adjustment]:
    names, scope = set(list_line_names(analysis)), analysis.settings.scope
    return [item for item in analysis.settings.adjustments if item.series in names and item.scope in (None, scope)]


def build_change_rows(analysis: Analysis) -> list[Row]:
    """Return a row for each known change. One with both a percentage and an amount has a row for each."""
    timeline, rows = analysis.subject.timeline, []
    for item in _select_adjustments(analysis):
        sizes = [f"{item.percent:+.10g}%"] if item.percent or not item.amount else []
        sizes += [_format_amount(item.amount)] if item.amount else []
        start, end = (code and parse_period(code, timeline, item.unit).code for code in (item.start, item.end or ""))
        cells = {"Change": item.name, "Line": item.series or "", "Part": item.part or "", "From": start, "Through": end}
        rows += [cells | {"Size": size, "Scenario": item.scenario or ""} for size in sizes]
    return rows


def parse_change_rows(analysis: Analysis, rows: list[Row]) -> UpdateSettings:
    """Return the adjustments with `rows` in place of those that the grid shows."""
    settings, subject, edited = analysis.settings, analysis.subject, []
    displayed = _select_adjustments(analysis)
    units = {(item.name, parse_period(item.start, subject.timeline, item.unit).code): item.unit for item in displayed}
    for row in rows:
        if row["Change"] or row["Size"]:
            name, start = row["Change"] or "Change", row["From"] or subject.timeline.format_code(analysis.outlook.first)
            try:
                adjustment = parse_adjustment(name, start, row["Size"])
            except ForecastError as error:
                raise ForecastError(
                    f"In the size of '{name}': {error.problem}", "Write it like +5% or -8,000.", code=error.code
                ) from None
            optional: dict[str, Any] = {
                "end": row["Through"] or None,
                "part": row["Part"] or None,
                "scenario": row["Scenario"] or None,
                "unit": units.get((name, start)),
            }
            edited.append(
                replace(adjustment, series=row["Line"] or subject.series[0].name, scope=settings.scope, **optional)
            )
    adjustments = (*(item for item in settings.adjustments if item not in displayed), *edited)
    names = [item.scenario for item in adjustments if item.scenario]
    return UpdateSettings({"adjustments": adjustments, "scenario": find_name(settings.scenario or "", names)})


def list_change_periods(analysis: Analysis) -> dict[str, str]:
    first = analysis.outlook.first
    stop = first + min(max(MIN_PERIOD_OPTIONS, analysis.settings.horizon), controls.MAX_OPTIONS)
    return controls.list_period_options(analysis.subject.timeline, first, stop)


def render_change_grid(analysis: Analysis) -> None:
    if not (rows := build_change_rows(analysis)):
        return
    timeline, config = analysis.subject.timeline, st.column_config
    codes = sorted(
        {*list_change_periods(analysis), *(row[name] for row in rows for name in ("From", "Through"))} - {""},
        key=lambda code: parse_period(code, timeline, "day").get_span(timeline),
    )
    period_column = config.SelectboxColumn(
        options=codes, format_func=lambda code: parse_period(str(code), timeline, "day").label
    )
    parts = list(
        dict.fromkeys(
            [*(part.name for part in analysis.subject.series[1:]), *(row["Part"] for row in rows if row["Part"])]
        )
    )
    columns = {
        "Change": config.TextColumn(max_chars=200),
        "Line": config.SelectboxColumn(options=list_line_names(analysis)) if analysis.statement else None,
        "Part": config.SelectboxColumn(options=parts) if parts else None,
        "Size": config.TextColumn(help=f"A percentage, or an amount each {timeline.unit}", alignment="right"),
        "From": period_column,
        "Through": period_column,
        "Scenario": config.TextColumn(
            help=f"Empty for the {BASE_SCENARIO.lower()} plan, which every scenario includes"
        ),
    }
    st.caption("Edit any cell. To remove a change, tick the left edge of its row and press Delete.")
    _render_grid(
        "changes",
        rows,
        columns,
        lambda edited: parse_change_rows(analysis, edited),
        scope=analysis.settings.scope,
        num_rows="dynamic",
    )
