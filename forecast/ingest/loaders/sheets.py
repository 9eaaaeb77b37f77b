"""A grid of text cells, which every loader returns."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forecast.ingest.loaders.limits import MEMORY_PER_STRING, MEMORY_PER_TEXT_BYTE, reserve_memory, reserve_table

TextArray = Any  # a pyarrow array of strings
SAMPLE_RUN_COUNT = 8


@dataclass(frozen=True)
class Sheet:
    """Columns of equal length. A cell is null where its line of text ended early, and "" where it is empty."""

    name: str
    columns: list[TextArray]
    # The delimiter of a text file. It is "" for a workbook.
    delimiter: str = ""
    # The offsets and transposition of a slice, so that addresses refer to the original file.
    top: int = 0
    left: int = 0
    is_transposed: bool = False
    # The encoding of a text file that is not plain ASCII.
    encoding: str = ""

    @property
    def height(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def format_address(self, row: int, column: int) -> str:
        """Return the A1 address, in the original file, of the cell at the zero-based `row` and `column`."""
        row, column = (column, row) if self.is_transposed else (row, column)
        prefix = f"Sheet '{self.name}', " if self.name else ""
        return f"{prefix}{get_column_letters(self.left + column)}{self.top + row + 1}"

    def get_head(self, rows: int, columns: int | None = None) -> list[list[str]]:
        """Return the stripped cells of the first `rows` rows and `columns` columns, row by row."""
        texts = [[(cell or "").strip() for cell in column[:rows].to_pylist()] for column in self.columns[:columns]]
        return [list(row) for row in zip(*texts, strict=True)]

    def slice_rows(self, start: int, stop: int) -> Self:
        sliced = replace(self, columns=[column[start:stop] for column in self.columns])
        return replace(sliced, left=self.left + start) if self.is_transposed else replace(sliced, top=self.top + start)

    def transpose_cells(self) -> Self:
        width = len(self.columns)
        reserve_table(sum(column.nbytes for column in self.columns), [(width, self.height)])
        order = np.arange(width * self.height).reshape(width, -1).T.ravel()
        cells = pa.concat_arrays([combine_chunks(column) for column in self.columns]).take(order)
        columns = [cells[start : start + width] for start in range(0, len(cells), width)]
        return replace(self, columns=columns, is_transposed=True)


def combine_chunks(text: TextArray) -> TextArray:
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def dictionary_encode(text: TextArray) -> tuple[list[str], Any]:
    """Return the distinct cells, and each row's index into them, of shape (rows,)."""
    encoded = combine_chunks(text.fill_null("").dictionary_encode())
    distinct = encoded.dictionary
    reserve_memory(MEMORY_PER_STRING * len(distinct) + MEMORY_PER_TEXT_BYTE * distinct.nbytes)
    return distinct.to_pylist(), encoded.indices.to_numpy()


def sample_cells(text: TextArray, count: int = 200) -> list[str]:
    """Return up to `count` non-empty cells, in short runs spaced evenly from the first row to the last."""
    last_start = len(text) - count // SAMPLE_RUN_COUNT
    starts = [0] if len(text) <= count else np.linspace(0, last_start, SAMPLE_RUN_COUNT).astype(int).tolist()
    cells = (cell for start in starts for cell in text[start : start + count // len(starts)].to_pylist())
    non_empty = [cell.strip() for cell in cells if cell and not cell.isspace()]
    if non_empty or len(text) <= count:
        return non_empty
    return [cell.strip() for cell in text.filter(pc.not_equal(text, ""))[:count].to_pylist() if cell.strip()]


def get_column_letters(column: int) -> str:
    return (get_column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
