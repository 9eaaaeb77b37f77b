"""Removes the time of day from a column of timestamps, which keeps the local date and leaves few distinct cells."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forecast.core.arrays import Ints
from forecast.ingest.loaders.sheets import TextArray, combine_chunks, dictionary_encode, sample_cells
from forecast.ingest.parsing.dates import TIME_PATTERN

# A numeric date and the character after it fit in this many bytes.
PREFIX_LENGTH = 11
NUMERIC_DATE = r"^(?P<date>\d{1,4}[./-]\d\d?[./-]\d{1,4})[ T,]"


def encode_dates(text: TextArray) -> tuple[list[str], Ints]:
    """Return the distinct cells of `text` without their times, and each row's index into them, of shape (rows,)."""
    timestamps = [cell for cell in sample_cells(text) if re.search(TIME_PATTERN, cell)]
    if not timestamps:
        return dictionary_encode(text)
    if not all(re.match(NUMERIC_DATE, cell) for cell in timestamps):
        return _encode_by_pattern(text)
    # A regular expression is slow on every row, so it is applied only to the distinct prefixes.
    prefixes = pc.binary_slice(text.fill_null("").cast(pa.binary()), 0, PREFIX_LENGTH)
    encoded = combine_chunks(prefixes.dictionary_encode())
    matches = pc.struct_field(pc.extract_regex(encoded.dictionary, NUMERIC_DATE), "date")
    cells, prefix_codes = dictionary_encode(matches.cast(pa.string()))
    codes = prefix_codes[encoded.indices.to_numpy()]
    if matches.null_count:
        is_unmatched = codes == cells.index("")
        other_cells, other_codes = _encode_by_pattern(text.filter(is_unmatched))
        code_by_cell = {cell: code for code, cell in enumerate(dict.fromkeys(cells + other_cells))}
        codes[is_unmatched] = np.array([code_by_cell[cell] for cell in other_cells])[other_codes]
        cells = list(code_by_cell)
    return cells, codes


def _encode_by_pattern(text: TextArray) -> tuple[list[str], Ints]:
    return dictionary_encode(pc.replace_substring_regex(text, TIME_PATTERN, "", max_replacements=1))
