"""Whether each column is a flow, a price, a balance or a budget."""

import re
from dataclasses import replace

import numpy as np

from forecast.core.arrays import Floats, Ints
from forecast.core.choices import Kind
from forecast.core.messages import Message
from forecast.core.timeline import Timeline
from forecast.ingest.detection import relations
from forecast.ingest.detection.frequency import Frequency
from forecast.ingest.detection.headings import MONEY_SCORE, interpret_heading
from forecast.ingest.detection.relations import PriceBars, RunningBalance
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.records import Measure

PERCENT_PENALTY, MIXED_CURRENCY_PENALTY = 60, 15
# Between tables or files, scores within a band of this width rank equally.
SCORE_BAND = 50
# A wider table holds many series of one kind, and is not searched for relations.
MAX_RELATED_COLUMNS = 40
_TICKER = re.compile(r"\^?[A-Z]{2,5}([.=-][A-Z]{1,4})?")
# Closes under a ticker: at least six, with cents, each within 15% of the one before on average.
MIN_CLOSES, MAX_CLOSE_STEP = 6, 0.15
# Sales vary by more than this from row to row. A week's sales are smoother than a day's.
MAX_DAILY_LEVEL_STEP, MAX_WEEKLY_LEVEL_STEP = 0.05, 0.02
# A budget is between half and twice its actuals.
MAX_BUDGET_RATIO = 2
SHARE_SPLIT_FACTORS, SHARE_SPLIT_TOLERANCE, MIN_SHARE_SPLIT_STEPS = (2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 50), 0.07, 8


def score_measure(measure: Measure) -> int:
    """Return how likely `measure` is to be the main column, from its heading and format alone."""
    score = interpret_heading(measure.name).score
    if measure.is_percent:
        score -= PERCENT_PENALTY
    return score if measure.currency_of_row is None else score - MIXED_CURRENCY_PENALTY


def get_score_band(measure: Measure) -> int:
    return score_measure(measure) // SCORE_BAND


def detect_market(measures: list[Measure], sample: Ints) -> tuple[list[Measure], list[str]]:
    """Return the measures, with unnamed prices named, and the names of a market's prices with the close first.

    `sample` has row indexes from the oldest to the newest.
    """
    if len(measures) > MAX_RELATED_COLUMNS:
        return measures, []
    names = [measure.name for measure in measures]
    bounds = [name for name in names if name in keywords.OPEN_HIGH_LOW and interpret_heading(name).kind is None]
    closes = sorted(
        (item for item in measures if interpret_heading(item.name).kind == "price"), key=score_measure, reverse=True
    )
    if len(bounds) > 1 and closes:
        return measures, [*(measure.name for measure in closes), *bounds]
    if len(measures) < len(PriceBars._fields):
        return measures, []
    bars = relations.find_price_bars([measure.values for measure in measures], sample)
    if bars is None or any(interpret_heading(names[index]).kind == "flow" for index in bars):
        return measures, []
    if all(name.startswith("Column ") for name in names):
        measures = list(measures)
        for role, index in bars._asdict().items():
            measures[index] = replace(measures[index], name=role.title())
    return measures, [measures[index].name for index in reversed(bars)]


def detect_running_balance(measures: list[Measure], sample: Ints) -> RunningBalance | None:
    """Return an account's balance. Sales or prices beside a column of their changes fit the same relation."""
    if not 1 < len(measures) <= MAX_RELATED_COLUMNS:
        return None
    balance = relations.find_running_balance([measure.values for measure in measures], sample)
    if balance is None or measures[balance.amount].name in keywords.DERIVED:
        return None
    return None if interpret_heading(measures[balance.balance].name).kind == "price" else balance


def infer_kinds(measures: list[Measure], frequency: Frequency, known_kinds: dict[str, Kind]) -> list[Kind]:
    """Return each measure's kind: from `known_kinds`, or else its heading, or else how its values move."""
    order = np.argsort(frequency.ordinals) if frequency.unit == "day" and not frequency.has_shared_periods else None
    max_step = MAX_DAILY_LEVEL_STEP if frequency.step == 1 and not frequency.is_irregular else MAX_WEEKLY_LEVEL_STEP
    if len(measures) <= MAX_RELATED_COLUMNS:
        # "Cash" beside "Card" is what customers paid with.
        methods = [measure.name for measure in measures if keywords.PAYMENT_METHOD.matches_whole(measure.name)]
        known_kinds = {**dict.fromkeys(methods if len(methods) > 1 else [], "flow"), **known_kinds}

    def infer_kind(measure: Measure) -> Kind:
        if kind := "balance" if measure.is_percent else interpret_heading(measure.name).kind:
            return kind
        return "price" if order is not None and relations.is_level(measure.values[order], max_step) else "flow"

    return [known_kinds.get(measure.name) or infer_kind(measure) for measure in measures]


