"""Builds one Dataset from the main files and the other groups."""

import datetime
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Literal

import numpy as np

from forecast.core.choices import Unit
from forecast.core.dataset import Dataset
from forecast.core.errors import AmbiguousError, ForecastError
from forecast.core.messages import Message
from forecast.core.reconciliation import Reconciliation, Step
from forecast.core.settings import Reading
from forecast.core.text import find_name
from forecast.ingest.combining import join
from forecast.ingest.combining.summary import FileSummary
from forecast.ingest.pipeline import ParsedFile


@dataclass(frozen=True)
class OtherFile:
    """A group other than the one that sets the timeline. `overlay` is set if it has the same series."""

    name: str
    parsed: ParsedFile
    is_budget: bool
    overlay: Literal["under", "over"] | None


@dataclass(frozen=True)
class CombinedFiles(ParsedFile):
    """The records of the main files, with the other groups. `gaps` has the first day and the stop of each gap."""

    others: tuple[OtherFile, ...] = ()
    summaries: tuple[FileSummary, ...] = ()
    gaps: tuple[tuple[int, int], ...] = ()
    # Set if the main series continues at another frequency: the longer unit, which all of its files can be shown by.
    default_period: Unit | None = None

    def build_dataset(self, reading: Reading, today: datetime.date | None = None) -> Dataset:
        main_columns = [*(measure.name for measure in self.records.measures), *self.records.labels]
        has_joined = any(not other.is_budget and not other.overlay for other in self.others)
        drivers = [name for name in reading.drivers if has_joined and not find_name(name, main_columns)]
        period = reading.period or self.default_period
        main_drivers = tuple(name for name in reading.drivers if name not in drivers)
        dataset = super().build_dataset(replace(reading, drivers=main_drivers, period=period), today)
        if self.gaps:
            dataset = join.mask_uncovered_days(dataset, list(self.gaps))
        for other in self.others:
            dataset = _join_file(dataset, other, reading, today, drivers)
        if drivers:
            problem = f"There is no driver column '{drivers[0]}'."
            raise ForecastError(problem, hint="Name a numeric column of one of the files.", code="unknown_name")
        reading = replace(dataset.source.reading or reading, drivers=reading.drivers, period=reading.period)
        repeated_names = {name.partition(": ")[2] for name in dataset.series_indexes} & set(main_columns)
        prefix = PurePath(self.records.blocks[0].file).stem
        labels = {name: f"{prefix}: {name}" for name in repeated_names if has_joined and prefix}
        return replace(dataset, source=replace(dataset.source, reading=reading, labels=labels))

    def reconcile_series(
        self, reading: Reading, name: str | None, today: datetime.date | None = None
    ) -> Reconciliation:
        """The steps are those of the main files. What the other files change is one more step."""
        if not (self.others or self.gaps):
            return super().reconcile_series(reading, name, today)
        dataset = self.build_dataset(reading, today)
        file_reading = replace(reading, drivers=(), period=reading.period or self.default_period)
        index = dataset.get_series_index(name)
        name, history_sum = dataset.series[index].name, float(np.nansum(dataset.values[index]))
        if name not in super().build_dataset(file_reading, today).series_indexes:
            return Reconciliation(
                name, name, 0, np.nan, [], np.nan, [Message("source.joined_series", {"name": name})], reading
            )
        result = super().reconcile_series(file_reading, name, today)
        if not result.is_summed or np.isclose(history_sum, result.history_sum, rtol=1e-12):
            return result
        step = Step(Message("source.reason.other_files"), 0, history_sum - result.history_sum)
        return replace(result, steps=[*result.steps, step], history_sum=history_sum)


def _add_note(dataset: Dataset, *notes: Message) -> Dataset:
    return replace(dataset, notes=(*dataset.notes, *notes))


