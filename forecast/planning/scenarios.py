"""Named scenarios. Each is the base plan plus its own known changes."""

import math
from dataclasses import dataclass, replace

from forecast.core.arrays import Floats
from forecast.core.settings import Settings
from forecast.core.text import find_name, resolve_name
from forecast.planning.totals import Total

BASE_SCENARIO = "Base"


@dataclass(frozen=True)
class ScenarioOutlook:
    """The selected series under one scenario.

    Attributes:
        point: Shape (horizon,). It starts with the analysis' outlook.
        total: For the fiscal year in which the forecast starts; without one, the summary total.
        budget: The amount for that year, or NaN. `chance` is the probability of meeting it, in percent.
        revenue: The statement's revenue over the same periods, or NaN. `profit` is its bottom line.
    """

    name: str
    point: Floats
    total: Total
    budget: float = math.nan
    chance: float = math.nan
    revenue: float = math.nan
    profit: float = math.nan


def normalize_scenarios(settings: Settings, other_names: list[str]) -> Settings:
    """Spell each scenario as its first adjustment does, with None for the base.

    Raises ForecastError if `settings.scenario` is neither an adjustment's nor in `other_names`.
    """
    names = [BASE_SCENARIO, *other_names]

    def normalize_name(name: str | None) -> str | None:
        name = (name or "").strip() or BASE_SCENARIO
        if not (match := find_name(name, names)):
            names.append(match := name)
        return None if match == BASE_SCENARIO else match

    adjustments = tuple(replace(item, scenario=normalize_name(item.scenario)) for item in settings.adjustments)
    selected = normalize_name(settings.scenario and resolve_name(settings.scenario, names, "scenario"))
    if (adjustments, selected) == (settings.adjustments, settings.scenario):
        return settings
    return replace(settings, adjustments=adjustments, scenario=selected)


def select_scenario(settings: Settings, scenario: str | None) -> Settings:
    """Return `settings` with only the adjustments of the base and of `scenario`."""
    if not any(item.scenario for item in settings.adjustments):
        return settings
    scope = settings.scope
    active = (
        item for item in settings.adjustments if item.scenario in (None, scenario) and item.scope in (None, scope)
    )
    return replace(settings, adjustments=tuple(active))
