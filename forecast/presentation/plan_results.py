"""A table of the Plan tab, as the command line prints it and the API returns it."""

from forecast.analysis.analyze import Analysis, Section
from forecast.analysis.results import ResultTable
from forecast.core.choices import PlanTable
from forecast.core.errors import ForecastError
from forecast.presentation.effects import build_effects_table
from forecast.presentation.messages import format_message
from forecast.presentation.month_close import build_close_table
from forecast.presentation.tables import build_plan_tables

INDENT_COLUMN = "Indent"
HINTS: dict[PlanTable, str] = {
    "totals": "A price or balance is never totalled.",
    "budget": "Give a budget.",
    "parts": "Split the series by a column, by its own rows, or into named parts.",
    "effects": "No driver, event or holiday is in use. Give --driver, --event or --country.",
    "close": "It needs the automatic method, and daily or weekly rows that end part of the way through a month.",
    "statement": "The series must be a line of a table with subtotals, such as a profit and loss statement.",
    "scenarios": "Put a known change in a scenario.",
    "moved": "Give the settings file that was saved with the earlier data.",
}
SINGLE_TABLES = {"effects": build_effects_table, "close": build_close_table}


def list_sections(name: PlanTable) -> list[Section]:
    """Return the sections of an analysis that the table called `name` needs."""
    return ["effects"] if name == "effects" else ["plan"]


def tabulate_plan(analysis: Analysis, name: PlanTable) -> ResultTable:
    """Return the tables called `name`, concatenated over their common columns."""
    build_table = SINGLE_TABLES.get(name)
    sources = [build_table(analysis)] if build_table else build_plan_tables(analysis).get(name, [])
    tables = [table.to_values() for table in sources if table]
    if not tables:
        hint = format_message(analysis.problems[name]) if name in analysis.problems else HINTS.get(name, "")
        raise ForecastError(f"There is no table '{name}'.", hint, code="no_table")
    shared_columns = [column for column in tables[0] if all(column in table for table in tables)]
    problems = [analysis.problems["budget"]] if "budget" in analysis.problems else []
    columns = {column: [value for table in tables for value in table[column]] for column in shared_columns}
    if name == "statement" and analysis.statement:
        columns[INDENT_COLUMN] = [row.depth for row in analysis.statement.rows]
    return ResultTable(columns, [*analysis.subject.notes, *analysis.notes, *problems])
