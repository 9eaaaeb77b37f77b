"""The evidence that two files with the same columns and no common dates are of different businesses."""

import numpy as np

from forecast.core.text import format_list
from forecast.core.timeline import days_to_ordinals
from forecast.ingest.combining.tables import FileTable, sum_by_period
from forecast.ingest.detection.time_column import find_year
from forecast.ingest.parsing import keywords
from forecast.ingest.parsing.dates import parse_period_label
from forecast.ingest.transforms.categories import BLANK, CategoryColumns

# A level this many times outside the range of the nearest earlier periods suggests another business. After a whole
# year, the factor for a flow is that year's maximum over its minimum, between the first two.
MIN_FLOW_RATIO, MAX_FLOW_RATIO, MAX_LEVEL_RATIO = 1.5, 3.0, 1.6
EARLIER_PERIOD_COUNT, LATER_PERIOD_COUNT = 12, 3
MIN_MONTH_DAYS = 20
# A category column is stable if this share of a file's later rows have a value of its earlier rows.
MIN_RECURRING_SHARE = 0.5
# Fewer rows can all be of new customers or products.
MIN_LATER_ROWS = 10
# Two statements of one business have at least this share of their lines in common, if each has this many.
MIN_SHARED_LINE_SHARE, MIN_LINE_COUNT = 0.5, 5
EXAMPLE_COUNT = 3


def describe_difference(earlier: FileTable, later: FileTable) -> str | None:
    """Return a sentence on the first evidence, or None if `later` can continue `earlier`."""
    return _compare_levels(earlier, later) or _compare_categories(earlier, later) or _compare_lines(earlier, later)


def _compare_categories(earlier: FileTable, later: FileTable) -> str | None:
    """Find a column, such as the store or the product, whose values recur within `earlier` but never in `later`."""
    old, new = (CategoryColumns.from_records(table.records) for table in (earlier, later))
    ordinals = earlier.records.ordinals[old.sample_rows]
    is_late = ordinals > ordinals.mean()
    for name in old.repeating if is_late.any() and new.row_count >= MIN_LATER_ROWS else []:
        if name not in new.texts or name in keywords.STATUS + keywords.DOCUMENT:
            continue
        sample = old.get_sample(name)
        is_stable = np.isin(sample.codes[is_late], sample.codes[~is_late]).mean() >= MIN_RECURRING_SHARE
        values = [value for value in new.get_sample(name).names if value != BLANK]
        is_export_label = len(sample.names) == 1 and _is_export_label(name, sample.names[0])
        if is_stable and values and not is_export_label and _list_values(old, name).isdisjoint(_list_values(new, name)):
            examples = format_list([f"'{value[:40]}'" for value in values[:EXAMPLE_COUNT]])
            return f"'{later.name}' has no {name} in common with '{earlier.name}': it has {examples}."
    return None


def _is_export_label(column: str, value: str) -> bool:
    """Whether a column's only `value` is a statement's number, or names the period of the export."""
    has_period = find_year(value) or any(map(parse_period_label, [value, *keywords.normalize_text(value).split()]))
    return bool(has_period) or column in keywords.IDENTIFIER


def _list_values(labels: CategoryColumns, column: str) -> set[str]:
    return {value.casefold() for value in labels[column].names if value != BLANK}


def _compare_lines(earlier: FileTable, later: FileTable) -> str | None:
    line_count = min(len(earlier.measures), len(later.measures))
    shared_count = len(earlier.measures.keys() & later.measures.keys())
    if line_count < MIN_LINE_COUNT or shared_count >= MIN_SHARED_LINE_SHARE * line_count:
        return None
    return f"'{later.name}' has only {shared_count} of the {len(earlier.measures)} series of '{earlier.name}'."


def _compute_levels(table: FileTable, name: str) -> dict[int, float]:
    """Return the size of the measure `name` by period, for the periods that have one and are about complete."""
    values, frequency = table.measures[name.casefold()].values, table.frequency
    if frequency.unit != "day" or table.is_level:
        return {period: abs(value) for period, value in sum_by_period(frequency.ordinals, values).items() if value}
    totals = sum_by_period(days_to_ordinals(frequency.ordinals, "month"), values)
    days = np.arange(frequency.ordinals.min(), frequency.ordinals.max() + frequency.step)
    day_counts = sum_by_period(days_to_ordinals(days, "month"), np.ones(len(days)))
    return {month: abs(value) for month, value in totals.items() if value and day_counts[month] >= MIN_MONTH_DAYS}


def _compare_levels(earlier: FileTable, later: FileTable) -> str | None:
    """Find whether the later figures are far outside the range of the nearest earlier ones."""
    before, after = (_compute_levels(table, earlier.main.name) for table in (earlier, later))
    # Orders dated only on the 1st are not that month's total.
    is_single_day = later.spacing is None and earlier.frequency.unit == "day" and not earlier.is_level
    if not before or not after or is_single_day:
        return None
    old_values, new_values = list(before.values()), list(after.values())
    if later.frequency.unit == earlier.frequency.unit and max(after) < min(before):
        old_values, new_values = old_values[::-1], new_values[::-1]
    nearest, level = old_values[-EARLIER_PERIOD_COUNT:], float(np.median(new_values[:LATER_PERIOD_COUNT]))
    max_ratio = MAX_LEVEL_RATIO if earlier.is_level else MAX_FLOW_RATIO
    if not earlier.is_level and len(nearest) == EARLIER_PERIOD_COUNT and len(new_values) >= LATER_PERIOD_COUNT:
        max_ratio = float(np.clip(max(nearest) / min(nearest), MIN_FLOW_RATIO, MAX_FLOW_RATIO))
    if min(nearest) / max_ratio <= level <= max(nearest) * max_ratio:
        return None
    span = f"{min(nearest):,.0f} to {max(nearest):,.0f}"
    return f"'{later.name}' has figures near {level:,.0f}, and '{earlier.name}' has {span}."
