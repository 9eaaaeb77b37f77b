"""The sentences, table and chart marks of the effects of drivers, events and holidays."""

import math

import numpy as np

from forecast.analysis.analyze import Analysis
from forecast.core.arrays import take_periods
from forecast.core.text import format_list
from forecast.evaluation.effects import Effect
from forecast.presentation import formatting
from forecast.presentation.table import Columns, Table
from forecast.presentation.time_chart import Lines

ASSOCIATION = "These are associations in your history. They do not prove that one thing causes the other."
CLOSED_PERCENT = -100
MAX_HOLIDAY_SENTENCES = 3
MARK_NAMES = {"driver": "Driver on", "event": "Event", "holiday": "Holiday"}
# Marks on more than this fraction of the periods would hide the lines, so then only the future ones are drawn.
MAX_MARKED_FRACTION = 0.25
SIGNIFICANT_DIGITS = 3


def is_clear(effect: Effect) -> bool:
    """Whether the 80% interval excludes zero, and the effect does not round to it."""
    return effect.lower * effect.upper > 0 and round(effect.percent) != 0


def describe_basis(effect: Effect) -> str:
    """Return what the percentage compares."""
    if effect.percent == CLOSED_PERCENT:
        return "closed"
    if effect.contrast is None:
        return f"{'on' if effect.unit == 'day' else 'in'} its strongest {effect.unit}"
    if effect.contrast == (0, 1):
        return "when on"
    before, after = (formatting.format_significant(value, SIGNIFICANT_DIGITS) for value in effect.contrast)
    return f"at {after} against {before}"


def describe_effect(effect: Effect) -> str:
    percent, lower, upper = (
        formatting.format_number(value, 0) for value in (effect.percent, effect.lower, effect.upper)
    )
    size = f"{'+' if round(effect.percent) > 0 else ''}{percent}% {describe_basis(effect)}, likely {lower} to {upper}%"
    if effect.percent == CLOSED_PERCENT:
        return f"{effect.name}: closed."
    text = f"{effect.name}: {size}." if is_clear(effect) else f"{effect.name}: no clear effect ({size})."
    if effect.kind == "holiday" or math.isnan(effect.error_with + effect.error_without):
        return text
    errors = formatting.format_percent(effect.error_with), formatting.format_percent(effect.error_without)
    return f"{text} The tested miss is {errors[0]} with it and {errors[1]} without."


def describe_effects(analysis: Analysis) -> list[str]:
    """Return a sentence for each driver and event, for the closures, and for the largest holidays."""
    holidays = [effect for effect in analysis.effects if effect.kind == "holiday" and is_clear(effect)]
    closures = [effect.name for effect in holidays if effect.percent == CLOSED_PERCENT]
    largest = sorted((item for item in holidays if item.name not in closures), key=lambda item: -abs(item.percent))
    effects = [effect for effect in analysis.effects if effect.kind != "holiday"] + largest[:MAX_HOLIDAY_SENTENCES]
    sentences = [*map(describe_effect, effects), *([f"Closed on {format_list(closures)}."] if closures else [])]
    return [*sentences, ASSOCIATION] if analysis.effects else []


def build_effects_table(analysis: Analysis) -> Table | None:
    effects = analysis.effects
    columns: Columns = {
        "Name": ("text", [effect.name for effect in effects]),
        "Kind": ("text", [effect.kind for effect in effects]),
        "Basis": ("text", [describe_basis(effect) for effect in effects]),
        "Effect": ("change", [effect.percent for effect in effects]),
        "80% low": ("change", [effect.lower for effect in effects]),
        "80% high": ("change", [effect.upper for effect in effects]),
        "Miss with": ("percent", [effect.error_with for effect in effects]),
        "Miss without": ("percent", [effect.error_without for effect in effects]),
    }
    return Table("Effects", analysis.subject, columns) if effects else None


def _is_marked(effect: Effect, analysis: Analysis) -> bool:
    """Most months have a promotion day or a closed day, so those are marked only on days and weeks."""
    is_frequent = effect.kind == "driver" or effect.percent == CLOSED_PERCENT
    is_summed = bool(analysis.subject.timeline.per_year) and effect.unit in ("day", "week")
    return is_clear(effect) and not (is_frequent and is_summed)


def build_effect_marks(analysis: Analysis) -> tuple[Lines, dict[int, list[str]]]:
    """Return a marker line for each kind of effect, and the names of the effects by period index."""
    outlook = analysis.outlook
    values = np.append(take_periods(analysis.subject.values[0], 0, outlook.first), outlook.point)
    lines: Lines = {}
    names: dict[int, list[str]] = {}
    for kind, line_name in MARK_NAMES.items():
        is_marked = np.zeros(len(values), dtype=bool)
        for effect in (effect for effect in analysis.effects if effect.kind == kind and _is_marked(effect, analysis)):
            is_marked[list(effect.periods)] = True
            for period in effect.periods:
                names.setdefault(period, []).append(effect.name)
        if np.count_nonzero(is_marked) > MAX_MARKED_FRACTION * len(values):
            is_marked[: outlook.first] = False
        lines[line_name] = (0, np.where(is_marked, values, np.nan))
    return lines, names
