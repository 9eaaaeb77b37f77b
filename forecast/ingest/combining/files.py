"""Parses several files, and decides which of them set the timeline."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from forecast.core.choices import MAX_FILES
from forecast.core.errors import ForecastError
from forecast.core.files import InputFile
from forecast.core.messages import Message
from forecast.core.settings import Reading
from forecast.core.timeline import UNITS, format_day
from forecast.ingest.combining.combined import CombinedFiles, OtherFile
from forecast.ingest.combining.grouping import FileGroup, FileGrouper, is_budget_file
from forecast.ingest.combining.parsing import parse_tables
from forecast.ingest.combining.summary import Role, find_gaps, summarize_file
from forecast.ingest.loaders.files import buffer_stream
from forecast.ingest.parsing import numbers
from forecast.ingest.pipeline import ParsedFile


def is_file_list(source: Any) -> bool:
    """Whether `source` is a list of files or tables, and not one of values."""

    def is_file(item: Any) -> bool:
        if isinstance(item, str):
            return not numbers.is_blank(item) and not numbers.parse_number(item)
        return isinstance(item, Path | bytes | InputFile) or hasattr(item, "read") or hasattr(item, "columns")

    return isinstance(source, list | tuple) and len(source) > 0 and all(map(is_file, source))


def parse_files(
    sources: Sequence[Any], reading: Reading, first_new_index: int | None = None, unordered_count: int = 0
) -> CombinedFiles:
    """Parse and combine `sources`, of which a later one wins where they overlap.

    Args:
        sources: Each an InputFile, or anything else that `read` accepts.
        reading: The parse options of every file that has none of its own.
        first_new_index: From this index on, a mismatch that has a default answer is raised as a question too.
        unordered_count: How many of the last files arrived together. Of those, the one that ends later wins.
    """
    if len(sources) > MAX_FILES:
        problem = f"There are {len(sources):,} files; the limit is {MAX_FILES}."
        raise ForecastError(problem, hint="Export a longer period in each file.", code="too_many_files")
    files = [item if isinstance(item, InputFile) else InputFile(item) for item in sources]
    # A file may be parsed twice, and a stream can be read only once.
    files = [replace(file, source=buffer_stream(file.source)) for file in files]
    tables = parse_tables(files, reading)
    grouper = FileGrouper(len(files) if first_new_index is None else first_new_index)
    ordered_count = len(files) - unordered_count
    unordered = sorted(range(ordered_count, len(files)), key=lambda index: tables[index].last_day)
    for index in (*range(ordered_count), *unordered):
        grouper.add_file(index, tables[index], files[index].options, is_budget_file(tables[index]))

    main_groups = [group for group in grouper.groups if _find_root(group) is grouper.main_group]
    # Of the same series at several frequencies, the files that end last set the timeline.
    main = max(main_groups, key=lambda group: group.table.last_day)
    gaps = find_gaps({index: tables[index] for index in main.file_indexes})
    open_gaps = {index: gap for index, gap in gaps.items() if not files[index].options.follows_closure}
    notes = [
        Message("source.days_not_covered", {"first": format_day(first), "last": format_day(stop - 1)})
        for first, stop in open_gaps.values()
    ]
    others, roles = [], dict[int, Role]()
    for group in grouper.groups:
        is_main = any(group is member for member in main_groups)
        for index in group.file_indexes:
            main_role: Role = "added" if index in grouper.added_indexes else "main"
            roles[index] = main_role if is_main else "budget" if group.is_budget else "joined"
        if group is not main:
            parsed = ParsedFile(group.table.records, has_only_actuals=group.is_budget)
            overlay: Literal["under", "over"] = "over" if group.file_indexes[-1] > main.file_indexes[-1] else "under"
            others.append(OtherFile(group.table.name, parsed, group.is_budget, overlay if is_main else None))
    records = replace(main.table.records, notes=[*main.table.records.notes, *grouper.notes, *notes])
    if len(main.file_indexes) > 1:
        records = replace(records, source=replace(records.source, location=f"{len(main.file_indexes)} files joined"))
    summaries = tuple(summarize_file(table, roles[index], index in gaps) for index, table in enumerate(tables))
    units = [group.table.frequency.get_final_unit(None) for group in main_groups]
    return CombinedFiles(
        records,
        has_only_actuals=all(hasattr(files[index].source, "columns") for index in main.file_indexes),
        others=tuple(others),
        summaries=summaries,
        gaps=tuple(open_gaps.values()),
        default_period=max(units, key=UNITS.index) if len(main_groups) > 1 else None,
    )


def _find_root(group: FileGroup) -> FileGroup:
    return _find_root(group.continues) if group.continues else group
