"""The Statement sheet of a workbook, in which totals and variances are formulas."""

import math
from itertools import groupby

from xlsxwriter.utility import xl_col_to_name

from forecast.export.xlsx_writer import Formula, WorkbookWriter
from forecast.planning.line_budgets import ROUNDING_TOLERANCE
from forecast.planning.statement_overview import StatementOverview
from forecast.presentation import statement_tables

SHEET = "Statement"
HEADING_ROW = 3
LINE_WIDTH = 42
MAX_FORMULA_LENGTH = 8192


def write_statement(writer: WorkbookWriter, overview: StatementOverview) -> None:
    table, history = statement_tables.build_statement_table(overview), overview.history
    positions = {row.name: position for position, row in enumerate(overview.rows)}
    columns = {
        heading: (cell_type, list(values))
        for heading, (cell_type, values) in table.drop_empty_columns().columns.items()
    }
    letters = {heading: xl_col_to_name(index) for index, heading in enumerate(columns)}
    for heading, (cell_type, cells) in columns.items():
        for position, row in enumerate(overview.rows):
            parts = [
                (positions[name], sign)
                for name, sign in history.series[history.series_indexes[row.name]].parts
                if name in positions
            ]
            if cell_type == "amount" and parts:
                cells[position] = _build_total(cells[position], parts, cells, letters[heading])
            elif cell_type == "variance":
                outlook, budget = (_get_value(columns[name][1][position]) for name in ("Outlook", "Budget"))
                number = _get_row_number(position)
                cells[position] = Formula(
                    f"={letters['Outlook']}{number}-{letters['Budget']}{number}", outlook - budget
                )
    writer.write_cell(SHEET, 0, 0, "title", table.title)
    writer.write_sentences(SHEET, 1, [" ".join(statement_tables.describe_statement(overview))])
    writer.write_table(SHEET, HEADING_ROW, columns, table.row_styles)
    writer.sheets[SHEET].set_column(0, 0, LINE_WIDTH)
    writer.sheets[SHEET].freeze_panes(HEADING_ROW + 1, 1)


def _get_row_number(position: int) -> int:
    """Return the sheet's one-based row of the line at `position`."""
    return HEADING_ROW + position + 2


def _get_value(cell: Formula | float) -> float:
    return cell.value if isinstance(cell, Formula) else cell


def _build_total(
    value: float, parts: list[tuple[int, int]], cells: list[Formula | float], letter: str
) -> Formula | float:
    """Return a formula over `parts`, the positions and signs in `cells`; or `value`, if it is not their sum."""
    total = sum(sign * amount for position, sign in parts if not math.isnan(amount := _get_value(cells[position])))
    terms = []
    # Within a run of consecutive rows, the position less its rank is constant.
    for (_, sign), run in groupby(enumerate(sorted(parts)), key=lambda item: (item[1][0] - item[0], item[1][1])):
        first, *others = (f"{letter}{_get_row_number(position)}" for _, (position, _) in run)
        terms.append(("+" if sign > 0 else "-") + (f"SUM({first}:{others[-1]})" if others else first))
    text = "=" + "".join(terms).removeprefix("+")
    is_sum = abs(total - value) <= ROUNDING_TOLERANCE * (len(parts) + 1)
    return Formula(text, total) if is_sum and len(text) <= MAX_FORMULA_LENGTH else value
