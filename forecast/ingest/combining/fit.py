"""Decides whether a later file continues earlier ones, and what to ask if that is ambiguous."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from forecast.core.choices import Unit
from forecast.core.text import format_count, format_list
from forecast.core.timeline import days_to_ordinals, get_today
from forecast.ingest.combining.continuity import describe_difference
from forecast.ingest.combining.overlap import Overlap, compute_agreeing_share
from forecast.ingest.combining.tables import FileTable, sum_by_period
from forecast.ingest.detection.headings import MONEY_SCORE, UNKNOWN_SCORE, interpret_heading
from forecast.ingest.loaders.sheets import dictionary_encode
from forecast.ingest.parsing import keywords

# Two exports of one business agree in most periods. Fewer shared periods than this are no evidence either way.
MIN_SHARED_PERIODS = 3
MAX_CONFLICT_AGREEMENT = 0.2
# A file that also brings new periods may restate the shared ones by this much without a question.
MAX_RESTATED_DIFFERENCE = 0.25
# With a smaller share of its rows, or of the earlier rows, in the shared periods, a file only has late entries.
MIN_CONFLICT_ROW_SHARE = 0.3
# Prices adjusted for a dividend or split differ by a constant factor, up to this deviation of its logarithm.
MAX_ADJUSTMENT_DEVIATION = 0.01
# Closes are of different securities if their median return differs by more than this, over this many shared dates.
MIN_RETURN_GAP, MIN_SHARED_CLOSES = 0.002, 20
MAX_RENAMED_COLUMNS = 3
# A file that has less than this share of its periods in common with the earlier ones continues them.
MAX_CONTINUATION_OVERLAP = 0.5

Answer = tuple[str, dict[str, Any]]
APPEND: Answer = ("It continues my figures", {"combine": "append"})
REPLACE: Answer = ("It corrects my figures", {"combine": "append"})
ADD: Answer = ("Add the two together", {"combine": "add"})
JOIN: Answer = ("Keep it as separate series", {"combine": "join"})
BUDGET: Answer = ("It is a budget", {"combine": "budget"})


@dataclass(frozen=True)
class Mismatch:
    """A way in which a file does not fit the earlier ones.

    Attributes:
        code: The code of the error that asks about it.
        problem: What does not fit.
        answers: Each a description, and the fields of FileOptions that it sets.
        has_default: Whether the first answer is safe to apply where nobody can be asked.
        is_certain: Whether the first answer is applied with no question and no note.
    """

    code: str
    problem: str
    answers: tuple[Answer, ...]
    has_default: bool = False
    is_certain: bool = False


def check_other_columns(earlier: FileTable, later: FileTable) -> Mismatch | None:
    """Return a mismatch if `later`, which lacks the main measure of `earlier`, may have it under another name."""
    old, new = earlier.main, later.main
    old_heading, new_heading = interpret_heading(old.name), interpret_heading(new.name)
    low_score, high_score = sorted((old_heading.score, new_heading.score))
    is_other_measure = low_score < MONEY_SCORE <= high_score and low_score != UNKNOWN_SCORE
    if is_other_measure or old_heading.is_cost != new_heading.is_cost:
        return None
    unit = "month" if earlier.frequency.unit == "day" else earlier.frequency.unit
    before = sum_by_period(earlier.get_periods(unit), old.values)
    after = sum_by_period(later.get_periods(unit), new.values)
    shared = {period: (before[period], value) for period, value in after.items() if period in before}
    is_same = compute_agreeing_share(shared) > MAX_CONFLICT_AGREEMENT
    if is_same or len(shared) < MAX_CONTINUATION_OVERLAP * len(after):
        renames = tuple(dict([(new.name, old.name), *_pair_columns(earlier, later)]).items())
        problem = f"'{later.name}' has no column '{old.name}'. It has '{new.name}' instead."
        rename = (f"'{new.name}' is '{old.name}'", {"renames": renames})
        return Mismatch("renamed_column", problem, (rename, JOIN))
    if low_score >= MONEY_SCORE:
        problem = f"'{later.name}' has other columns than '{earlier.name}', such as '{new.name}', for the same dates."
        return Mismatch("other_business", problem, (JOIN, BUDGET), has_default=True)
    return None


def _pair_columns(earlier: FileTable, later: FileTable) -> list[tuple[str, str]]:
    """Return (later name, earlier name) for each column that seems to have been renamed."""
    pairs: list[tuple[str, str]] = []
    measure_names = [[item.name for item in table.records.measures if not item.section] for table in (earlier, later)]
    for old_names, new_names in (measure_names, [list(table.records.labels) for table in (earlier, later)]):
        old_set, new_set = set(old_names), set(new_names)
        missing = [name for name in old_names if name not in new_set]
        extra = [name for name in new_names if name not in old_set]
        if len(missing) == len(extra) <= MAX_RENAMED_COLUMNS:
            pairs += zip(extra, missing, strict=True)
    return pairs


def check_currency(earlier: FileTable, later: FileTable) -> Mismatch | None:
    old, new = earlier.main, later.measures[earlier.main.name.casefold()]
    is_mixed = old.currency_of_row is not None or new.currency_of_row is not None
    if is_mixed or not old.currency or new.currency in ("", old.currency):
        return None
    problem = f"'{later.name}' is in {new.currency}, and '{earlier.name}' is in {old.currency}."
    return Mismatch("other_currency", problem, (JOIN,), has_default=True)


def check_same_columns(earlier: FileTable, later: FileTable, unit: Unit, overlap: Overlap) -> Mismatch | None:
    """Return the first mismatch of `later`, which has the main measure of `earlier`."""
    return (
        check_currency(earlier, later)
        or _check_budget(earlier, later)
        or _check_conflict(earlier, later, unit, overlap)
        or _check_column_names(earlier, later)
        or (None if overlap.totals else _check_business(earlier, later))
    )


def _check_budget(earlier: FileTable, later: FileTable) -> Mismatch | None:
    """Return a mismatch if only the later file is called a plan, or if most of its amounts are for the future."""

    def is_called_plan(table: FileTable) -> bool:
        return any(title in keywords.PLAN and title not in keywords.ACTUAL for title in table.titles)

    def is_in_future(table: FileTable) -> bool:
        has_amount = np.nan_to_num(table.main.values) != 0
        if table.records.style != "dated" or table.records.unit in ("quarter", "year") or not has_amount.any():
            return False
        return table.last_day > get_today() and np.median(table.records.ordinals[has_amount]) > days_to_ordinals(
            get_today(), table.records.unit
        )

    if any(check(later) and not check(earlier) for check in (is_called_plan, is_in_future)):
        problem = f"'{later.name}' has the columns of '{earlier.name}', but its name or its dates suggest a budget."
        return Mismatch("possible_budget", problem, (BUDGET, ("It holds actual figures", APPEND[1])))
    return None


def _check_column_names(earlier: FileTable, later: FileTable) -> Mismatch | None:
    if pairs := _pair_columns(earlier, later):
        new_names, old_names = (format_list([f"'{pair[side]}'" for pair in pairs]) for side in (0, 1))
        problem = f"'{later.name}' has {new_names} where '{earlier.name}' has {old_names}."
        answers = (("They are the same", {"renames": tuple(pairs)}), ("They are different", APPEND[1]), JOIN)
        return Mismatch("renamed_column", problem, answers)
    # A column that is blank throughout one export is not read, so only a filled one is missed.
    labels = earlier.records.labels.items()
    if missing := [f"'{name}'" for name, text in labels if name not in later.records.labels and not text.null_count]:
        problem = f"'{later.name}' has no column {format_list(missing, style='or')}."
        return Mismatch("missing_column", problem, (APPEND, JOIN), has_default=True)
    return None


def _check_conflict(earlier: FileTable, later: FileTable, unit: Unit, overlap: Overlap) -> Mismatch | None:
    if not overlap.totals or compute_agreeing_share(overlap.totals) > MAX_CONFLICT_AGREEMENT:
        return None
    if overlap.branch:
        column, values = overlap.branch
        if set(values) <= set(dictionary_encode(earlier.records.labels[column])[0]):
            return None
        problem = f"'{later.name}' has {column} {format_list(values)} for dates that '{earlier.name}' covers."
        return Mismatch("other_branch", problem, (ADD, JOIN), has_default=True)
    earlier_count, later_count = overlap.row_counts
    if later_count < MIN_CONFLICT_ROW_SHARE * min(earlier_count, len(later.records.ordinals)):
        return None
    before, after = np.array(list(overlap.totals.values())).T
    periods = format_count(len(before), unit)
    problem = f"'{later.name}' and '{earlier.name}' have different figures for the same {periods}."
    is_far = np.median(np.abs(after / before - 1)) > MAX_RESTATED_DIFFERENCE
    if len(before) < MIN_SHARED_PERIODS:
        # The earlier file's last period may have been incomplete.
        is_completed = overlap.pairs is None or bool(after[0] > before[0] and len(later.records.ordinals) > later_count)
        is_conflict = is_far and not is_completed
        return Mismatch("other_figures", problem, (REPLACE, ADD, JOIN), has_default=True) if is_conflict else None
    if earlier.is_level:
        log_ratios = np.log(np.abs(after / before))
        is_adjusted = np.std(log_ratios) < MAX_ADJUSTMENT_DEVIATION and not is_far
        return_gap = np.median(np.abs(np.diff(log_ratios)))
        is_other_security = (
            earlier.main.name in keywords.CLOSE and len(before) >= MIN_SHARED_CLOSES and return_gap > MIN_RETURN_GAP
        )
        if is_other_security or not is_adjusted:
            return Mismatch("other_figures", problem, (JOIN, REPLACE), True, bool(is_other_security))
        return None
    if overlap.id_column and not overlap.replaced_rows.any():
        problem = f"'{later.name}' has other orders than '{earlier.name}' for the same {periods}."
        return Mismatch("other_branch", problem, (ADD, JOIN), has_default=True)
    is_continuation = overlap.pairs is not None and earlier_count < MAX_CONTINUATION_OVERLAP * len(earlier.main.values)
    if is_continuation and not is_far:
        return Mismatch("other_figures", problem, (REPLACE, ADD, JOIN, BUDGET), has_default=True)
    return Mismatch("other_figures", problem, (REPLACE, ADD, JOIN, BUDGET))


def _check_business(earlier: FileTable, later: FileTable) -> Mismatch | None:
    if difference := describe_difference(earlier, later):
        return Mismatch("other_business", f"{difference} It may be another business.", (APPEND, JOIN), has_default=True)
    return None
