"""Replaces the independent forecasts of a statement's lines with ones that add up."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np

from forecast.core.arrays import Floats, Ints, take_periods
from forecast.core.choices import ModelName
from forecast.core.dataset import Dataset
from forecast.core.messages import Message
from forecast.core.settings import Adjustment, Settings
from forecast.core.text import find_name, resolve_name
from forecast.evaluation.training_data import TrainingData
from forecast.models.base import Forecast
from forecast.planning.projection import Projection
from forecast.planning.reconciliation import reconcile_parts
from forecast.planning.scenarios import select_scenario
from forecast.planning.statement import Statement, find_statement
from forecast.planning.statement_baseline import StatementBaseline, forecast_baseline
from forecast.planning.statement_changes import LineAdjustments
from forecast.planning.statement_projection import project_point, project_statement

# Past this many lines times cutoffs, a test uses each series' direct forecast, so that the page stays responsive.
MAX_TESTED_WINDOWS = 6000


@dataclass(frozen=True)
class StatementModel:
    """A statement, and where its lines are in a computation's dataset.

    Attributes:
        training: The lines of `statement`.
        rows: The indexes of the computation's series that are lines. `line_indexes` has the index of each as a line.
        part_names: The names of the first series' parts if it is split into its own lines, and otherwise empty.
        shift: The statement's period index of the computation's first period.
    """

    statement: Statement
    training: TrainingData
    settings: Settings
    rows: Ints
    line_indexes: Ints
    part_names: tuple[str, ...]
    shift: int
    _baselines: dict[int, StatementBaseline] = field(default_factory=dict, init=False)

    @classmethod
    def from_dataset(cls, dataset: Dataset, selection: Dataset, settings: Settings, every: bool) -> Self | None:
        """Return None unless `selection`, which is all of `dataset` or one series and its parts, has a line."""
        if settings.parts or not (statement := find_statement(dataset)):
            return None
        names = statement.lines.series_indexes
        selected = selection.series if every else selection.series[:1]
        pairs = [(row, names[series.name]) for row, series in enumerate(selected) if series.name in names]
        if not pairs:
            return None
        part_names = () if every or dataset.split else tuple(series.name for series in selection.series[1:])
        if part_names:
            pairs += enumerate(statement.parts[pairs[0][1]][0].tolist(), 1)
        rows, line_indexes = np.array(pairs).T
        shift = int(dataset.timeline.get_indexes(selection.timeline.start))
        training = TrainingData.from_dataset(statement.lines, settings, dataset.forecast_cache)
        return cls(statement, training, settings, rows, line_indexes, part_names, shift)

    def group_adjustments(self, settings: Settings) -> LineAdjustments:
        """Return the adjustments by line index. One for a part counts only if that part is a selected line."""
        names, scope = self.statement.lines.series_indexes, settings.scope
        by_line: dict[int, list[Adjustment]] = {}
        for item in settings.adjustments:
            index = names.get(item.series or "") if item.scope == scope else None
            if item.part and index == self.line_indexes[0] and self.part_names:
                position = self.part_names.index(resolve_name(item.part, self.part_names, "part"))
                by_line.setdefault(int(self.line_indexes[position + 1]), []).append(item)
            elif not item.part and index is not None:
                by_line.setdefault(index, []).append(item)
        return by_line

    def get_baseline(self, horizon: int, direct: Forecast | None = None) -> StatementBaseline:
        """Return the baseline, which all scenarios share. `direct` is the lines' own forecasts, if already made."""
        if horizon not in self._baselines:
            adjustments = self.group_adjustments(select_scenario(self.settings, None))
            self._baselines[horizon] = forecast_baseline(
                self.statement, self.training, self.settings, horizon, adjustments, None, direct
            )
        return self._baselines[horizon]

    def apply_to(
        self, projection: Projection, settings: Settings, split: TrainingData | None, offsets: Mapping[int, Floats]
    ) -> Projection:
        """Return `projection` with the statement's forecast for each of its lines.

        Args:
            settings: With the adjustments of one scenario.
            split: The total and parts of `projection`, if it has parts.
            offsets: The effect, of shape (horizon,), of changes to the categories of a line, by its index.
        """
        horizon, row_count = projection.paths.shape[2], projection.paths.shape[1]
        is_listed = self.rows < row_count
        rows, direct = self.rows[is_listed], projection.baseline
        has_all_lines = len(rows) == self.statement.line_count and not settings.adjustments
        reusable = Forecast(direct.point[rows], direct.bounds[:, rows], direct.correlation) if has_all_lines else None
        baseline = self.get_baseline(horizon, reusable)
        lags = baseline.training.ends[self.line_indexes] - baseline.first
        width, adjustments = baseline.point.shape[1], self.group_adjustments(settings)
        aligned_offsets = {
            index: np.nan_to_num(take_periods(offset, -lags[0], width - lags[0])) for index, offset in offsets.items()
        }
        line_paths = project_statement(baseline, adjustments, aligned_offsets)
        unadjusted = project_point(baseline, {})[0]

        cells = (self.line_indexes[:, None], lags[:, None] + np.arange(horizon))
        selected_paths, paths, baseline_point = line_paths[:, *cells], projection.paths.copy(), direct.point.copy()
        paths[:, rows], baseline_point[rows] = selected_paths[:, is_listed], unadjusted[cells][is_listed]
        parts = projection.parts
        if parts and self.part_names:
            parts = replace(parts, point=selected_paths[0, 1:], bounds=selected_paths[1:, 1:])
        elif parts and split:
            parts = reconcile_parts(parts, parts.point, paths[0, 0], split)
        notes = [*projection.notes, *self._collect_notes(baseline, adjustments)]
        direct = replace(direct, point=baseline_point)
        return replace(projection, paths=paths, baseline=direct, parts=parts, notes=notes, line_point=line_paths[0])

    def find_influences(self, baseline: StatementBaseline) -> set[int]:
        """Return the indexes of the lines whose known changes move the first selected line."""
        statement = self.statement
        sources = statement.get_subtree(int(self.line_indexes[0]))
        if (sources & baseline.follows_revenue).any():
            sources = sources | statement.is_revenue_line
        is_affected = sources.copy()
        for total, (indexes, _) in statement.parts.items():
            is_affected[total] = is_affected[indexes].any()
        return set(np.flatnonzero(is_affected).tolist())

    def _collect_notes(self, baseline: StatementBaseline, adjustments: LineAdjustments) -> list[Message]:
        lines, index = self.statement.lines, int(self.line_indexes[0])
        name, notes = lines.series[index].name, []
        if self.statement.is_result[index]:
            notes.append(Message("derived_result", {"name": name}))
        is_following = baseline.follows_revenue & (
            self.statement.get_subtree(index) | (len(self.rows) > 1 and not self.part_names)
        )
        if shares := [f"{lines.series[row].name} ({baseline.shares[row]:.1%})" for row in np.flatnonzero(is_following)]:
            notes.append(Message("owner.revenue_shares", {"shares": shares}))
        other_lines = (self.find_influences(baseline) & adjustments.keys()) - set(self.line_indexes.tolist())
        if count := sum(len(adjustments[line]) for line in other_lines):
            notes.append(Message("other_lines_changed", {"count": count}))
        overrides = (*self.settings.share_of_revenue, *self.settings.own_trend)
        if unknown := [line for line in overrides if not find_name(line, lines.series_indexes)]:
            notes.append(Message("owner.unknown_lines", {"names": unknown}))
        return notes

    def forecast_windows(self, lines: Ints, ends: Ints, horizon: int) -> Floats:
        """Return shape (5, windows, horizon): the forecast of each of `lines` from the period index in `ends`."""
        statement, settings, cutoffs = self.statement, self.settings, np.unique(ends)

        def compute_paths() -> Floats:
            # The fits at each cutoff are needed once, so they stay out of the shared cache.
            training, count = replace(self.training, cache={}), statement.line_count
            rows = np.tile(np.arange(count), len(cutoffs))
            direct = training.forecast_windows(settings.model, rows, np.repeat(cutoffs, count), horizon)
            paths = np.empty((1 + len(direct.bounds), len(lines), horizon))
            for cutoff, block in zip(cutoffs.tolist(), np.split(direct.paths, len(cutoffs), axis=1), strict=True):
                line_forecasts = replace(direct, point=block[0], bounds=block[1:])
                baseline = forecast_baseline(statement, training, settings, horizon, {}, cutoff, line_forecasts)
                paths[:, ends == cutoff] = project_statement(baseline, {})[:, lines[ends == cutoff]]
            return paths

        key = (settings.model, settings.share_of_revenue, settings.own_trend, lines.tobytes(), ends.tobytes(), horizon)
        return self.training.get_cached(key, compute_paths, len(lines) * horizon)

    def wrap_training(self, training: TrainingData) -> TrainingData:
        """Return `training`, the computation's series, so that a holdout or backtest tests the statement's forecast."""
        # Revenue is forecast directly.
        if len(training.ends) == 1 and self.line_indexes[0] == self.statement.revenue:
            return training
        return _StatementTraining(**{item.name: getattr(training, item.name) for item in fields(training)}, model=self)


@dataclass(frozen=True)
class _StatementTraining(TrainingData):
    """With the selected model, each window of a line is cut from the statement's forecast at the same cutoff."""

    model: StatementModel = field(kw_only=True)

    def forecast_windows(self, name: ModelName, rows: Ints, ends: Ints, horizon: int) -> Forecast:
        direct, model = super().forecast_windows(name, rows, ends, horizon), self.model
        if name != model.settings.model or len(np.unique(ends)) * model.statement.line_count > MAX_TESTED_WINDOWS:
            return direct
        line_indexes = np.full(max(len(self.ends), model.rows.max() + 1), -1)
        line_indexes[model.rows] = model.line_indexes
        is_line = (line_indexes[rows] >= 0) & ~np.isnan(direct.point).any(axis=1)
        paths = direct.paths
        if is_line.any():
            paths[:, is_line] = model.forecast_windows(
                line_indexes[rows[is_line]], ends[is_line] + model.shift, horizon
            )
        return replace(direct, point=paths[0], bounds=paths[1:])
