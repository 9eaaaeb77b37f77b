"""From a spreadsheet to a Dataset: bytes, then cells, then tables, then records, then series."""

import datetime
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from forecast.core.dataset import Dataset
from forecast.core.reconciliation import Reconciliation
from forecast.core.settings import Reading
from forecast.ingest.detection.questions import raise_first_question
from forecast.ingest.loaders.files import buffer_stream, load_sheets
from forecast.ingest.loaders.files import read_bytes as read_bytes
from forecast.ingest.transforms import details, merge
from forecast.ingest.transforms.assembly import Assembly
from forecast.ingest.transforms.categories import CategoryColumns
from forecast.ingest.transforms.reconciliation import reconcile_series, summarize_exclusions
from forecast.ingest.transforms.records import Records


@dataclass(frozen=True)
class ParsedFile:
    """The slow half of reading. The page keeps it, so that a new filter or period does not parse the file again."""

    records: Records
    # Set for a pandas object, which has no zeros typed ahead and no periods that are still to come.
    has_only_actuals: bool = False

    @cached_property
    def labels(self) -> CategoryColumns:
        return CategoryColumns.from_records(self.records)

    def build_dataset(self, reading: Reading, today: datetime.date | None = None) -> Dataset:
        """Raises AmbiguousError where a plausible alternative to a guess changes the numbers."""
        result = self._assemble_or_ask(reading, today)
        notes, exclusions = summarize_exclusions(self.records, result, reading)
        dataset = result.dataset
        return replace(dataset, notes=(*dataset.notes, *notes), source=replace(dataset.source, exclusions=exclusions))

    def reconcile_series(
        self, reading: Reading, name: str | None, today: datetime.date | None = None
    ) -> Reconciliation:
        return reconcile_series(self.records, self._assemble_or_ask(reading, today), reading, name)

    def _assemble_or_ask(self, reading: Reading, today: datetime.date | None) -> Assembly:
        cutoff_date = None if self.has_only_actuals else today or datetime.date.today()

        def assemble_records(options: Reading) -> Assembly:
            return details.assemble_with_details(self.records, self.labels, options, cutoff_date)

        result = assemble_records(reading)
        raise_first_question(result, reading, assemble_records)
        return result


def get_parse_options(reading: Reading) -> Reading:
    """Return the options that `parse_file` depends on."""
    return Reading(reading.sheet, reading.period_column, reading.date_order, reading.decimal, encoding=reading.encoding)


def parse_file(data: bytes, reading: Reading) -> ParsedFile:
    return ParsedFile(merge.merge_sheets(load_sheets(data, reading.encoding), reading))


def parse_source(source: Any, reading: Reading) -> ParsedFile:
    """Parse anything that `read` accepts."""
    if isinstance(source, str | Path):
        return parse_file(read_bytes(Path(source)), reading)
    if isinstance(source := buffer_stream(source), bytes):
        return parse_file(source, reading)
    if callable(source):
        return parse_file(source(), reading)
    if isinstance(source, list | tuple):
        from forecast.ingest.combining import files

        if files.is_file_list(source):
            return files.parse_files(source, reading)
    from forecast.ingest.loaders.dataframe import load_dataframe

    table = load_dataframe(source, reading)
    records = table if isinstance(table, Records) else merge.merge_sheets([table], reading)
    return ParsedFile(records, has_only_actuals=True)


def read(source: Any, reading: Reading | None = None, today: datetime.date | None = None) -> Dataset:
    """Read a table into series over consecutive periods.

    Args:
        source: A path, bytes, an open file, a list, or a pandas Series or DataFrame. A list of files is combined.
        reading: Overrides for what is inferred.
        today: The date after which a file's periods are not actuals; by default the current date.

    >>> dataset = read(b"Month,Sales\\n2024-01,$80\\n2024-02,$95\\n")
    >>> dataset.series[0].name, dataset.series[0].currency, dataset.values.tolist()
    ('Sales', '$', [[80.0, 95.0]])
    """
    reading = reading or Reading()
    return parse_source(source, reading).build_dataset(reading, today)
