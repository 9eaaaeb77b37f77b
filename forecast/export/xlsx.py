"""A report as an Excel workbook, in which the trend line and the totals are formulas."""

import io
import math

import numpy as np
from PIL import Image
from xlsxwriter.utility import xl_rowcol_to_cell

from forecast.analysis.analyze import Analysis
from forecast.analysis.derived import classify_history
from forecast.core.arrays import Ints, take_periods
from forecast.export import report
from forecast.export.xlsx_statement import write_statement
from forecast.export.xlsx_writer import PLAIN_ROW, Formula, WorkbookWriter
from forecast.planning.totals import Total
from forecast.presentation import (
    board,
    chart_styles,
    effects,
    month_close,
    plan_narrative,
    summary,
    tables,
    trend_narrative,
)
from forecast.presentation.messages import format_message
from forecast.presentation.table import Columns, RowStyle

SHEETS = ("Summary", "Statement", "Forecast", "Plan", "History", "Holdout", "Notes")
SLOPE_CELL, INTERCEPT_CELL = "Summary!$B$7", "Summary!$B$8"
# The label, cell type, Excel function and statistic of each row that describes the trend line.
LINE_STATISTICS = (
    ("Slope k", "statistic", "SLOPE", "slope"),
    ("Intercept b", "statistic", "INTERCEPT", "intercept"),
    ("Correlation r", "statistic", "CORREL", "r"),
)
# In pixels.
LOGO_SIZE = (220, 70)
HISTORY_X_COLUMN = 2
BOUND_COLOUR = "#f3bb86"
# The sheet, column, colour and dash of each line of the chart.
CHART_LINES = (
    ("History", 1, chart_styles.BLUE, "solid"),
    ("History", 4, chart_styles.GREY, "round_dot"),
    ("Forecast", 1, chart_styles.ORANGE, "dash"),
    ("Forecast", 2, BOUND_COLOUR, "square_dot"),
    ("Forecast", 3, BOUND_COLOUR, "square_dot"),
)


def build_workbook(analysis: Analysis, title: str) -> bytes:
    stream = io.BytesIO()
    writer = WorkbookWriter(
        stream, analysis.subject, [name for name in SHEETS if analysis.statement or name != "Statement"]
    )
    chart_row = _write_summary(writer, analysis, title)
    if analysis.statement:
        write_statement(writer, analysis.statement)
    _write_history(writer, analysis)
    _insert_chart(writer, analysis, chart_row, forecast_x_column=_write_forecast(writer, analysis))
    _write_plan(writer, analysis)
    _write_holdout(writer, analysis)
    writer.write_sentences("Notes", 0, report.list_notes(analysis))
    writer.workbook.close()
    return stream.getvalue()


def _build_sum_terms(sheet_name: str, first: int, stop: int) -> list[str]:
    """Return a SUM of the data rows `first` to `stop`, exclusive, of the History or Forecast sheet; none if empty."""
    return [f"SUM({sheet_name}!B{max(first, 0) + 2}:B{stop + 1})"] if stop > max(first, 0) else []


def _build_total_formulas(analysis: Analysis, total: Total) -> tuple[Formula, Formula]:
    """Return formulas for the actuals so far, and for `total.value`, whose forecast includes a partial period."""
    end = analysis.extended_outlook.first
    actual_terms = _build_sum_terms("History", total.first, min(total.stop, end))
    booked_terms = _build_sum_terms("History", total.first, min(total.stop, analysis.subject.values.shape[1]))
    booked = float(np.nansum(take_periods(analysis.subject.values[0], total.first, total.stop)))
    forecast_terms = _build_sum_terms("Forecast", total.first - end, total.stop - end)
    return (
        Formula("=" + ("".join(booked_terms) or "0"), booked),
        Formula("=" + "+".join(actual_terms + forecast_terms), total.value),
    )


