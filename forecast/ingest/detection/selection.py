"""Puts the evidence together: the main column, each column's kind, the rows that count, and what is ambiguous."""

from dataclasses import dataclass, replace

import numpy as np

from forecast.core.arrays import Bools
from forecast.core.choices import Kind
from forecast.core.errors import ForecastError
from forecast.core.messages import Message
from forecast.core.settings import Reading
from forecast.core.text import format_list
from forecast.ingest.detection import duplicates, long_tables, orders
from forecast.ingest.detection.bookkeeping import find_sum_rows, list_journal_rules
from forecast.ingest.detection.columns import Ambiguity, Columns, interpret_columns
from forecast.ingest.detection.currencies import attach_currencies
from forecast.ingest.detection.frequency import Frequency
from forecast.ingest.detection.measures import is_plan_label
from forecast.ingest.detection.row_types import detect_row_types
from forecast.ingest.detection.transactions import Transactions
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.categories import CategoricalColumn, CategoryColumns, apply_filters
from forecast.ingest.transforms.records import Measure, Records
from forecast.ingest.transforms.row_rules import RowRule, find_remaining_rows


@dataclass(frozen=True)
class Selection:
    # After the rules, so that an excluded row is NaN. `raw_measures` are the same columns before them.
    measures: list[Measure]
    raw_measures: list[Measure]
    kinds: list[Kind]
    # Before the rules, so that an excluded row still shows how far the file reaches.
    main: Measure
    is_summed: bool
    labels: CategoryColumns
    filtered_rows: Bools
    actual_rows: Bools
    scenarios: dict[str, Bools]
    rules: list[RowRule]
    # The names of the measures and pivot categories that are budgets.
    budgets: set[str]
    # The category column whose values become separate series.
    pivot: CategoricalColumn | None
    # In a list of transactions, a period with no row had no sales. In any other table it is a gap.
    is_list: bool
    # The columns that identify an order or invoice.
    key_columns: list[str]
    amount_choices: tuple[str, ...]
    ambiguities: list[Ambiguity]
    notes: list[Message]


def select_records(records: Records, labels: CategoryColumns, frequency: Frequency, reading: Reading) -> Selection:
    """Decide from all the rows, so that a filter never changes what a column means."""
    is_daily, is_long = frequency.unit == "day" and frequency.step == 1, frequency.has_shared_periods
    key_columns = orders.list_key_columns(records, labels) if is_daily or is_long else {}
    order_lines = orders.detect_orders(records, labels, key_columns)
    if order_lines and order_lines.first_line_labels:
        labels = labels.fill_from_rows(order_lines.first_line_labels, order_lines.first_rows)
    filtered_rows, notes = apply_filters(labels, reading.filters, len(records.ordinals))
    measures = (
        _select_line_measures(records.measures, order_lines, labels, reading, notes)
        if order_lines
        else records.measures
    )
    columns = interpret_columns(
        attach_currencies(measures, labels, records.column_names, filtered_rows), labels, frequency, reading
    )
    main, is_summed = columns.main, columns.is_summed
    is_list = is_summed and is_daily and (is_long or frequency.is_irregular)
    scenarios, actual_rows = long_tables.split_scenarios(records, labels, filtered_rows)

    by = None if reading.by is None else labels.resolve_column(reading.by)
    order_columns = [order_lines.column] if order_lines else []
    typed_columns = detect_row_types(labels, main.values) if is_summed else []
    is_subtotal, is_grand_total = find_sum_rows(main.values, labels, records.ordinals)
    amounts = np.where(is_grand_total, np.nan, main.values) if is_grand_total.any() else main.values
    totals = duplicates.detect_total_rows(labels, amounts, records.ordinals, order_columns) if is_long else []
    totaled_columns = [total.column for total in totals]
    is_journal = is_list and bool(list_journal_rules(columns, labels))
    pivot = (
        long_tables.find_pivot_column(labels, columns, records.ordinals, typed_columns, totaled_columns)
        if is_long and not is_journal
        else None
    )
    totals = [total for total in totals if total.column != pivot or pivot == by]
    rules = list(duplicates.list_total_rules(totals, filtered_rows, needs_parts=by is not None))
    if is_summed and not pivot and (is_sum := is_grand_total if totals else is_grand_total | is_subtotal).any():
        rules.insert(0, RowRule("sums", "totals", Message("source.reason.sums"), is_sum))
    if is_summed and (is_daily or is_long or typed_columns):
        is_ledger = not pivot and (is_list or (is_daily and bool(labels.texts)))
        rules += Transactions(
            columns, labels, [typed for typed in typed_columns if typed.name != pivot], is_ledger
        ).list_rules()
        rows = find_remaining_rows(rules, reading, filtered_rows)
        rules += _list_repeat_rules(columns, labels, order_lines, key_columns, rows)

    if is_long and not is_list and not labels.repeating:
        filled = frequency.ordinals[actual_rows & ~np.isnan(main.values)]
        if len(np.unique(filled)) < len(filled):
            code = "source.rows_added" if is_summed else "source.last_row_used"
            notes.append(Message(code, {"unit": frequency.unit}))
    keys = {rule.key.casefold() for rule in rules}
    if unknown_keys := [key for key in reading.include if key.strip().casefold() not in keys]:
        notes.append(Message("source.unknown_include", {"keys": unknown_keys}))
    is_undecided = reading.uncertain_rows is None and any(rule.is_uncertain for rule in rules)
    categories = labels[pivot].restrict_to(filtered_rows) if pivot and (pivot != by or not is_summed) else None
    document_numbers = [name for name in key_columns if name in keywords.DOCUMENT and name in keywords.IDENTIFIER]
    return Selection(
        measures=_apply_rules(columns, [rule for rule in rules if rule.is_enabled(reading)]),
        raw_measures=columns.measures,
        kinds=columns.kinds,
        main=main,
        is_summed=is_summed,
        labels=labels,
        filtered_rows=filtered_rows,
        actual_rows=actual_rows,
        scenarios=scenarios,
        rules=rules,
        budgets=columns.budgets | set(filter(is_plan_label, categories.names if categories and is_summed else ())),
        pivot=categories,
        is_list=is_list,
        key_columns=order_columns + document_numbers,
        amount_choices=columns.amount_choices,
        ambiguities=columns.ambiguities
        + ([Ambiguity("uncertain_rows", ("include", "exclude"))] if is_undecided else []),
        notes=notes + columns.notes,
    )