def _build_other(other: OtherFile, reading: Reading, today: datetime.date | None) -> Dataset:
    """Return the dataset of `other` in `reading.period` or, for a budget, in its own longer period."""
    try:
        return other.parsed.build_dataset(reading, today)
    except ForecastError as error:
        if isinstance(error, AmbiguousError) and error.field == "actuals_through":
            # Trailing zeros may be placeholders, so they stay unknown.
            return other.parsed.build_dataset(replace(reading, actuals_through=next(iter(error.answers))), today)
        if error.code == "period_too_short" and other.is_budget:
            return other.parsed.build_dataset(replace(reading, period=None), today)
        raise


def _join_file(
    dataset: Dataset, other: OtherFile, reading: Reading, today: datetime.date | None, drivers: list[str]
) -> Dataset:
    """Join `other` to `dataset`, and remove the names that it provides from `drivers`."""
    labels, prefix = other.parsed.labels.texts, PurePath(other.name).stem
    filters = tuple(pair for pair in reading.filters if find_name(pair[0], labels))
    file_reading = Reading(keep_all_rows=reading.keep_all_rows, uncertain_rows=reading.uncertain_rows, filters=filters)
    driver_names: list[str] = []
    try:
        if drivers and not other.is_budget and not other.overlay:
            # A driver's figures for future periods are its planned values.
            source = replace(other.parsed, has_only_actuals=True).build_dataset(file_reading)
            for name in list(drivers):
                if column := find_name(name, source.series_indexes):
                    values = join.get_complete_values(source)[source.series_indexes[column]]
                    dataset = join.join_driver(dataset, column, values, source.timeline)
                    drivers.remove(name)
                    driver_names.append(column)
        if filters != reading.filters:
            columns = list(dict.fromkeys(column for column, _ in reading.filters if not find_name(column, labels)))
            return _add_note(dataset, Message("source.file_not_filtered", {"file": other.name, "columns": columns}))
        file_reading = replace(file_reading, kind=None if other.is_budget else reading.kind)
        joined = _build_other(other, replace(file_reading, period=dataset.timeline.unit), today)
    except ForecastError as error:
        return _add_note(dataset, Message("source.file_not_joined", {"file": other.name, "problem": str(error)}))

    currencies = [item.series[0].currency for item in (joined, dataset)]
    if other.is_budget and all(currencies) and currencies[0] != currencies[1]:
        parameters = {"file": other.name, "currency": currencies[0], "expected": currencies[1]}
        return _add_note(dataset, Message("source.budget_currency", parameters))
    if joined.timeline.unit != dataset.timeline.unit:
        dataset = _add_note(dataset, Message("source.budget_spread", {"file": other.name}))
    if not other.is_budget:
        dataset = join.extend_periods(dataset, joined, reading.actuals_through is None)
        if other.overlay:
            dataset = join.overlay_series(dataset, joined, other.overlay == "over")
        elif rows := [index for name, index in joined.series_indexes.items() if name not in driver_names]:
            series = replace(joined, series=tuple(joined.series[row] for row in rows), values=joined.values[rows])
            details = {name: detail for name, detail in joined.details.items() if name not in driver_names}
            dataset = join.join_series(dataset, replace(series, details=details), prefix)
    plan_count = len(dataset.plans)
    dataset = join.join_plans(dataset, join.list_plans(joined, other.is_budget), joined.timeline, prefix)
    budget_columns = list(dataset.plans)[plan_count:] if other.is_budget else []
    offered = () if other.is_budget or other.overlay else tuple(joined.series_indexes)
    choices = dict(dataset.source.choices)
    for name, additions in (("drivers", offered), ("budget_columns", budget_columns)):
        choices[name] = (*choices.get(name, ()), *additions)
    notes = [replace(note, parameters=note.parameters | {"in_file": other.name}) for note in joined.notes]
    notes = [note for note in notes if note.is_private and note.code != "source.filter"]
    return _add_note(replace(dataset, source=replace(dataset.source, choices=choices)), *notes)
