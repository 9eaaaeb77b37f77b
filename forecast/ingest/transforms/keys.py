"""Integer keys that group or match rows. Every array has shape (rows,)."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forecast.core.arrays import Bools, Floats, Ints
from forecast.ingest.loaders.sheets import TextArray, combine_chunks


def encode_values(values: Any) -> Ints:
    return np.asarray(pc.dictionary_encode(values).indices, dtype=np.int64)


def combine_keys(first: Ints, *others: Ints) -> Ints:
    keys = encode_values(first)
    for other in others:
        keys = encode_values(keys * (int(other.max()) + 1) + other)
    return keys


def is_unique(keys: Ints) -> bool:
    return bool(np.bincount(keys).max(initial=0) <= 1)


def number_occurrences(keys: Ints) -> Ints:
    """Return 0 for the first row with each key, 1 for the second, and so on."""
    order = np.argsort(keys, kind="stable")
    occurrences = np.empty(len(keys), dtype=np.int64)
    occurrences[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return occurrences


def find_first_rows(codes: Ints) -> Ints:
    """Return, for each row, the index of the first row with the same code. A negative code matches no other."""
    rows = np.arange(len(codes))
    first_rows = np.zeros(codes.max() + 2, dtype=np.int64)
    first_rows[codes[::-1]] = rows[::-1]
    return np.where(codes < 0, rows, first_rows[codes])


def encode_identifiers(keys: TextArray) -> Ints:
    """Return a code for each identifier, and -1 for a blank, without creating a Python string for each."""
    encoded = combine_chunks(keys.dictionary_encode())
    codes = encoded.indices.fill_null(-1).to_numpy().astype(np.int64)
    blank_code = encoded.dictionary.index("").as_py() if pa.types.is_string(keys.type) else -1
    return np.where(codes == blank_code, -1, codes)


def match_one_to_one(values: Floats, rows: Bools, others: Floats) -> Bools:
    """Return those of `rows` whose value equals one of `others`, each of which matches at most one row."""
    matches, count = rows.copy(), np.count_nonzero(rows)
    codes = encode_values(np.concatenate([values[rows], others]))
    matches[rows] = number_occurrences(codes[:count]) < np.bincount(codes[count:], minlength=len(codes))[codes[:count]]
    return matches
