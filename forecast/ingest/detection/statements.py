"""Adds the total of a statement's income section where the file has no row for it."""

import re
from dataclasses import replace
from itertools import takewhile

import numpy as np

from forecast.core.arrays import Floats
from forecast.core.messages import Message
from forecast.ingest.detection.headings import MONEY_SCORE, REVENUE_SCORE, interpret_heading
from forecast.ingest.detection.subtotals import MAX_ROUNDING_SHARE
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.records import Measure

_DEDUCTIONS = keywords.DISCOUNT + keywords.REFUND + keywords.REVERSAL


def add_income_total(measures: list[Measure]) -> tuple[list[Measure], list[Message]]:
    """Return `measures` with a total after the lines under a heading such as "Income", and a note if it was added."""
    sections = [name for name in dict.fromkeys(item.section for item in measures) if _score_name(name) >= REVENUE_SCORE]
    if len(sections) != 1:
        return measures, []
    [section] = sections
    start = [item.section for item in measures].index(section)
    members = list(takewhile(lambda item: item.section == section and not _is_cost(item.name), measures[start:]))
    before, after = measures[:start], measures[start + len(members) :]
    lines = [item for item in members if not _is_memo(item)]
    if len(lines) < 2 or not _is_income_section(lines, before, after):
        return measures, []
    values = np.array([line.values for line in lines])
    sums = np.where(np.isnan(values).all(axis=0), np.nan, np.nansum(values, axis=0))
    total = replace(lines[0], name=f"Total {section}", values=sums)
    if re.fullmatch(r"Row \d+", members[-1].name) and np.allclose(2 * members[-1].values, sums, MAX_ROUNDING_SHARE):
        # The total is there, with no label.
        return [*before, *members[:-1], replace(members[-1], name=total.name), *after], []
    if _has_subtotal(np.nan_to_num(values)) or not all(_is_addend(line, total.currency) for line in lines):
        return measures, []
    note = Message("source.derived_total", {"name": total.name, "count": len(lines), "section": section})
    return [*before, *members, total, *after], [note]


def _score_name(name: str) -> int:
    return interpret_heading(name).score


def _is_cost(name: str) -> bool:
    """Whether it is a cost or a profit. Among incomes, a fee is one that customers pay."""
    heading = interpret_heading(keywords.FEE.remove_matches(name))
    return heading.is_cost or heading.is_profit


def _is_memo(line: Measure) -> bool:
    """Whether it is a rate, a count, a plan or a part of the line above, none of which is added."""
    heading = interpret_heading(line.name)
    is_count = line.name in keywords.UNITS and heading.score < MONEY_SCORE
    return (
        line.is_percent
        or is_count
        or heading.is_plan
        or heading.kind not in (None, "flow")
        or line.name in keywords.OF_WHICH
    )


def _is_income_section(lines: list[Measure], before: list[Measure], after: list[Measure]) -> bool:
    """Whether costs follow, no other line is the revenue, and the last of `lines` cannot be a cost already."""
    if not any(_is_cost(item.name) or _is_cost(item.section) for item in after):
        return False
    if any(
        _score_name(item.name) >= REVENUE_SCORE and interpret_heading(item.name).is_generic for item in before + after
    ):
        return False
    following = interpret_heading(after[0].name)
    has_boundary = after[0].section != lines[0].section or following.is_profit or following.is_revenue
    return has_boundary or interpret_heading(lines[-1].name).is_revenue


def _is_addend(line: Measure, currency: str) -> bool:
    heading = interpret_heading(line.name)
    is_result = heading.is_total or (heading.is_generic and line.name in keywords.NET + keywords.ACTUAL)
    is_unsigned_deduction = line.name in _DEDUCTIONS and np.nansum(line.values) > 0
    has_other_unit = line.currency_of_row is not None or line.currency not in ("", currency)
    return not (is_result or is_unsigned_deduction or has_other_unit)


def _has_subtotal(values: Floats) -> bool:
    """Whether a row of `values` (lines, periods) is the sum of two or more rows before it, or after it."""
    return any(
        (
            np.isclose(rows.cumsum(axis=0)[1:-1], rows[2:], rtol=MAX_ROUNDING_SHARE).all(axis=1) & rows[2:].any(axis=1)
        ).any()
        for rows in (values, values[::-1])
    )
