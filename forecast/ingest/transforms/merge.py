"""Merges the tables of a workbook's sheets into one set of records."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from forecast.core.errors import AmbiguousError, ForecastError
from forecast.core.messages import Message
from forecast.core.settings import Reading
from forecast.core.text import resolve_name
from forecast.core.timeline import DAYS_PER_UNIT, days_to_ordinals
from forecast.ingest.detection.headings import MONEY_SCORE, REVENUE_SCORE
from forecast.ingest.detection.layout import detect_tables
from forecast.ingest.detection.measures import get_score_band, score_measure
from forecast.ingest.detection.tables import TEMPLATE_HINT
from forecast.ingest.loaders.sheets import Sheet
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.concatenation import concatenate_tables, make_unique_name
from forecast.ingest.transforms.conversion import build_preview, build_records
from forecast.ingest.transforms.records import Records
from forecast.ingest.transforms.years import assign_years

MAX_TABLE_NOTES, MAX_SHEET_NOTES = 12, 5
# A shorter sheet that cannot be read is taken to be a cover or notes, and is not reported.
MIN_REPORTED_SHEET_ROWS = 6
COMPARED_MEASURE_COUNT = 20


class _TableRank(NamedTuple):
    """The evidence that a table is the main one, the strongest first. A tie goes to the earlier table."""

    has_dates: bool
    has_actuals: bool
    spans_several_months: bool
    score_band: int
    length_band: int


def merge_sheets(sheets: list[Sheet], reading: Reading) -> Records:
    """Return the highest ranked table, with those that continue its series or add series over the same periods."""
    by_name = {sheet.name: sheet for sheet in sheets if sheet.height}
    names = list(by_name) if reading.sheet is None else [resolve_name(reading.sheet, by_name, "sheet")]
    tables, errors = _read_tables([by_name[name] for name in names], reading)
    main = max(tables, key=_rank_table)
    continuations, side_tables, unused_names = _match_tables(main, tables)
    _raise_sheet_question(main, [table for table in tables if _get_table_name(table) in unused_names])
    notes = [Message("source.unused_tables", {"names": list(dict.fromkeys(unused_names))})] if unused_names else []
    notes += [
        Message("source.unreadable_sheet", {"sheet": name, "problem": error.problem})
        for name, error in errors.items()
        if by_name[name].height >= MIN_REPORTED_SHEET_ROWS
    ]
    merged = concatenate_tables(continuations + side_tables)
    sheet_names = list(dict.fromkeys(table.source.guesses.get("sheet", "") for table in continuations))
    source = replace(
        main.source,
        location=main.source.location if len(sheet_names) == 1 else f"{len(sheet_names)} sheets joined",
        row_count=sum(table.source.row_count for table in continuations),
        choices=main.source.choices | {"sheet": tuple(by_name)},
        preview=build_preview(by_name[sheet_names[0]].columns),
    )
    return replace(merged, notes=merged.notes[:MAX_TABLE_NOTES] + notes[:MAX_SHEET_NOTES], source=source)


def _read_tables(sheets: list[Sheet], reading: Reading) -> tuple[list[Records], dict[str, ForecastError]]:
    """Return at least one table, and the error of each sheet that has one."""
    if not sheets:
        raise ForecastError("The workbook is empty.", TEMPLATE_HINT, code="empty_workbook")
    tables: list[Records] = []
    errors: dict[str, ForecastError] = {}
    for sheet in sheets:
        try:
            for table in detect_tables(sheet, reading):
                tables.append(assign_years(build_records(table, reading.decimal), sheet.name, table.titles))
        except ForecastError as error:
            errors[sheet.name] = error
    # A question about the largest sheet must not be avoided by reading a smaller one.
    if largest_error := errors.get(max(sheets, key=lambda sheet: sheet.height).name):
        has_dates = any(table.style != "numbered" for table in tables)
        if not has_dates or len(sheets) == 1 or isinstance(largest_error, AmbiguousError):
            raise largest_error
    return tables, errors


def _match_tables(main: Records, tables: list[Records]) -> tuple[list[Records], list[Records], list[str]]:
    """Return `main` and the tables that continue it, the tables that add series, and the names of the others."""
    continuations, side_tables, unused_names = [main], list[Records](), []
    covered = _get_nonzero_periods(main) if len(tables) > 1 else set()
    # Two daily exports can both contain the day on which one ends and the other starts.
    max_overlap = 1 if main.unit == "day" else 0
    for table in tables:
        if table is main:
            continue
        if (main.unit, table.unit) == ("month", "day") and _is_summary_table(table):
            table = replace(table, unit="month", ordinals=days_to_ordinals(table.ordinals, "month"))
        is_compatible = (table.unit, table.style) == (main.unit, main.style)
        periods = _get_nonzero_periods(table)
        if (
            is_compatible
            and len(periods & covered) <= max_overlap
            and _get_main_measure_name(table) == _get_main_measure_name(main)
            and _get_table_name(table) not in keywords.PLAN
        ):
            continuations.append(table)
            covered |= periods
        elif is_compatible and _is_summary_table(main) and _is_summary_table(table):
            used_names = {
                measure.name.casefold() for other in continuations + side_tables for measure in other.measures
            }
            side_tables.append(_prefix_measures(table, used_names))
        else:
            unused_names.append(_get_table_name(table))
    return continuations, side_tables, unused_names


def _raise_sheet_question(main: Records, unused: list[Records]) -> None:
    """Raise AmbiguousError if only a sheet named like a plan has revenue. "Forecast" may hold the history too."""
    name = _get_table_name(main)
    if max(map(score_measure, main.measures)) >= MONEY_SCORE or name in keywords.ACTUAL + keywords.REVENUE:
        return
    for table in unused:
        is_plan_sheet = table.source.guesses.get("sheet", name) != name and _get_table_name(table) in keywords.PLAN
        if is_plan_sheet and max(map(score_measure, table.measures)) >= REVENUE_SCORE:
            measures = {_get_table_name(item): max(item.measures, key=score_measure) for item in (table, main)}
            answers = {sheet: f"{item.name}: {np.nansum(item.values):,.2f} in all" for sheet, item in measures.items()}
            raise AmbiguousError("Which sheet has the actual revenue?", "sheet", answers)


def _get_table_name(table: Records) -> str:
    return table.source.guesses.get("sheet") or table.title or "a second table"


def _get_main_measure_name(table: Records) -> str:
    return max(table.measures, key=score_measure).name.casefold()


def _get_nonzero_periods(table: Records) -> set[int]:
    masks = [np.nan_to_num(measure.values) != 0 for measure in table.measures[:COMPARED_MEASURE_COUNT]]
    return set(np.unique(table.ordinals[np.logical_or.reduce(masks)]).tolist())


def _is_summary_table(table: Records) -> bool:
    """Return whether `table` has no labels, and at most one row for each month or longer period."""
    if table.labels:
        return False
    periods = days_to_ordinals(table.ordinals, "month") if table.unit == "day" else table.ordinals
    return len(np.unique(periods)) == len(periods)


def _rank_table(table: Records) -> _TableRank:
    month_span = int(np.ptp(table.ordinals)) * DAYS_PER_UNIT[table.unit] // DAYS_PER_UNIT["month"] + 1
    month_count = min(month_span, len(table.ordinals))
    return _TableRank(
        has_dates=table.style != "numbered",
        has_actuals=_get_table_name(table) not in keywords.PLAN,
        spans_several_months=month_count > 2,
        score_band=max(map(get_score_band, table.measures)),
        # The logarithm to base 4, so that similar lengths tie.
        length_band=month_count.bit_length() // 2,
    )


def _prefix_measures(table: Records, used_names: set[str]) -> Records:
    """Prefix the table's sheet name or title to each measure that is in `used_names`, or to all if it is a plan."""
    prefix, names = _get_table_name(table), [measure.name for measure in table.measures]
    if prefix in keywords.PLAN:
        used_names = used_names | set(map(str.casefold, names))
    return table.rename_columns({name: make_unique_name(name, prefix, used_names) for name in names})