def _write_summary(writer: WorkbookWriter, analysis: Analysis, title: str) -> int:
    """Write the Summary sheet, and return the row at which its chart starts."""
    subject, cover = analysis.subject, report.build_cover(analysis, title)
    writer.write_cell("Summary", 0, 0, "title", f"{cover.company}: {title}" if cover.company else title)
    if cover.logo:
        width, height = Image.open(io.BytesIO(cover.logo)).size
        scale = min(LOGO_SIZE[0] / width, LOGO_SIZE[1] / height)
        options = {"image_data": io.BytesIO(cover.logo), "x_scale": scale, "y_scale": scale, "description": "Logo"}
        writer.sheets["Summary"].insert_image("F6", "logo.png", options)
    first_row = writer.write_sentences("Summary", 1, [cover.subtitle, cover.headline, cover.context])
    figures: list[tuple[str, str, Formula | float]] = [
        (analysis.summary_total.label, "amount", _build_total_formulas(analysis, analysis.summary_total)[1])
    ]
    if line := analysis.line:
        points = f"History!D2:D{subject.values.shape[1] + 1},History!C2:C{subject.values.shape[1] + 1}"
        figures += [
            (label, cell_type, Formula(f"={function}({points})", line.get_statistic(name)))
            for label, cell_type, function, name in LINE_STATISTICS
        ]
        equation = f"  y = kx + b, where {trend_narrative.describe_x_axis(subject.timeline)}"
        writer.write_cell("Summary", first_row + 1, 2, "text", equation)
    style = PLAIN_ROW
    if analysis.years:
        year, number = analysis.years[0], first_row + len(figures) + 1
        figures.append((f"Outlook for {year.label}", "amount", _build_total_formulas(analysis, year)[1]))
        if variance := board.get_year_budget(analysis):
            style = RowStyle(direction=-1 if variance.lower_is_better else 1)
            figures += [
                ("Budget", "amount", variance.amount),
                ("Variance to budget", "variance", Formula(f"=B{number}-B{number + 1}", variance.gap)),
                ("Chance of meeting it", "probability", variance.chance),
            ]
    for row, (label, cell_type, value) in enumerate(figures, first_row):
        writer.write_cell("Summary", row, 0, "label", label)
        writer.write_cell("Summary", row, 1, cell_type, value, style)
    row = first_row + len(figures) + 1
    if cover.scenarios:
        row = writer.write_table("Summary", row, cover.scenarios.columns, cover.scenarios.row_styles)
    for heading, sentences in (("Commentary", cover.commentary), ("Assumptions in force", cover.assumptions)):
        if sentences:
            writer.write_cell("Summary", row, 0, "label", heading)
            row = writer.write_sentences("Summary", row + 1, sentences)
    return row


def _build_line_formulas(analysis: Analysis, x_values: Ints, x_column: int) -> list[Formula]:
    slope, intercept = (
        analysis.line.get_statistic(name) if analysis.line else math.nan for name in ("slope", "intercept")
    )
    return [
        Formula(f"={SLOPE_CELL}*{xl_rowcol_to_cell(row, x_column)}+{INTERCEPT_CELL}", slope * x + intercept)
        for row, x in enumerate(x_values, 1)
    ]


def _write_history(writer: WorkbookWriter, analysis: Analysis) -> None:
    fitted = classify_history(analysis).fitted
    x_values = np.arange(1, len(fitted) + 1)
    period_column, actual_column, *note_columns = tables.build_history_table(analysis.subject).columns.items()
    fit_columns = {
        "x": ("number", x_values),
        "In the fit": ("amount", [Formula(f"=B{row}", value) for row, value in enumerate(fitted, 2)]),
        "Trend line": ("amount", _build_line_formulas(analysis, x_values, HISTORY_X_COLUMN)),
    }
    writer.write_table("History", 0, {**dict([period_column, actual_column]), **fit_columns, **dict(note_columns)})
    writer.sheets["History"].freeze_panes(1, 1)


def _write_forecast(writer: WorkbookWriter, analysis: Analysis) -> int:
    """Write the Forecast sheet, and return the index of its x column."""
    outlook = analysis.extended_outlook
    columns = tables.build_forecast_table(analysis.subject, outlook).columns
    x_values = outlook.first + np.arange(1, len(outlook.point) + 1)
    line = _build_line_formulas(analysis, x_values, len(columns))
    writer.write_table("Forecast", 0, {**columns, "x": ("number", x_values), "Trend line": ("amount", line)})
    writer.sheets["Forecast"].freeze_panes(1, 1)
    return len(columns)


