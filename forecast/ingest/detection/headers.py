"""Finds a table's header row, and its column names, among the rows above its body."""

import re
from collections import Counter
from typing import NamedTuple

from forecast.ingest.detection.time_column import MAX_HEADING_ROWS, find_year, is_word
from forecast.ingest.parsing import numbers, periods

MAX_TIME_HEADING_LENGTH = 30
_SERIES_CODE = re.compile(r"[A-Z]{1,4}\d{5,}[A-Z]?")


class _HeaderRank(NamedTuple):
    """The evidence that a row is the header, the strongest first."""

    name_count: int
    has_time_heading: bool
    is_below_blank_rows: bool
    position: int


def find_header_row(rows: list[list[str]], time_index: int | None) -> int | None:
    """Return the index of the row that names the most columns. Titles, units and second header rows name fewer.

    Args:
        rows: The rows above the body.
        time_index: The index of the time column, if there is one.
    """
    last_blank_row = max((row for row in range(len(rows) - 1) if not any(rows[row])), default=-1)

    def rank_row(row: int) -> _HeaderRank:
        corner = "" if time_index is None else rows[row][time_index]
        cells = [cell for index, cell in enumerate(rows[row]) if cell and index != time_index]
        has_time_heading = (
            periods.is_time_heading(corner) and len(corner) < MAX_TIME_HEADING_LENGTH and not corner.endswith(":")
        )
        # Years are names, and so is any number beside the time heading.
        has_numeric_names = (has_time_heading and not any(map(is_word, cells))) or all(map(find_year, cells))
        names = set(cells if has_numeric_names else filter(is_word, cells))
        return _HeaderRank(len(names), has_time_heading, row > last_blank_row, row if time_index is None else -row)

    ranks = {row: rank_row(row) for row in range(len(rows))[-MAX_HEADING_ROWS:]}
    best = max(ranks, key=ranks.__getitem__, default=None)
    if best is not None and _has_only_codes(rows[best], time_index):
        # Statistics offices put a row of series ids under the descriptions.
        width = len([cell for index, cell in enumerate(rows[best]) if cell and index != time_index])
        descriptions = (row for row in ranks if row < best and len(list(filter(None, rows[row]))) >= width)
        return next((row for row in descriptions if ranks[row].name_count > 1), best)
    if best is None or not ranks[best].name_count:
        return None
    has_subheadings = best + 1 in ranks and ranks[best + 1].name_count > 1
    return best + 1 if has_subheadings and _spans_columns(rows[best], rows[best + 1], time_index) else best


def _spans_columns(groups: list[str], names: list[str], time_index: int | None) -> bool:
    """Whether `groups` are merged cells, each above several of `names`."""
    group_indexes, name_indexes = (
        {index for index, cell in enumerate(cells) if index != time_index and is_word(cell)}
        for cells in (groups, names)
    )
    return all({index, index + 1} <= name_indexes and index + 1 not in group_indexes for index in group_indexes)


def _has_only_codes(cells: list[str], time_index: int | None) -> bool:
    names = [cell for index, cell in enumerate(cells) if cell and index != time_index]
    return bool(names) and all(map(_SERIES_CODE.fullmatch, names))


def read_column_names(rows: list[list[str]], header_row: int, is_transposed: bool) -> tuple[list[str], list[str]]:
    """Return each column's name and currency. The other header rows fill in blank names and qualify duplicates."""
    start = header_row
    while start and any(rows[start - 1][1:]):
        start -= 1
    above, below = rows[0 if is_transposed else start : header_row], rows[header_row + 1 :]
    other_rows = above + below
    names = [
        " ".join((name or next((cells[index] for cells in other_rows if is_word(cells[index])), "")).split())
        for index, name in enumerate(rows[header_row])
    ]
    for cells in below + above[::-1]:
        qualifiers = cells if is_transposed else _fill_merged_cells(cells)
        qualifier_counts = Counter(name for name, _ in set(zip(names, qualifiers, strict=True)))
        for index, (name, qualifier) in enumerate(zip(names, qualifiers, strict=True)):
            is_distinguished = name and qualifier_counts[name] > 1 and qualifier != name
            if is_distinguished and (is_word(qualifier) or find_year(qualifier)):
                names[index] = f"{' '.join(qualifier.split())}: {name}"
    columns = zip(rows[header_row], *other_rows, strict=True)
    return names, [next(filter(None, map(numbers.find_currency, cells)), "") for cells in columns]


def _fill_merged_cells(cells: list[str]) -> list[str]:
    """A merged cell is stored in the first column that it spans."""
    previous = ""
    return [previous := cell or previous for cell in cells]


def deduplicate_names(names: list[str], sections: list[str]) -> list[str]:
    """Prefix each repeated name with its section, and number any that still repeats."""
    unique_names: dict[str, None] = {}
    counts: Counter[str] = Counter()
    for name, section in zip(names, sections, strict=True):
        base = f"{section}: {name}" if name in unique_names and section not in ("", name) else name
        name = base
        while name in unique_names:
            counts[base] += 1
            name = f"{base} ({counts[base] + 1})"
        unique_names[name] = None
    return list(unique_names)
