"""Generated statements, and the accuracy of a derived profit against a direct forecast.

Usage: python -m benchmarks.statement [STATEMENT_FILE ...]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import forecast
from benchmarks.timing import print_table
from forecast import Adjustment, Budget, Settings
from forecast.core.dataset import Dataset, Series
from forecast.core.timeline import Timeline
from forecast.planning.statement import find_statement
from forecast.samples import DATA_DIRECTORY

MONTH_COUNT, FIRST_YEAR = 42, 2022
GROUP_SIZE = 10
INCOME_FRACTION = 0.2


def generate_statement(line_count: int) -> Dataset:
    """Return about `line_count` lines: groups of income, groups of costs (one in each tracks revenue), and profit."""
    rng, month = np.random.default_rng(0), np.arange(MONTH_COUNT)
    series: list[Series] = []
    values: dict[str, np.ndarray] = {}

    def add_total(name: str, parts: dict[str, int], is_cost: bool) -> str:
        series.append(Series(name, is_cost=is_cost, parts=tuple(parts.items())))
        values[name] = np.sum([sign * values[part] for part, sign in parts.items()], axis=0)
        return name

    def add_group(name: str, is_cost: bool) -> str:
        names = [f"{name}.{index}" for index in range(1, GROUP_SIZE)]
        for line in names:
            season = 1 + rng.uniform(0, 0.3) * np.cos((month - rng.integers(12)) * np.pi / 6)
            values[line] = rng.uniform(1, 2 if is_cost else 10) * 1000 * season * rng.normal(1, 0.1, MONTH_COUNT)
            series.append(Series(line, is_cost=is_cost))
        if is_cost:
            values[names[0]] = 0.005 * values["Revenue"] * rng.normal(1, 0.005, MONTH_COUNT)
        return add_total(name, dict.fromkeys(names, 1), is_cost)

    group_count = line_count // GROUP_SIZE
    income_count = round(INCOME_FRACTION * group_count)
    add_total("Revenue", {add_group(f"Income {index}", False): 1 for index in range(income_count)}, False)
    add_total("Costs", {add_group(f"Cost {index}", True): 1 for index in range(group_count - income_count)}, True)
    add_total("Profit", {"Revenue": 1, "Costs": -1}, False)
    series.sort(key=lambda line: line.name != "Revenue")
    return Dataset(Timeline("month", FIRST_YEAR * 12), tuple(series), np.array([values[line.name] for line in series]))


def generate_plan(dataset: Dataset, scenario_count: int) -> Settings:
    """Return settings with a monthly budget for every line, and two known changes in each scenario."""
    adjustments = [
        Adjustment("Change", "2025-09", percent=5 * index - 7, series=line, scenario=f"Scenario {index}")
        for index in range(scenario_count)
        for line in ("Revenue", "Cost 1.2")
    ]
    budgets = [
        Budget(months=tuple(row[-12:]), series=line.name)
        for line, row in zip(dataset.series, dataset.values, strict=True)
    ]
    return Settings(series="Profit", adjustments=tuple(adjustments), budgets=tuple(budgets))


def compare_profit_forecasts(path: Path) -> list[list[str]]:
    """Backtest each result of the statement at `path`: derived from its lines, then as a series of its own."""
    dataset, rows = forecast.read(path), []
    if not (statement := find_statement(dataset)):
        return []
    unrelated = replace(
        dataset, series=tuple(replace(line, parts=()) for line in statement.lines.series), values=statement.lines.values
    )
    for index in np.flatnonzero(statement.is_result):
        name = statement.lines.series[index].name
        derived, direct = (forecast.backtest(data, series=name).iloc[0] for data in (dataset, unrelated))
        errors = [f"{score.miss:,.0f} ({score.percent:.1f}%)" for score in (derived, direct)]
        rows.append([path.name, name, *errors, f"{derived.held_80:.0f}%", f"{direct.held_80:.0f}%"])
    return rows


def main() -> None:
    paths = [DATA_DIRECTORY / "statement.xlsx", *map(Path, sys.argv[1:])]
    headings = ["File", "Result", "Derived: miss", "Direct: miss", "Derived: 80% held", "Direct: 80% held"]
    print_table(headings, (row for path in paths for row in compare_profit_forecasts(path)))


if __name__ == "__main__":
    main()
