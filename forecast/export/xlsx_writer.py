"""Writes typed cells and tables with XlsxWriter. Text is always written as a string, never as a formula or a link."""

import io
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import xlsxwriter

from forecast.core.dataset import Dataset
from forecast.presentation.formatting import AmountFormatter
from forecast.presentation.table import RowStyle

# Excel's serial number of 1970-01-01. Its serial numbers before March 1900 are wrong or missing.
EPOCH_SERIAL = 25569
MIN_DATE_SERIAL = 61
DATE_FORMATS = {"month": "mmm yyyy", "quarter": "mmm yyyy", "year": "yyyy"}
LABEL_WIDTH, COLUMN_WIDTH = 28, 17
# A paragraph spans this many columns, which hold about this many characters in a line of this height.
PARAGRAPH_COLUMNS, PARAGRAPH_LINE_LENGTH, LINE_HEIGHT = 7, 125, 15
PLAIN_ROW = RowStyle()
EMPHASES: dict[str, dict[str, Any]] = {
    "": {},
    "total": {"bold": True, "top": 1},
    "result": {"bold": True, "top": 1, "bg_color": "#f2f5f9"},
}


@dataclass(frozen=True)
class Formula:
    """`value` is the cached result, for viewers that do not recalculate."""

    text: str
    value: float


class WorkbookWriter:
    """A workbook in the currency and timeline of `subject`. Rows and columns count from 0."""

    def __init__(self, stream: io.BytesIO, subject: Dataset, sheet_names: Iterable[str]) -> None:
        self.workbook = xlsxwriter.Workbook(stream, {"in_memory": True})
        self.sheets = {name: self.workbook.add_worksheet(name) for name in sheet_names}
        self.timeline, formatter = subject.timeline, AmountFormatter.for_dataset(subject)
        self.date_format = DATE_FORMATS.get(self.timeline.unit, "d mmm yyyy")
        self.has_dates = self.timeline.style == "dated" and self.get_date_serial(0) >= MIN_DATE_SERIAL
        prefix, suffix = ("".join(f"\\{letter}" for letter in text) for text in (formatter.prefix, formatter.suffix))
        self.number_format = f"#,##{0:.{formatter.decimals}f}"
        amount = f"{prefix}{self.number_format}{suffix}"
        self._properties: dict[str, dict[str, Any]] = {
            "text": {},
            "number": {},
            "statistic": {"num_format": "#,##0.0000"},
            "paragraph": {"text_wrap": True, "valign": "top"},
            "label": {"bold": True},
            "period": {"num_format": self.date_format, "align": "left"},
            "amount": {"num_format": amount},
            "variance": {"num_format": f"[Blue]+{amount};[Red]-{amount};{amount}"},
            "cost variance": {"num_format": f"[Red]+{amount};[Blue]-{amount};{amount}"},
            "probability": {"num_format": "0%"},
            "percent": {"num_format": "0.0%"},
            "change": {"num_format": "+0.0%;-0.0%;0.0%"},
            "heading": {"bold": True, "bottom": 1, "bg_color": "#f2f5f9", "text_wrap": True, "align": "center"},
            "title": {"bold": True, "font_size": 14},
        }
        self._formats: dict[tuple[str, RowStyle], Any] = {}
        for sheet in self.sheets.values():
            sheet.set_column(0, 0, LABEL_WIDTH)
            sheet.set_column(1, 9, COLUMN_WIDTH)
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)

    def get_date_serial(self, index: int) -> int:
        return int(self.timeline.get_label_days(index)) + EPOCH_SERIAL

    def _get_format(self, cell_type: str, style: RowStyle) -> Any:
        key = (cell_type, RowStyle(style.emphasis, style.depth if cell_type == "text" else 0, style.direction))
        if key not in self._formats:
            name = "cost variance" if cell_type == "variance" and style.direction < 0 else cell_type
            indent = {"indent": key[1].depth} if key[1].depth else {}
            self._formats[key] = self.workbook.add_format(self._properties[name] | EMPHASES[style.emphasis] | indent)
        return self._formats[key]

    def write_cell(
        self, sheet_name: str, row: int, column: int, cell_type: str, value: Any, style: RowStyle = PLAIN_ROW
    ) -> None:
        """Write a string, a number or a Formula. NaN leaves the cell empty."""
        sheet, cell_format = self.sheets[sheet_name], self._get_format(cell_type, style)
        if cell_type == "period":
            value = self.get_date_serial(value) if self.has_dates else self.timeline.format_label(value)
        if isinstance(value, str):
            sheet.write_string(row, column, value, cell_format)
        elif math.isfinite(number := value.value if isinstance(value, Formula) else value):
            if cell_type in ("percent", "change", "probability"):
                number /= 100
            if isinstance(value, Formula):
                sheet.write_formula(row, column, value.text, cell_format, number)
            else:
                sheet.write_number(row, column, number, cell_format)

    def write_table(
        self, sheet_name: str, first_row: int, columns: Mapping[str, tuple[str, Any]], styles: Sequence[RowStyle] = ()
    ) -> int:
        """Write `columns`, shaped like `Table.columns`, and return the row at which the next block starts."""
        for column, (heading, (cell_type, values)) in enumerate(columns.items()):
            self.write_cell(sheet_name, first_row, column, "heading", heading)
            for index, value in enumerate(values):
                style = styles[index] if styles else PLAIN_ROW
                self.write_cell(sheet_name, first_row + 1 + index, column, cell_type, value, style)
        return first_row + len(values) + 2

    def write_sentences(self, sheet_name: str, first_row: int, sentences: list[str]) -> int:
        """Write each of `sentences` in a row of wrapped text, and return the row at which the next block starts."""
        sheet = self.sheets[sheet_name]
        for row, sentence in enumerate(sentences, first_row):
            sheet.merge_range(row, 0, row, PARAGRAPH_COLUMNS - 1, "", self._get_format("paragraph", PLAIN_ROW))
            sheet.set_row(row, LINE_HEIGHT * (len(sentence) // PARAGRAPH_LINE_LENGTH + 1))
            self.write_cell(sheet_name, row, 0, "paragraph", sentence)
        return first_row + len(sentences) + 1
