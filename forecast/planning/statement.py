"""The signed relations between a dataset's series, as a statement of lines, totals and results."""

from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import TopologicalSorter

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints
from forecast.core.dataset import Dataset


@dataclass(frozen=True)
class Statement:
    """A leaf is a line without parts. A result is a total that nets income against costs, such as a profit.

    Attributes:
        lines: The series that take part in a relation, in the dataset's order. Every index refers to them.
        parts: For each total, the indexes and signs of its parts. A total follows the totals among its parts.
    """

    lines: Dataset
    parts: dict[int, tuple[Ints, Floats]]

    @property
    def line_count(self) -> int:
        return len(self.lines.series)

    @cached_property
    def is_leaf(self) -> Bools:
        return ~np.isin(np.arange(self.line_count), list(self.parts))

    @cached_property
    def roots(self) -> list[int]:
        """The totals that are part of no other."""
        part_indexes = set(np.concatenate([indexes for indexes, _ in self.parts.values()]).tolist())
        return sorted(self.parts.keys() - part_indexes)

    @cached_property
    def revenue(self) -> int | None:
        """The main series, or the income that it nets costs against. None if the main series is a cost."""
        index = 0
        while index in self.parts and self._subtracts_costs(index):
            indexes, signs = self.parts[index]
            sizes = signs * np.nansum(self.lines.values[indexes], axis=1)
            index = int(indexes[sizes.argmax()])
        return None if self.lines.series[index].is_cost else index

    def _subtracts_costs(self, total: int) -> bool:
        """Whether a cost reduces `total`: subtracted, or added as a negative amount."""
        indexes, signs = self.parts[total]
        reduces = signs * np.nansum(self.lines.values[indexes], axis=1) < 0
        is_cost = np.array([self.lines.series[index].is_cost for index in indexes])
        # A discount or a fee reduces revenue too, so the main series counts only if it is the bottom line.
        is_candidate = total != 0 or total in self.roots
        has_net_part = any(index in self.parts and self._subtracts_costs(index) for index in indexes.tolist())
        return is_candidate and not self.lines.series[total].is_cost and bool((reduces & is_cost).any() or has_net_part)

    @cached_property
    def is_revenue_line(self) -> Bools:
        """Shape (lines,): True for the revenue and everything under it."""
        return np.zeros(self.line_count, dtype=bool) if self.revenue is None else self.get_subtree(self.revenue)

    @cached_property
    def is_result(self) -> Bools:
        is_result = np.zeros(self.line_count, dtype=bool)
        for total, (indexes, signs) in self.parts.items():
            is_mixed = len({self.lines.series[index].is_cost for index in indexes}) > 1
            includes_revenue = self.is_revenue_line[indexes].any()
            is_net = (signs < 0).any() or is_result[indexes].any() or (is_mixed and includes_revenue)
            is_result[total] = is_net and not self.is_revenue_line[total]
        return is_result

    @cached_property
    def profit(self) -> int | None:
        """The bottom line: the result with the most lines under it."""
        results = [root for root in self.roots if self.is_result[root]]
        return max(results, key=lambda root: np.count_nonzero(self.get_subtree(root)), default=None)

    @cached_property
    def directions(self) -> Floats:
        """Shape (lines,): 1 where a higher amount is favourable, and -1 where a lower one is."""
        directions = np.ones(self.line_count)
        for root in self.roots:
            if self.lines.series[root].is_cost and np.nansum(self.lines.values[root]) >= 0:
                directions[root] = -1
        for total, (indexes, signs) in reversed(self.parts.items()):
            directions[indexes] = directions[total] * signs
        return directions

    def get_weights(self, index: int) -> Floats:
        """Return shape (lines,): the signed weight of each line within the line `index`, whose own is 1."""
        weights = np.zeros(self.line_count)
        weights[index] = 1
        for total, (indexes, signs) in reversed(self.parts.items()):
            if weights[total]:
                weights[indexes] += weights[total] * signs
        return weights

    def get_subtree(self, index: int) -> Bools:
        return np.asarray(self.get_weights(index) != 0)

    def sum_totals(self, values: Floats) -> None:
        """Overwrite each total in `values`, of shape (lines, periods), with the signed sum of its parts."""
        for total, (indexes, signs) in self.parts.items():
            values[total] = signs @ values[indexes]

    def list_lines(self, is_revenue: bool) -> list[int]:
        """Return the indexes of the revenue lines, or else of the others, with each total after its parts."""
        order = [*np.flatnonzero(self.is_leaf).tolist(), *self.parts]
        return [index for index in order if self.is_revenue_line[index] == is_revenue]

    def list_rows(self) -> list[tuple[int, int]]:
        """Return the index and indentation of each line, with each total after its parts. A result indents nothing."""
        rows: dict[int, int] = {}
        roots = sorted(self.roots, key=lambda root: self.parts[root][0].min(), reverse=True)
        stack = [(root, 0, False) for root in roots]
        while stack:
            index, depth, is_expanded = stack.pop()
            if index in rows:
                continue
            if is_expanded or index not in self.parts:
                rows[index] = depth
                continue
            parts = self.parts[index][0].tolist()
            depths = [depth if self.is_result[index] else depth + 1] * len(parts)
            if depth and self._is_heading(parts[0], index):
                depths[0] = depth
            stack += [(index, depth, True), *zip(parts[::-1], depths[::-1], [False] * len(parts), strict=True)]
        return list(rows.items())

    def _is_heading(self, part: int, total: int) -> bool:
        """Whether the line `part` heads its group, as an account with sub-accounts does above "Total for" it."""
        line = self.lines.series[part]
        name = line.name.removeprefix(f"{line.section}: ")
        return part not in self.parts and self.lines.series[total].name.endswith(f" {name}")


def find_statement(dataset: Dataset) -> Statement | None:
    """Return the relations of `dataset` whose parts it all has, or None if there are none."""
    names = dataset.series_indexes
    relations = {
        series.name: dict(series.parts)
        for series in dataset.series
        if series.parts and series.kind == "flow" and all(name in names for name, _ in series.parts)
    }
    if not relations or dataset.forecast_offsets is not None:
        return None
    rows = sorted({names[name] for total, parts in relations.items() for name in (total, *parts)})
    lines = replace(dataset, series=tuple(dataset.series[row] for row in rows), values=dataset.values[rows], split=None)
    indexes = lines.series_indexes
    parts = {
        indexes[total]: (
            np.array([indexes[name] for name in relations[total]]),
            np.array(list(relations[total].values()), dtype=float),
        )
        for total in TopologicalSorter(relations).static_order()
        if total in relations
    }
    is_result = Statement(lines, parts).is_result.tolist()
    series = tuple(
        replace(line, is_net=True) if is_net else line for line, is_net in zip(lines.series, is_result, strict=True)
    )
    return Statement(replace(lines, series=series), parts)
