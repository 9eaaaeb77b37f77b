"""Orders that span several lines: which rows belong together, and which values are the order's and not the line's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from forecast.core.arrays import Bools, Floats, Ints
from forecast.ingest.detection import relations
from forecast.ingest.detection.headings import MONEY_SCORE, interpret_heading
from forecast.ingest.detection.measures import MAX_RELATED_COLUMNS
from forecast.ingest.loaders.sheets import TextArray
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.categories import BLANK, CategoryColumns
from forecast.ingest.transforms.keys import encode_identifiers, find_first_rows
from forecast.ingest.transforms.records import Records

# A property of orders holds for this share of their further lines.
MIN_LINE_SHARE = 0.95
MAX_MEAN_LINES, MAX_FACTOR_COLUMNS = 20, 8
# An order's total is within this factor of its lines' sum, which lacks shipping, tax and discounts.
MAX_TOTAL_RATIO = 1.5
# Orders of several lines are this much larger than orders of one, while their lines are not.
MIN_ORDER_GROWTH = 1.3
MIN_DISTINCT_TOTAL_SHARE = 0.5
# By column name: its cells, and for each sampled row the first sampled row with the same cell.
KeyColumns = dict[str, tuple[TextArray, Ints]]


def list_key_columns(records: Records, labels: CategoryColumns) -> KeyColumns:
    """Return the columns that may identify an order or invoice: those whose values each have a few rows."""
    sample = labels.sample_rows
    keys = {name: (text, labels.sample_text(name)) for name, text in labels.texts.items()}
    for measure in records.measures[:MAX_RELATED_COLUMNS]:
        if interpret_heading(measure.name).score < MONEY_SCORE and relations.is_identifier(measure.values[sample]):
            numbers = pa.array(measure.values, from_pandas=True)
            keys[measure.name] = numbers, numbers.take(sample)
    columns = {}
    for name, (text, sampled) in keys.items():
        codes = encode_identifiers(sampled)
        filled_count, key_count = np.count_nonzero(codes >= 0), len(np.unique(codes[codes >= 0]))
        is_filled = filled_count >= relations.MIN_SHARE * len(codes)
        if (
            is_filled
            and 1 < key_count < filled_count <= MAX_MEAN_LINES * key_count
            and not keywords.is_date_heading(name)
        ):
            columns[name] = text, find_first_rows(codes)
    return columns


@dataclass(frozen=True)
class Orders:
    column: str
    keys: TextArray
    # The measures that have a value only on an order's first line.
    first_line_measures: list[str]
    # The measures that repeat on each line, with whether that is certain to be the order's value.
    repeated_measures: dict[str, bool]
    # The text columns that are filled only on an order's first line.
    first_line_labels: list[str]

    @cached_property
    def first_rows(self) -> Ints:
        return find_first_rows(encode_identifiers(self.keys))

    @property
    def order_measures(self) -> list[str]:
        return [*self.first_line_measures, *(name for name, is_certain in self.repeated_measures.items() if is_certain)]

    def varies_within_orders(self, codes: Ints) -> bool:
        return bool((codes != codes[self.first_rows]).any())

    def find_repeats(self, rows: Bools, values: Floats) -> Bools:
        """Return those of `rows` that have the same value as an earlier one in their order."""
        first_rows = find_first_rows(np.where(rows, self.first_rows, -1))
        repeats: Bools = (first_rows != np.arange(len(rows))) & (values == values[first_rows])
        return repeats


def detect_orders(records: Records, labels: CategoryColumns, key_columns: KeyColumns) -> Orders | None:
    """Return the orders of a table in which rows with one identifier have one date."""
    sample = labels.sample_rows
    days, positions = records.ordinals[sample], np.arange(len(sample))
    candidates = [
        name
        for name, (_, first_rows) in key_columns.items()
        if (days == days[first_rows])[first_rows != positions].mean() >= MIN_LINE_SHARE
    ]
    if not candidates:
        return None
    column = max(candidates, key=lambda name: (name in keywords.DOCUMENT, len(np.unique(key_columns[name][1]))))
    keys, first_rows = key_columns[column]
    is_further_line = first_rows != positions

    def is_on_first_line(is_filled: Bools) -> bool:
        return bool(
            is_filled[first_rows[is_further_line]].any() and (~is_filled[is_further_line]).mean() >= MIN_LINE_SHARE
        )

    sampled = {item.name: item.values[sample] for item in records.measures[:MAX_RELATED_COLUMNS] if item.name != column}
    first_line_measures = [name for name, values in sampled.items() if is_on_first_line(~np.isnan(values))]
    repeated = {
        name: values
        for name, values in sampled.items()
        if (is_tested := is_further_line & (np.abs(values) > 0)).any()
        and (values == values[first_rows])[is_tested].mean() >= MIN_LINE_SHARE
    }
    lines = [values for name, values in sampled.items() if name not in repeated and name not in first_line_measures]
    line_amounts = [
        *lines,
        *(left * right for index, left in enumerate(lines[:MAX_FACTOR_COLUMNS]) for right in lines[:index]),
    ]
    certainties = {name: _classify_repeats(name, values, first_rows, line_amounts) for name, values in repeated.items()}
    # Where one column is certainly the order's, so are the others that repeat, such as its shipping.
    is_certain = any(certainties.values())
    repeated_measures = {
        name: is_certain for name, certainty in certainties.items() if certainty is not None or is_certain
    }
    first_line_labels = [
        name for name in labels.texts if is_on_first_line(~labels.get_sample(name).match_rows([BLANK]))
    ]
    return Orders(column, keys, first_line_measures, repeated_measures, first_line_labels)


def _classify_repeats(name: str, values: Floats, first_rows: Ints, line_amounts: list[Floats]) -> bool | None:
    """Return True if `values` are order totals, False if they may be, and None if equal lines explain them."""
    line_counts = np.bincount(first_rows, minlength=len(values))
    is_single, is_multiple = (line_counts == 1) & (values > 0), (line_counts > 1) & (values > 0)
    if not is_multiple.any():
        return None
    for amounts in line_amounts:
        ratios = np.bincount(first_rows, np.nan_to_num(amounts), len(values))[is_multiple] / values[is_multiple]
        if (np.abs(ratios - 1) < 1 - 1 / MAX_TOTAL_RATIO).mean() >= relations.MIN_SHARE and not relations.is_count(
            values
        ):
            return True
    is_larger = is_single.any() and values[is_multiple].mean() > MIN_ORDER_GROWTH * values[is_single].mean()
    is_varied = len(np.unique(values[is_multiple])) > max(MIN_DISTINCT_TOTAL_SHARE * is_multiple.sum(), 1)
    if name in keywords.DOCUMENT and interpret_heading(name).kind == "flow" and (is_varied or is_larger):
        return True
    if (
        relations.is_count(values)
        or not (is_varied or is_larger)
        or interpret_heading(name).kind in ("price", "balance")
    ):
        return None
    return bool(is_larger and is_varied and is_multiple.sum() >= relations.MIN_LOOSE_ROWS)
