"""The chart of a plan: recent actuals, the budget and every scenario."""

import numpy as np

from forecast.analysis.analyze import Analysis
from forecast.analysis.derived import classify_history
from forecast.core.arrays import take_periods
from forecast.presentation.chart_styles import SCENARIO_LINES
from forecast.presentation.time_chart import Lines, TimeChart, build_time_chart

MIN_HISTORY_PERIODS = 18


def build_plan_chart(analysis: Analysis) -> TimeChart:
    """Chart the previous fiscal year, the current one and the rest of the horizon. `analysis` must have years."""
    outlook, year, history = analysis.extended_outlook, analysis.years[0], classify_history(analysis)
    start, stop = (
        max(0, min(2 * year.first - year.stop, outlook.first - MIN_HISTORY_PERIODS)),
        max(year.stop, outlook.first + analysis.settings.horizon),
    )
    length = stop - outlook.first
    lines: Lines = {"History": (start, history.complete[start:]), "Unfinished": (start, history.partial[start:])}
    lines["Forecast"] = (outlook.first, outlook.point[:length])

    labels = {"History": "Actual"}
    if analysis.scenarios:
        # Each scenario keeps its colour, whichever is selected.
        for key, scenario in zip(["Forecast", *SCENARIO_LINES], analysis.scenarios, strict=False):
            lines[key], labels[key] = (outlook.first, scenario.point[:length]), scenario.name
    elif (outlook.baseline != outlook.point).any():
        lines["No changes"] = (outlook.first, outlook.baseline[:length])

    for variance in analysis.budgets:
        # A budget that is only a total has no figure by period, so its line is what each remaining period needs.
        key, values = ("Needed", variance.needed) if np.isnan(variance.planned).all() else ("Budget", variance.planned)
        update = take_periods(values, start - variance.year.first, stop - variance.year.first)
        lines[key] = (start, np.where(np.isnan(update), lines.get(key, (start, update))[1], update))
    labels["Needed"] = "To meet budget"
    description = "The actuals, the budget and the forecast of each scenario"
    bounds = (outlook.first, outlook.bounds[:2, :length])
    return build_time_chart(analysis.subject, description, lines, bounds, labels=labels)
