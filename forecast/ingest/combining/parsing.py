"""Parses each of several files with its own options, and with what the other files show about ambiguous cells."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from forecast.core.errors import AmbiguousError, ForecastError
from forecast.core.files import FileQuestionError, InputFile
from forecast.core.settings import Reading
from forecast.core.timeline import PERIODS_PER_YEAR
from forecast.ingest.combining.tables import FileTable
from forecast.ingest.detection.time_column import find_year
from forecast.ingest.pipeline import get_parse_options, parse_source
from forecast.ingest.transforms.records import Records

# The fields of Reading that files with the same columns have in common, and the values that can be confused.
INHERITED_FIELDS = {"date_order": ("dmy", "mdy"), "decimal": ("point", "comma")}


def parse_tables(files: Sequence[InputFile], reading: Reading) -> list[FileTable]:
    """Return a table for each file. Its own options override those in `reading`."""
    names = [file.get_name(index) for index, file in enumerate(files)]
    readings = [_merge_readings(reading, file.options.reading) for file in files]
    tables: dict[int, FileTable] = {}
    questions: dict[int, AmbiguousError] = {}
    fallback_count = 0
    for index, file in enumerate(files):
        try:
            try:
                records = parse_source(file.source, readings[index]).records
            except ForecastError as error:
                # A sheet or column that is named for all files may exist in only some, such as not in the budget.
                file_reading = file.options.reading
                fallback = replace(readings[index], sheet=file_reading.sheet, period_column=file_reading.period_column)
                if error.code != "unknown_name" or fallback == readings[index]:
                    raise
                readings[index] = fallback
                records = parse_source(file.source, fallback).records
                fallback_count += 1
                is_other_sheet = reading.sheet and len(records.source.choices.get("sheet", ())) > 1
                if fallback_count == len(files) or (is_other_sheet and not FileTable("", records).has_only_plans):
                    raise
            tables[index] = FileTable(names[index], records)
        except AmbiguousError as error:
            questions[index] = error
        except ForecastError as error:
            raise _name_file(error, names[index]) from None
    for index, file in enumerate(files):
        if index in questions:
            others = [tables[other] for other in sorted(tables, key=lambda other: abs(other - index))]
            tables[index] = _answer_from_others(file, index, readings[index], questions[index], others)
        else:
            tables[index] = _align_guesses(file, readings[index], tables[index], [tables[i] for i in range(index)])
    return _date_tables(files, [_label_rows(tables[index], len(files)) for index in range(len(files))])


def _merge_readings(shared: Reading, file_reading: Reading) -> Reading:
    overrides = {name: value for name, value in vars(get_parse_options(file_reading)).items() if value}
    return replace(get_parse_options(shared), **overrides)


def _name_file(error: ForecastError, name: str) -> ForecastError:
    if error.code == "file_not_opened":
        return error
    return ForecastError(f"'{name}' could not be read. {error.problem}", error.hint, code=error.code)


def _has_same_columns(table: FileTable, other: FileTable) -> bool:
    return other.main.name.casefold() in table.measures


def _answer_from_others(
    file: InputFile, index: int, reading: Reading, error: AmbiguousError, others: list[FileTable]
) -> FileTable:
    """Resolve `error` as the nearest file with the same columns was read, or raise it as a question about `file`."""
    name = file.get_name(index)
    guesses = [other.records.source.guesses.get(error.field) for other in others]
    for guess in dict.fromkeys(guess for guess in guesses if guess in INHERITED_FIELDS.get(error.field, ())):
        answer: dict[str, Any] = {error.field: guess}
        answered = replace(reading, **answer)
        try:
            table = FileTable(name, parse_source(file.source, answered).records)
        except AmbiguousError as next_error:
            if next_error.field != error.field:
                return _answer_from_others(file, index, answered, next_error, others)
        except ForecastError:
            continue
        else:
            if any(
                _has_same_columns(table, other) for other, item in zip(others, guesses, strict=True) if item == guess
            ):
                return table
    options = file.options
    answers = {
        description: replace(options, reading=replace(options.reading, **dict[str, Any]({error.field: value})))
        for value, description in error.answers.items()
    }
    flags = [
        f"--for '{name}' {error.field.replace('_', '-')}={value} ({text})" for value, text in error.answers.items()
    ]
    problem, hint = f"In '{name}': {error.problem}", f"Pass {' or '.join(flags)}."
    raise FileQuestionError(problem, hint, code=error.code, file_index=index, answers=answers)


def _align_guesses(file: InputFile, reading: Reading, table: FileTable, earlier: list[FileTable]) -> FileTable:
    """Read `file` with the date order and decimal mark of an earlier one with its columns, if no cell is lost."""
    sibling = next((other for other in reversed(earlier) if _has_same_columns(table, other)), None)
    for name, values in INHERITED_FIELDS.items() if sibling else ():
        file_value, inherited = (item.records.source.guesses.get(name) for item in (table, sibling or table))
        if getattr(reading, name) or file_value == inherited or file_value not in values or inherited not in values:
            continue
        aligned = replace(reading, **dict[str, Any]({name: inherited}))
        try:
            records = parse_source(file.source, aligned).records
        except ForecastError:
            continue
        if _count_cells(records) == _count_cells(table.records):
            reading, table = aligned, replace(table, records=records)
    return table


def _count_cells(records: Records) -> int:
    return sum(int(np.count_nonzero(~np.isnan(measure.values))) for measure in records.measures)


def _label_rows(table: FileTable, file_count: int) -> FileTable:
    """Make the table's row addresses and notes name its file."""
    records = table.records
    if file_count == 1:
        return table
    labeled = replace(
        records,
        blocks=tuple(block._replace(file=table.name) for block in records.blocks),
        excluded=[replace(group, file=table.name) for group in records.excluded],
        notes=[replace(note, parameters=note.parameters | {"in_file": table.name}) for note in records.notes],
    )
    return replace(table, records=labeled)


def _date_tables(files: Sequence[InputFile], tables: list[FileTable]) -> list[FileTable]:
    """Give months without a year the one in the file's options or name. Raises an error if only some have dates."""
    for index, (file, table) in enumerate(zip(files, tables, strict=True)):
        label = find_year(table.name.rsplit(".", 1)[0].replace("_", " ")) if len(files) > 1 else None
        starts_in_january = table.records.ordinals.min() == 0
        year = file.options.year or (label.year if label and starts_in_january else None)
        if year and table.records.style == "named":
            ordinals = table.records.ordinals + year * PERIODS_PER_YEAR[table.records.unit]
            tables[index] = replace(table, records=replace(table.records, style="dated", ordinals=ordinals))
    dated = [table for table in tables if table.records.style == "dated"]
    for index, table in enumerate(tables):
        if dated and table.records.style == "named":
            last = max(int(other.get_periods("year").max()) for other in dated)
            first_period = table.format_period(int(table.records.ordinals.min()), table.records.unit)
            answers = {str(year): replace(files[index].options, year=year) for year in range(last - 1, last + 2)}
            problem = f"'{table.name}' has no year. In which year is its first period, {first_period}?"
            hint = f"Pass --for '{table.name}' year={last}."
            raise FileQuestionError(problem, hint, code="no_year", file_index=index, answers=answers)
        if table.records.style != (dated or tables)[0].records.style:
            problem = f"'{table.name}' and '{(dated or tables)[0].name}' cannot be matched, because one has no dates."
            raise ForecastError(problem, hint="Give it a column of dates, or open it on its own.", code="no_dates")
    return tables
