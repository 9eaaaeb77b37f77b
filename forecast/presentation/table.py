"""A table of typed cells, and its conversion to display text, values and CSV."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TextIO

from forecast.core.dataset import Dataset
from forecast.presentation import formatting
from forecast.presentation.formatting import AmountFormatter

CellType = Literal["text", "period", "amount", "variance", "percent", "change", "probability"]
Columns = dict[str, tuple[CellType, Any]]
Tone = Literal["", "favourable", "adverse"]
FORMULA_PREFIXES = ("=", "+", "-", "@")
TONE_MARKS: dict[Tone, str] = {"": "", "favourable": " F", "adverse": " A"}


@dataclass(frozen=True)
class RowStyle:
    """`direction` is 1 if a positive variance is favourable, and -1 if a negative one is.

    `label` replaces the first cell in a display, and `heading` is displayed in a row above.
    """

    emphasis: Literal["", "total", "result"] = ""
    depth: int = 0
    direction: int = 1
    label: str = ""
    heading: str = ""


class DisplayRow(NamedTuple):
    cells: list[str]
    # For each cell.
    tones: list[Tone]
    style: RowStyle


@dataclass(frozen=True)
class Table:
    """`columns` maps each heading to its cell type and values. A period's value is its index."""

    title: str
    subject: Dataset
    columns: Mapping[str, tuple[CellType, Any]]
    # One for each row, or none.
    row_styles: Sequence[RowStyle] = ()
    # By heading, for each row: whether a display leaves the cell blank, because its value adds nothing.
    blank_cells: Mapping[str, Sequence[bool]] = field(default_factory=dict)

    @property
    def text_columns(self) -> list[bool]:
        """For each column, whether it is text, and so aligned left."""
        return [cell_type in ("text", "period") for cell_type, _ in self.columns.values()]

    def drop_empty_columns(self) -> "Table":
        columns = {
            name: column
            for (name, column), is_text in zip(self.columns.items(), self.text_columns, strict=True)
            if is_text or not all(map(math.isnan, column[1]))
        }
        return replace(self, columns=columns)

    def drop_constant_columns(self) -> "Table":
        """Return a copy without the amounts that are the same in each of several rows."""
        columns = {
            name: (cell_type, values)
            for name, (cell_type, values) in self.columns.items()
            if cell_type != "amount" or len(values) < 2 or len(set(values)) > 1
        }
        return replace(self, columns=columns)

    def to_display(self) -> dict[str, list[str]]:
        formatter = AmountFormatter.for_dataset(self.subject)
        columns = self._convert_cells(
            {
                "period": self.subject.timeline.format_label,
                "amount": formatter.format_exact,
                "variance": formatter.format_variance,
                "percent": formatting.format_percent,
                "change": formatting.format_change,
                "probability": formatting.format_probability,
            }
        )
        for name in columns.keys() & self.blank_cells.keys():
            columns[name] = [
                "" if is_blank else text for text, is_blank in zip(columns[name], self.blank_cells[name], strict=True)
            ]
        return columns

    def to_display_rows(self) -> list[DisplayRow]:
        """Return the display text by row. A variance is marked as favourable or adverse."""
        rows = list(zip(*self.to_display().values(), strict=True))
        variance_columns = [
            index for index, (cell_type, _) in enumerate(self.columns.values()) if cell_type == "variance"
        ]
        display_rows = []
        for (first_cell, *other_cells), style in zip(rows, self.row_styles or [RowStyle()] * len(rows), strict=True):
            row = DisplayRow([style.label or first_cell, *other_cells], [""] * len(self.columns), style)
            for index in variance_columns:
                if sign := {"+": 1, "-": -1}.get(row.cells[index][0]):
                    row.tones[index] = "favourable" if sign == style.direction else "adverse"
                    row.cells[index] += TONE_MARKS[row.tones[index]]
            display_rows.append(row)
        return display_rows

    def to_values(self) -> dict[str, list[Any]]:
        return self._convert_cells({"period": self.subject.timeline.format_code})

    def to_csv(self) -> bytes:
        """Return CSV with a byte order mark, without which Excel does not decode UTF-8."""
        stream = io.StringIO()
        write_csv(self.to_values(), stream)
        return stream.getvalue().encode("utf-8-sig")

    def _convert_cells(self, converters: Mapping[CellType, Callable[[Any], Any]]) -> dict[str, list[Any]]:
        return {
            name: list(map(converters[cell_type], values) if cell_type in converters else values)
            for name, (cell_type, values) in self.columns.items()
        }


def escape_formula(text: str) -> str:
    """Prefix a quote to `text` if a spreadsheet program would evaluate it."""
    return f"'{text}" if text.lstrip().startswith(FORMULA_PREFIXES) else text


def write_csv(columns: Mapping[str, Iterable[Any]], stream: TextIO) -> None:
    # The command line calls this, and importing pandas for its writer would double the start-up time.
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(escape_formula, columns))
    writer.writerows(zip(*(map(format_csv_cell, values) for values in columns.values()), strict=True))


def format_csv_cell(value: Any) -> Any:
    """A float gets the 15 significant digits that it holds exactly, so 0.1 + 0.2 is written 0.3."""
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:z.15g}"
    if isinstance(value, str):
        return escape_formula(value)
    return str(value).lower() if isinstance(value, bool) else value
