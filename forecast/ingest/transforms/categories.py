"""A table's text columns as categories, and the filters on them."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from forecast.core.arrays import Bools, Ints
from forecast.core.errors import ForecastError
from forecast.core.messages import Message
from forecast.core.text import resolve_name
from forecast.ingest.loaders.sheets import TextArray, combine_chunks, dictionary_encode
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.records import Records

BLANK = "(blank)"
# A column groups rows if at most this share of its cells are distinct.
MAX_DISTINCT_SHARE = 0.8
# Relations are searched for in this many runs of consecutive rows, spread over the table.
SAMPLE_RUNS, SAMPLE_RUN_LENGTH = 8, 250


@dataclass(frozen=True)
class CategoricalColumn:
    """The distinct values of a column, and each row's index into them."""

    names: list[str]
    codes: Ints

    @staticmethod
    def from_text(text: TextArray) -> "CategoricalColumn":
        """Cells that differ only in case or spacing are one category."""
        cells, codes = dictionary_encode(text)
        spellings: dict[str, tuple[int, str]] = {}
        names = [" ".join(cell.split()) or BLANK for cell in cells]
        merged_codes = [spellings.setdefault(name.casefold(), (len(spellings), name))[0] for name in names]
        if len(spellings) < len(cells):
            codes = np.array(merged_codes)[codes]
        return CategoricalColumn([name for _, name in spellings.values()], codes)

    def match_rows(self, names: Collection[str]) -> Bools:
        selected = set(names)
        mask: Bools = np.array([name in selected for name in self.names], dtype=bool)[self.codes]
        return mask

    def restrict_to(self, rows: Bools) -> "CategoricalColumn":
        """Return a column that names only the categories in `rows`. The codes of other rows are meaningless."""
        return self if rows.all() else self.drop_unused(self.codes[rows])

    def drop_unused(self, used_codes: Ints) -> "CategoricalColumn":
        is_present = np.bincount(used_codes, minlength=len(self.names)) > 0
        names = [name for name, present in zip(self.names, is_present, strict=True) if present]
        return CategoricalColumn(names, (is_present.cumsum() - 1).clip(0)[self.codes])


@dataclass(frozen=True)
class CategoryColumns:
    """A table's text columns, each encoded when it is first needed."""

    texts: dict[str, TextArray]
    row_count: int
    _encoded: dict[str, CategoricalColumn] = field(default_factory=dict)
    _samples: dict[str, CategoricalColumn] = field(default_factory=dict)

    @staticmethod
    def from_records(records: Records) -> "CategoryColumns":
        return CategoryColumns(records.labels, len(records.ordinals))

    def __getitem__(self, column: str) -> CategoricalColumn:
        if column not in self._encoded:
            self._encoded[column] = CategoricalColumn.from_text(self.texts[column])
        return self._encoded[column]

    @cached_property
    def sample_rows(self) -> Ints:
        if self.row_count <= SAMPLE_RUNS * SAMPLE_RUN_LENGTH:
            return np.arange(self.row_count)
        starts = np.linspace(0, self.row_count - SAMPLE_RUN_LENGTH, SAMPLE_RUNS).astype(np.int64)
        return (starts[:, None] + np.arange(SAMPLE_RUN_LENGTH)).ravel()

    def sample_text(self, column: str) -> TextArray:
        """Return the cells of `sample_rows`. `take` would copy the whole column first."""
        starts = self.sample_rows[::SAMPLE_RUN_LENGTH].tolist()
        return pa.concat_arrays(
            [combine_chunks(self.texts[column][start : start + SAMPLE_RUN_LENGTH]) for start in starts]
        )

    def get_sample(self, column: str) -> CategoricalColumn:
        if len(self.sample_rows) == self.row_count:
            return self[column]
        if column not in self._samples:
            self._samples[column] = CategoricalColumn.from_text(self.sample_text(column))
        return self._samples[column]

    @cached_property
    def repeating(self) -> list[str]:
        """The columns that group rows, unlike identifiers, dates and free text."""

        def is_repeating(column: str) -> bool:
            sample = self.get_sample(column)
            filled_codes = sample.codes[~sample.match_rows([BLANK])]
            return 0 < len(np.unique(filled_codes)) <= max(MAX_DISTINCT_SHARE * len(filled_codes), 1)

        return [name for name in self.texts if not keywords.is_date_heading(name) and is_repeating(name)]

    @cached_property
    def dimensions(self) -> list[str]:
        """The repeating columns that have more than one value."""
        return [name for name in self.repeating if len(self.get_sample(name).names) > 1]

    def has_many_groups(self, column: str) -> bool:
        """Whether a column that is not `repeating` has values that recur far apart, as customers do."""
        if column in self.repeating or keywords.is_date_heading(column) or column in keywords.DOCUMENT:
            return False
        sample = self.get_sample(column)
        codes = sample.codes[~sample.match_rows([BLANK])]
        return int(np.count_nonzero(np.diff(codes))) + 1 > len(np.unique(codes)) > 1

    def fill_from_rows(self, columns: list[str], source_rows: Ints) -> "CategoryColumns":
        """Return a copy in which each blank of `columns` takes the value of its row in `source_rows`."""
        encoded, samples = dict(self._encoded), dict(self._samples)
        for name in columns:
            column = self[name]
            codes = np.where(column.match_rows([BLANK]), column.codes[source_rows], column.codes)
            encoded[name] = CategoricalColumn(column.names, codes).drop_unused(codes)
            samples[name] = CategoricalColumn(encoded[name].names, encoded[name].codes[self.sample_rows])
        return replace(self, _encoded=encoded, _samples=samples)

    def find_columns(self, matcher: keywords.KeywordMatcher) -> list[str]:
        return [name for name in self.texts if name in matcher]

    def resolve_column(self, name: str) -> str:
        return resolve_name(name, self.texts, "category column")


def apply_filters(
    labels: CategoryColumns, filters: tuple[tuple[str, str], ...], row_count: int
) -> tuple[Bools, list[Message]]:
    """Return the rows that pass `filters`, and a note for each filtered column."""
    values_by_column: dict[str, list[str]] = {}
    for name, value in filters:
        column = labels.resolve_column(name)
        values_by_column.setdefault(column, []).append(resolve_name(value, labels[column].names, f"{column} called"))
    rows, notes = np.ones(row_count, dtype=bool), []
    for column, values in values_by_column.items():
        rows &= labels[column].match_rows(values)
        notes.append(Message("source.filter", {"column": column, "values": values}))
    if not rows.any():
        raise ForecastError("No row passes all the filters.", hint="Remove one of them.", code="empty_filter")
    return rows, notes