def _insert_chart(writer: WorkbookWriter, analysis: Analysis, row: int, forecast_x_column: int) -> None:
    chart = writer.workbook.add_chart({"type": "scatter", "subtype": "straight"})
    row_counts = {"History": analysis.subject.values.shape[1], "Forecast": analysis.settings.horizon}
    x_columns = {"History": HISTORY_X_COLUMN, "Forecast": forecast_x_column}
    for sheet_name, column, colour, dash in CHART_LINES:
        x_column = 0 if writer.has_dates else x_columns[sheet_name]
        chart.add_series(
            {
                "name": [sheet_name, 0, column],
                "categories": [sheet_name, 1, x_column, row_counts[sheet_name], x_column],
                "values": [sheet_name, 1, column, row_counts[sheet_name], column],
                "line": {"color": colour, "dash_type": dash, "width": 1.75},
            }
        )
    last_index = analysis.extended_outlook.first + analysis.settings.horizon - 1
    x_min, x_max = (writer.get_date_serial(index) if writer.has_dates else index + 1 for index in (0, last_index))
    x_format = writer.date_format if writer.has_dates else "0"
    chart.set_x_axis({"min": x_min, "max": x_max, "num_format": x_format, "label_position": "low"})
    gridlines = {"visible": True, "line": {"color": chart_styles.GRID_COLOUR}}
    chart.set_y_axis({"num_format": writer.number_format, "major_gridlines": gridlines})
    chart.set_legend({"position": "bottom"})
    chart.set_size({"width": 860, "height": 380})
    writer.sheets["Summary"].insert_chart(row, 0, chart)


def _write_plan(writer: WorkbookWriter, analysis: Analysis) -> None:
    plan_tables = tables.build_plan_tables(analysis)
    sentences = plan_narrative.describe_plan(analysis) or [summary.describe_forecast(analysis)]
    row = writer.write_sentences("Plan", 0, sentences)
    for table in plan_tables["totals"]:
        formulas = [_build_total_formulas(analysis, total) for total in tables.list_totals(analysis)]
        actuals, outlooks = zip(*formulas, strict=True)
        columns = {**table.columns, "Actual so far": ("amount", actuals), "Outlook": ("amount", outlooks)}
        row = writer.write_table("Plan", row, columns, table.row_styles)
    for variance, table in zip(analysis.budgets, plan_tables["budget"], strict=True):
        year_columns: Columns = {
            "Year": ("text", [variance.year.label]),
            "Budget": ("amount", [variance.amount]),
            "Outlook": ("amount", [_build_total_formulas(analysis, variance.year)[1]]),
            "Gap": ("amount", [Formula(f"=C{row + 2}-B{row + 2}", variance.gap)]),
            "Chance": ("percent", [variance.chance]),
        }
        row = writer.write_table("Plan", row, year_columns)
        row = writer.write_table("Plan", row, table.columns, table.row_styles)
    for table in plan_tables["parts"] + plan_tables["moved"]:
        row = writer.write_table("Plan", row, table.columns)
    if close_table := month_close.build_close_table(analysis):
        month_column: Columns = {"Month": ("text", close_table.to_display()["Month"])}
        row = writer.write_table("Plan", row, {**close_table.columns, **month_column})
    if effects_table := effects.build_effects_table(analysis):
        writer.write_table("Plan", writer.write_sentences("Plan", row, [effects.ASSOCIATION]), effects_table.columns)


def _write_holdout(writer: WorkbookWriter, analysis: Analysis) -> None:
    if not (holdout := analysis.holdout):
        writer.write_sentences("Holdout", 0, [format_message(analysis.problems["holdout"])])
        return
    row = writer.write_sentences("Holdout", 0, trend_narrative.describe_holdout(analysis, holdout))
    row = writer.write_table("Holdout", row, tables.build_holdout_table(analysis.subject, holdout).columns)
    if analysis.scores:
        writer.write_table("Holdout", row, tables.build_backtest_table(analysis).columns)