def _select_line_measures(
    measures: list[Measure], order_lines: orders.Orders, labels: CategoryColumns, reading: Reading, notes: list[Message]
) -> list[Measure]:
    """Drop the amounts of whole orders if a filter or split, such as by product, separates an order's lines."""
    names = order_lines.order_measures
    columns = [*(column for column, _ in reading.filters), *([reading.by] if reading.by else [])] if names else []
    for column in map(labels.resolve_column, columns):
        if order_lines.varies_within_orders(labels[column].codes):
            lines = [
                measure for measure in measures if measure.name not in names and measure.name != order_lines.column
            ]
            if not lines:
                problem = f"'{column}' differs between an order's lines, and {format_list(names)} is the whole order's."
                raise ForecastError(problem, hint="Export each line's own amount too.", code="no_line_amount")
            notes.append(Message("source.line_amounts", {"column": column, "names": names}))
            return lines
    return measures


def _list_repeat_rules(
    columns: Columns, labels: CategoryColumns, order_lines: orders.Orders | None, keys: orders.KeyColumns, rows: Bools
) -> list[RowRule]:
    """Return the rules that count an amount once where it is on several of `rows`."""
    is_order_total = order_lines and columns.main.name in order_lines.order_measures
    rules = [] if is_order_total else list(duplicates.list_settlement_rules(labels, keys, columns.main.values, rows))
    if rules or not order_lines:
        return rules
    for measure in columns.measures:
        is_certain = order_lines.repeated_measures.get(measure.name)
        if is_certain or (is_certain is not None and measure is columns.main):
            reason = Message("source.reason.repeats", {"column": measure.name, "key": order_lines.column})
            rule = RowRule(f"repeats:{measure.name}", "repeats", reason, order_lines.find_repeats(rows, measure.values))
            rules.append(replace(rule, column=measure.name, is_uncertain=not is_certain))
    return rules


def _apply_rules(columns: Columns, rules: list[RowRule]) -> list[Measure]:
    measures = list(columns.measures)
    for index, (measure, kind) in enumerate(zip(measures, columns.kinds, strict=True) if rules else ()):
        values = measure.values.copy()
        for rule in rules:
            if rule.affects_column(measure.name, kind == "flow"):
                values[rule.indexes] = rule.transform_rows(values)
        measures[index] = replace(measure, values=values)
    return measures
