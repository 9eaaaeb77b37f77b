"""The choice of a text file's delimiter."""

import csv
import re
from collections import Counter
from itertools import pairwise

# In order of precedence at equal scores: the later ones also occur inside dates, amounts and names.
DELIMITERS = ("\t", ";", "|", ", ", ",")
_NUMBER = r"[^\w,;|\t]*\d{1,3}((,\d{3})*(\.\d+)?|(\.\d{3})*,\d+)[^\w,;|\t]*"
# A cell that needs no further splitting: any commas are punctuation, or are inside one number.
_ATOMIC_CELL = re.compile(r"([^,;|\t]|, )*|[^\d,;|\t]*\d[\d.\s']*(,\d{2,3})*,\d+(\.\d+)?[^\d,;|\t]*")
_SCORED_CELL_COUNT = 2000


def detect_delimiter(lines: list[str]) -> str:
    """Return the member of DELIMITERS that splits `lines` into the most consistent table. One column gives a tab."""
    if _is_number_column(lines):
        return "\t"
    return max(DELIMITERS, key=lambda delimiter: _score_table(split_rows(lines, delimiter)))


def split_rows(lines: list[str], delimiter: str) -> list[list[str]]:
    """Return the cells of each non-empty row. A delimiter's trailing space is required, not optional."""
    if len(delimiter) > 1:
        lines, delimiter = [line.replace(delimiter, "\x1f") for line in lines], "\x1f"
    return [row for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True) if row]


def _score_table(rows: list[list[str]]) -> float:
    """Return the number of rows of the modal width, times the squared share of their cells that are atomic."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    [(width, row_count)] = widths.most_common(1)
    cells = [cell for row in rows if len(row) == width for cell in row][:_SCORED_CELL_COUNT]
    # Smoothed, so that a table with no atomic cell still beats no table.
    atomic_share = (1 + len(list(filter(_ATOMIC_CELL.fullmatch, cells)))) / (1 + len(cells))
    return row_count * atomic_share**2


def _is_number_column(lines: list[str]) -> bool:
    """Whether every comma is inside a number, as in 1,200, and not after a row number 1, 2, 3."""
    non_empty = [line.strip() for line in lines if line.strip()]
    has_header = bool(non_empty) and not re.search(r"[,;\t|]", non_empty[0])
    body = non_empty[1:] if has_header else non_empty
    if not all(re.fullmatch(_NUMBER, line) for line in body):
        return False
    prefixes = [float(re.sub(r"\D", "", line.split(",")[0])) for line in body]
    increments = [current - previous for previous, current in pairwise(prefixes)]
    return has_header or increments.count(1) < len(body) / 2
