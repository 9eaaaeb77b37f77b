"""Stacks the records of several tables."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from forecast.ingest.loaders.sheets import combine_chunks
from forecast.ingest.transforms.records import Measure, Records


def concatenate_tables(tables: list[Records]) -> Records:
    """Stack the rows of `tables`. Measures are matched by name, ignoring case."""
    if len(tables) == 1:
        return tables[0]
    offsets = np.cumsum([0, *(len(table.ordinals) for table in tables)]).tolist()
    measures: dict[str, Measure] = {}
    excluded = []
    for table, start, stop in zip(tables, offsets, offsets[1:], strict=False):
        for measure in table.measures:
            key = measure.name.casefold()
            if key not in measures:
                measures[key] = replace(measure, values=np.full(offsets[-1], np.nan), currency_of_row=None)
            measures[key] = _insert_rows(measures[key], slice(start, stop), measure)
        new_names = {measure.name: measures[measure.name.casefold()].name for measure in table.measures}
        excluded += [group.rename_measures(new_names) for group in table.excluded]
    labels = {
        name: pa.concat_arrays(
            [combine_chunks(table.labels.get(name, pa.nulls(len(table.ordinals), pa.string()))) for table in tables]
        )
        for name in dict.fromkeys(name for table in tables for name in table.labels)
    }
    return replace(
        tables[0],
        ordinals=np.concatenate([table.ordinals for table in tables]),
        is_planned=np.concatenate([table.is_planned for table in tables]),
        measures=list(measures.values()),
        labels=labels,
        notes=list({repr(note): note for table in tables for note in table.notes}.values()),
        row_numbers=np.concatenate([table.row_numbers for table in tables]),
        blocks=tuple(
            block._replace(start=start + block.start)
            for table, start in zip(tables, offsets, strict=False)
            for block in table.blocks
        ),
        excluded=excluded,
        partial_months=tuple(period for table in tables for period in table.partial_months),
    )


def _insert_rows(target: Measure, rows: slice, measure: Measure) -> Measure:
    """Write `measure` into the `rows` of `target`, which gains a currency for each row if theirs differ.

    Amounts with no currency take that of the others.
    """
    target.values[rows] = measure.values
    if not target.currency and target.currency_of_row is None:
        target = replace(target, currency=measure.currency)
    if measure.currency_of_row is not None or measure.currency not in ("", target.currency):
        if target.currency_of_row is None:
            target = replace(target, currency_of_row=np.full(len(target.values), target.currency, dtype="U8"))
        target.currency_of_row[rows] = measure.currency if measure.currency_of_row is None else measure.currency_of_row
    return target


def make_unique_name(name: str, prefix: str, used_names: set[str]) -> str:
    """Return `name`, with `prefix` if it is in the lower-case `used_names`, and add the result to them."""
    name = f"{prefix}: {name}" if name.casefold() in used_names else name
    while name.casefold() in used_names:
        name += " (again)"
    used_names.add(name.casefold())
    return name
