"""Gives each price the values of the file's own rows, which period closes lose."""

from dataclasses import replace

import numpy as np

from forecast.core.dataset import Quotes, Series
from forecast.core.settings import Reading
from forecast.ingest.detection.securities import find_securities
from forecast.ingest.transforms.aggregation import MAX_VALUES, PeriodBins, aggregate_measures
from forecast.ingest.transforms.assembly import Assembly


def attach_quotes(assembly: Assembly, reading: Reading) -> tuple[Series, ...]:
    """Return the dataset's series, with `quotes` set for each price whose rows differ from its period closes."""
    dataset, frequency = assembly.dataset, assembly.frequency
    if not any(series.kind == "price" for series in dataset.series):
        return dataset.series
    adjusted_names = {
        dataset.series[security.close].name: dataset.series[security.adjusted_close].name
        for security in find_securities(dataset.series)
        if security.adjusted_close is not None
    }
    is_aggregated = frequency.unit != dataset.timeline.unit
    if dataset.timeline.style != "dated" or not (is_aggregated or adjusted_names):
        return dataset.series
    ordinals, indexes = np.unique(frequency.ordinals, return_inverse=True)
    if len(assembly.aggregates.series) * len(ordinals) > MAX_VALUES:
        return dataset.series
    bins = PeriodBins(indexes[None], len(ordinals), frequency.ordinals)
    rows = aggregate_measures(assembly.selection, bins, None, reading.kind)
    closes = {series.name: values for series, values in zip(rows.series, rows.values, strict=True)}
    shared_ordinals = ordinals.astype(float)

    def build_quotes(name: str) -> Quotes:
        return Quotes(frequency.unit, shared_ordinals, closes[adjusted_names.get(name, name)], name in adjusted_names)

    return tuple(
        replace(series, quotes=build_quotes(series.name)) if series.kind == "price" else series
        for series in dataset.series
    )