def resembles_closes(measure: Measure, ordinals: Ints) -> bool:
    """Whether the heading could be a ticker and the values its closing prices, with too few rows to be sure."""
    name = measure.name
    if not _TICKER.fullmatch(name) or name in keywords.NOT_A_TICKER or interpret_heading(name).kind:
        return False
    values = measure.values[np.argsort(ordinals)]
    values = values[~np.isnan(values)]
    if len(values) < MIN_CLOSES or values.min() <= 0 or not (values % 1).any():
        return False
    return bool(np.abs(np.diff(np.log(values))).mean() < MAX_CLOSE_STEP)


def find_budgets(measures: list[Measure], ordinals: Ints) -> set[str]:
    """Return the names of the budget columns: those with a word for a plan, and actuals that they are the plan of."""
    planned = [
        item
        for item in measures
        if interpret_heading(item.name).is_plan or (item.section and is_plan_label(item.section))
    ]
    if not planned:
        return set()
    planned_names = {measure.name for measure in planned}
    actuals = [measure for measure in measures if measure.name not in planned_names]
    if not actuals:
        return set()
    subjects = {interpret_heading(measure.name).subject for measure in actuals}
    total = np.nansum([measure.values for measure in actuals], axis=0)
    last_actual = ordinals.max(initial=ordinals.min(), where=total != 0)
    # Beside "Sales" the other columns are other measures. Beside "Walmart" they may be other customers.
    has_named_measure = any(
        (heading := interpret_heading(item.name)).is_generic and heading.score >= MONEY_SCORE and not heading.is_total
        for item in actuals
    )

    def is_budget(measure: Measure) -> bool:
        heading = interpret_heading(measure.name)
        if not heading.is_plan or heading.subject in subjects or (measure.values[ordinals > last_actual] > 0).any():
            return True
        references = [total, *(actual.values for actual in actuals[:MAX_RELATED_COLUMNS])]
        return heading.is_generic and (
            has_named_measure or any(_is_rounded_estimate(measure.values, values) for values in references)
        )

    return {measure.name for measure in planned if is_budget(measure)}


def is_plan_label(label: str) -> bool:
    heading = interpret_heading(label)
    return heading.is_plan and heading.is_generic


def _is_rounded_estimate(estimates: Floats, actuals: Floats) -> bool:
    is_known = (estimates > 0) & (actuals > 0)
    estimates, actuals = estimates[is_known], actuals[is_known]
    is_rounder = any(not (estimates % unit).any() and (actuals % unit).any() for unit in (1, 10, 100, 1000))
    return is_rounder and bool(1 / MAX_BUDGET_RATIO < np.median(estimates / actuals) < MAX_BUDGET_RATIO)


def detect_share_split(
    price: Measure, measures: list[Measure], row_order: Ints, period_indexes: Ints, timeline: Timeline
) -> list[Message]:
    """Return a note on the last step from one row to the next that is close to a whole multiple."""
    if re.search(r"(?i)\bper (?!share)|/", price.name):  # A commodity or an exchange rate
        return []
    row_order = row_order[price.values[row_order] > 0]
    steps = np.abs(np.diff(np.log(price.values[row_order])))
    if not len(steps):
        return []
    is_multiple = np.abs(steps[:, None] - np.log(SHARE_SPLIT_FACTORS)).min(axis=1) < SHARE_SPLIT_TOLERANCE
    splits = np.flatnonzero(is_multiple & (steps > MIN_SHARE_SPLIT_STEPS * np.median(steps)))
    if not len(splits):
        return []
    when = timeline.format_label(period_indexes[row_order[splits[-1] + 1]])
    parameters = {"name": price.name, "factor": round(float(np.exp(steps[splits[-1]]))), "when": when}
    for measure in measures:
        if measure.name != price.name and keywords.ADJUSTED_CLOSE.matches_whole(measure.name):
            return [Message("source.share_split_adjusted", parameters | {"adjusted": measure.name})]
    return [Message("source.share_split", parameters)]
