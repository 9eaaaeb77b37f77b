"""Accounts for every amount: the steps from a column's raw sum to the sum of its history."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints
from forecast.core.messages import Message
from forecast.core.reconciliation import MAX_LISTED_ROWS, Reconciliation, Step
from forecast.core.settings import Reading
from forecast.ingest.detection.measures import MAX_RELATED_COLUMNS
from forecast.ingest.parsing import numbers
from forecast.ingest.transforms.assembly import Assembly
from forecast.ingest.transforms.categories import BLANK
from forecast.ingest.transforms.records import Measure, Records
from forecast.ingest.transforms.row_rules import RowRule

# Exclusions above this percentage of a series' amounts are stated beside its headline.
NOTABLE_PERCENT = 5
MAX_LISTED_COLUMNS = 30
# The relative error that summing in a different order can cause.
SUM_TOLERANCE = 1e-9


@dataclass(frozen=True)
class _Effect:
    rule: RowRule
    indexes: Ints
    amount: float
    # The absolute amount that the rule leaves out or takes off.
    size: float


def _trace_rules(assembly: Assembly, column: str, values: Floats, reading: Reading) -> Iterator[_Effect]:
    """Yield each rule's effect on `values`, and apply the enabled ones to it in place."""
    for rule in assembly.selection.rules:
        if rule.affects_column(column, is_flow=True):
            before, after = values[rule.indexes], rule.transform_rows(values)
            changes = np.nan_to_num(after) - np.nan_to_num(before)
            if rule.is_enabled(reading):
                values[rule.indexes] = after
            if changes.any():
                size = np.nansum(np.abs(before if rule.action == "negate" else changes))
                yield _Effect(rule, rule.indexes[changes != 0], float(changes.sum()), float(size))


def _select_values(assembly: Assembly, name: str) -> tuple[Measure, Floats, dict[str, Bools]]:
    """Return a series' column, a copy of its values in the series' currency, and the rows that each scope keeps."""
    selection, origin = assembly.selection, assembly.aggregates.get_origin(name)
    measure = next(measure for measure in selection.raw_measures if measure.name == origin.column)
    values = measure.values.copy()
    if origin.currency is not None:
        values[measure.currency_of_row != origin.currency] = np.nan
    scopes = {"source.reason.filtered": selection.filtered_rows, "source.reason.planned": selection.actual_rows}
    if selection.pivot and origin.category is not None:
        scopes["source.reason.other_series"] = selection.pivot.match_rows([origin.category])
    return measure, values, scopes


def reconcile_series(records: Records, assembly: Assembly, reading: Reading, name: str | None) -> Reconciliation:
    """Return the reconciliation of the series `name`, or of the main series for None."""
    dataset, index = assembly.dataset, assembly.dataset.get_series_index(name)
    series = dataset.series[index]
    measure, values, scopes = _select_values(assembly, series.name)
    other_columns = _describe_other_columns(records, assembly, measure.name)
    row_count = int(np.count_nonzero(~np.isnan(values)))
    if series.kind != "flow":
        notes = [Message("source.not_summed", {"name": series.name, "kind": series.kind}), *other_columns]
        return Reconciliation(series.name, measure.name, row_count, np.nan, [], np.nan, notes, reading)

    def build_step(reason: Message, indexes: Ints, amount: float) -> Step:
        return Step(reason, len(indexes), amount, lambda: _list_records(records, measure, indexes))

    steps = list(_list_undated_steps(records, measure.name))
    raw_sum, gross_sum = float(np.nansum(values)) - sum(step.amount for step in steps), np.nansum(np.abs(values))
    row_count += sum(step.row_count for step in steps)
    for code, rows in scopes.items():
        if len(indexes := np.flatnonzero(~rows & ~np.isnan(values))):
            steps.append(build_step(Message(code), indexes, -float(values[indexes].sum())))
            values[indexes] = np.nan
    for effect in _trace_rules(assembly, measure.name, values, reading):
        rule, step = effect.rule, build_step(effect.rule.reason, effect.indexes, effect.amount)
        steps.append(replace(step, key=rule.key, is_applied=rule.is_enabled(reading), is_uncertain=rule.is_uncertain))
    # A weekly row may lie partly after the last period.
    late_amounts = np.nan_to_num(values) * (assembly.bins.indexes > assembly.last_index).mean(axis=0)
    if len(indexes := np.flatnonzero(late_amounts)):
        steps.append(build_step(Message("source.reason.after_actuals"), indexes, -float(late_amounts.sum())))
    periods = assembly.aggregates.values[[s.name for s in assembly.aggregates.series].index(series.name)]
    history_sum = float(np.nansum(dataset.values[index]))
    if abs(lost := history_sum - float(np.nansum(periods[: assembly.last_index + 1]))) > SUM_TOLERANCE * gross_sum:
        steps.append(Step(Message("source.reason.incomplete_periods", {"unit": dataset.timeline.unit}), 0, lost))
    return Reconciliation(series.name, measure.name, row_count, raw_sum, steps, history_sum, other_columns, reading)


