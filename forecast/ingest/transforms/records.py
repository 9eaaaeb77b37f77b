"""The dated rows of a table, with their amounts as numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints
from forecast.core.choices import Unit
from forecast.core.dataset import Source
from forecast.core.messages import Message
from forecast.core.timeline import Style
from forecast.ingest.loaders.sheets import TextArray
from forecast.ingest.parsing.dates import Period
from forecast.ingest.transforms.excluded_rows import (
    ExcludedRows,
    format_row_address,
)


# Not frozen, which would make it five times as slow to create for each of thousands of columns.
@dataclass(slots=True)
class Measure:
    """A numeric column. `values` has shape (rows,), and is NaN where a row has no number."""

    name: str
    values: Floats
    currency: str = ""
    # Shape (rows,), if the rows are in different currencies.
    currency_of_row: Any = None
    is_percent: bool = False
    section: str = ""


class RowBlock(NamedTuple):
    """The records from index `start` to the next block come from one table."""

    start: int = 0
    sheet: str = ""
    is_transposed: bool = False
    # Set if there are several files.
    file: str = ""


@dataclass(frozen=True)
class Records:
    """The dated rows of one or more tables. Arrays, measures and labels have an entry for each row."""

    unit: Unit
    style: Style
    ordinals: Ints
    is_planned: Bools
    measures: list[Measure]
    labels: dict[str, TextArray]
    title: str = ""
    notes: list[Message] = field(default_factory=list)
    source: Source = field(default_factory=Source)
    # Measures and labels, from left to right.
    column_names: list[str] = field(default_factory=list)
    # Each row's one-based number in its sheet: a column number in a transposed block. Empty if there is no file.
    row_numbers: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    blocks: tuple[RowBlock, ...] = (RowBlock(),)
    # The table's other rows that have an amount.
    excluded: list[ExcludedRows] = field(default_factory=list)
    # The spans of days that stand for a month, such as Apr 1-5.
    partial_months: tuple[Period, ...] = ()
    # The units that each row's label covers: 6 for half-years.
    span: int = 1

    def format_row(self, index: int) -> str:
        """Return the location in the file of the row at `index`, such as "Sheet 'Orders', row 12"."""
        block = next(block for block in reversed(self.blocks) if block.start <= index)
        number = int(self.row_numbers[index]) if len(self.row_numbers) else index + 1
        return format_row_address(block.sheet, number, block.is_transposed, block.file)

    def filter_rows(self, rows: Bools) -> Self:
        if rows.all():
            return self

        def filter_measure(measure: Measure) -> Measure:
            currencies = None if measure.currency_of_row is None else measure.currency_of_row[rows]
            return replace(measure, values=measure.values[rows], currency_of_row=currencies)

        return replace(
            self,
            ordinals=self.ordinals[rows],
            is_planned=self.is_planned[rows],
            measures=list(map(filter_measure, self.measures)),
            labels={name: text.filter(rows) for name, text in self.labels.items()},
            row_numbers=self.row_numbers[rows] if len(self.row_numbers) else self.row_numbers,
            blocks=tuple(block._replace(start=int(np.count_nonzero(rows[: block.start]))) for block in self.blocks),
        )

    def rename_columns(self, new_names: Mapping[str, str]) -> Self:
        """`new_names` has an entry for each measure and label."""
        return replace(
            self,
            measures=[replace(measure, name=new_names[measure.name]) for measure in self.measures],
            labels={new_names[name]: text for name, text in self.labels.items()},
            column_names=[new_names.get(name, name) for name in self.column_names],
            excluded=[group.rename_measures(new_names) for group in self.excluded],
        )