def _list_undated_steps(records: Records, column: str) -> Iterator[Step]:
    for group in records.excluded:
        amounts = group.amounts.get(column, np.empty(0))
        if len(indexes := np.flatnonzero(~np.isnan(amounts))):
            listed = indexes[:MAX_LISTED_ROWS].tolist()
            rows: dict[str, list[object]] = {
                "Location": list(map(group.format_row, listed)),
                "Period": [group.period_cells[index] for index in listed],
                column: amounts[listed].tolist(),
            }
            yield Step(
                Message(f"source.reason.{group.reason}"), len(indexes), -float(amounts[indexes].sum()), rows.copy
            )


def _list_records(records: Records, measure: Measure, indexes: Ints) -> dict[str, list[object]]:
    indexes = indexes[:MAX_LISTED_ROWS]
    rows: dict[str, list[object]] = {"Location": list(map(records.format_row, indexes.tolist()))}
    if records.unit == "day":
        rows["Date"] = records.ordinals[indexes].astype("M8[D]").astype(str).tolist()
    rows[measure.name] = measure.values[indexes].tolist()
    for name in list(records.labels)[:MAX_LISTED_COLUMNS]:
        rows.setdefault(name, [records.labels[name][index].as_py() for index in indexes.tolist()])
    return rows


def _describe_other_columns(records: Records, assembly: Assembly, column: str) -> list[Message]:
    selection, aggregates = assembly.selection, assembly.aggregates
    series_columns = {aggregates.get_origin(series.name).column for series in assembly.dataset.series}
    selected = {measure.name for measure in selection.measures}
    names_by_code: dict[str, list[str]] = {}
    for name in (measure.name for measure in records.measures if measure.name != column):
        roles = {"series": series_columns, "budget": selection.budgets, "empty": selected}
        role = next((role for role, names in roles.items() if name in names), "unused")
        names_by_code.setdefault(f"source.columns.{role}", []).append(name)
    for name in records.labels:
        cells = [cell for cell in selection.labels.get_sample(name).names[:MAX_LISTED_COLUMNS] if cell != BLANK]
        if cells and all(map(numbers.parse_number, cells)):
            names_by_code.setdefault("source.columns.label", []).append(name)
    return [Message(code, {"names": names}) for code, names in names_by_code.items()]


def summarize_exclusions(
    records: Records, assembly: Assembly, reading: Reading
) -> tuple[list[Message], dict[str, Message]]:
    """Return a note for each rule that changes the main series, and by series a summary that quotes no cell."""
    notes, summaries = [], {}
    # Under a filter there is no telling whose the undated rows are.
    undated = (
        []
        if reading.filters
        else [group for group in records.excluded if group.reason not in ("total", "coarser_period")]
    )
    if assembly.selection.rules or undated:
        for index, series in enumerate(assembly.dataset.series[:MAX_RELATED_COLUMNS]):
            if series.kind != "flow":
                continue
            measure, values, scopes = _select_values(assembly, series.name)
            values[~np.logical_and.reduce(list(scopes.values()))] = np.nan
            sizes = {"undated": sum(float(np.nansum(np.abs(group.amounts.get(measure.name, 0)))) for group in undated)}
            gross_sum = np.nansum(np.abs(values)) + sizes["undated"]
            for effect in _trace_rules(assembly, measure.name, values, reading):
                if (rule := effect.rule).is_enabled(reading) and rule.action != "invert":
                    sizes[rule.category] = sizes.get(rule.category, 0) + effect.size
                    if index == 0:
                        code = "source.rows_excluded" if rule.action == "exclude" else "source.rows_subtracted"
                        parameters = {"currency": series.currency, "amount": effect.size, "count": len(effect.indexes)}
                        notes.append(Message(code, parameters | {"reasons": [asdict(rule.reason)]}))
            if gross_sum and (percent := 100 * sum(sizes.values()) / gross_sum) > NOTABLE_PERCENT:
                reasons = [
                    asdict(Message(f"excluded.{name}"))
                    for name in sorted(sizes, key=lambda name: -sizes[name])
                    if sizes[name]
                ]
                summaries[series.name] = Message(
                    "amount_excluded", {"percent": round(float(percent)), "reasons": reasons}
                )
    return notes, summaries
