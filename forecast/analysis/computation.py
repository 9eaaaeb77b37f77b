"""The one path from a dataset and settings to numbers. `analyze` and the result tables only arrange its output."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from forecast.analysis.statement_model import StatementModel
from forecast.core.arrays import Floats
from forecast.core.choices import ModelName
from forecast.core.dataset import Dataset
from forecast.core.messages import Message
from forecast.core.settings import Settings
from forecast.evaluation.backtest import Score, run_backtest
from forecast.evaluation.covariate_notes import collect_covariate_notes
from forecast.evaluation.decomposition import Explanation, explain_forecast, get_explained_horizon
from forecast.evaluation.holdout import Holdout, run_holdout
from forecast.evaluation.training_data import TrainingData, get_training_start, list_excluded_periods
from forecast.evaluation.trend import Trends, fit_trends
from forecast.planning import binding, file_budgets, forecast_offsets, scenarios
from forecast.planning.adjustments import list_started
from forecast.planning.projection import Projection, build_projection
from forecast.planning.reconciliation import reconcile_holdout
from forecast.planning.subject import drop_parts, select_subject


@dataclass(frozen=True)
class Computation:
    """Either independent series, or, if `is_split`, a total followed by its parts."""

    training: TrainingData
    settings: Settings
    is_split: bool
    # Set if any of the series is a line of a statement.
    statement_model: StatementModel | None = None

    @classmethod
    def from_dataset(cls, dataset: Dataset, settings: Settings, every: bool = False) -> Self:
        """Select the series that `settings` names or, if `every` is set and nothing is split, all of them."""
        # Plans and reports are scoped by the filters that produced the data, whatever the caller's settings say.
        settings = binding.bind_plan(replace(settings, reading=dataset.source.reading or settings.reading), dataset)
        settings = file_budgets.add_file_budgets(settings, dataset)
        settings = scenarios.normalize_scenarios(settings, list(dataset.forecast_offsets or ()))
        every = every and not (dataset.split or settings.parts or settings.breakdown)
        selection = dataset if every else select_subject(dataset, settings)
        training = TrainingData.from_dataset(selection, settings, dataset.forecast_cache)
        is_split = not every and len(training.ends) > 1
        settings = binding.bind_budget_years(settings, training)
        return cls(training, settings, is_split, StatementModel.from_dataset(dataset, selection, settings, every))

    @property
    def dataset(self) -> Dataset:
        return self.training.dataset

    @cached_property
    def without_parts(self) -> "Computation":
        if not self.is_split:
            return self
        training = TrainingData.from_dataset(drop_parts(self.dataset), self.settings, self.training.cache)
        return replace(self, training=training, is_split=False)

    def build_projection(self, horizon: int, with_parts: bool = True, with_lines: bool = False) -> Projection:
        """Forecast `horizon` periods under the selected scenario."""
        return self.project_scenario(self.settings.scenario, horizon, with_parts, with_lines)

    def project_scenario(self, scenario: str | None, horizon: int, with_parts: bool, with_lines: bool) -> Projection:
        """Forecast `horizon` periods under the base plan plus `scenario`.

        Args:
            with_parts: Whether to forecast the parts even if no adjustment needs them.
            with_lines: The same for the other lines of the statement.
        """
        training, model = self.without_parts.training, self.statement_model
        settings = scenarios.select_scenario(self.settings, scenario)
        needs_parts = self.is_split and (with_parts or any(item.part for item in settings.adjustments))
        split = self.training if needs_parts else None
        direct = build_projection(training, settings, horizon, split)
        if offsets := self.dataset.forecast_offsets:
            offset = offsets.get(scenario or "", offsets[scenarios.BASE_SCENARIO])
            return replace(
                forecast_offsets.apply_offset(direct, offset, training, settings, split), statement_offset=offset
            )
        if not model:
            return direct
        is_revenue_only = model.line_indexes[0] == model.statement.revenue and len(training.ends) == 1
        has_other_changes = bool(model.group_adjustments(settings).keys() - {model.statement.revenue})
        # Revenue is forecast directly, so the statement changes it only through a known change to another line.
        if is_revenue_only and not (has_other_changes or with_lines or (split and model.part_names)):
            return direct
        derived = model.apply_to(direct, settings, split, self._measure_category_changes(direct, settings))
        return replace(derived, statement_offset=forecast_offsets.measure_offset(direct, derived, training, settings))

    def _measure_category_changes(self, direct: Projection, settings: Settings) -> dict[int, Floats]:
        """Return the effect on the selected line, by its index, of changes to the categories that it is split by."""
        model = self.statement_model
        if not (model and direct.parts) or model.part_names or not any(item.part for item in settings.adjustments):
            return {}
        unsplit = build_projection(self.without_parts.training, settings, direct.paths.shape[2])
        return {int(model.line_indexes[0]): direct.paths[0, 0] - unsplit.paths[0, 0]}

    def list_scenarios(self) -> list[str]:
        """Return the names of the scenarios that change the first series or another line of its statement."""
        model, settings = self.statement_model, self.settings
        lines = {self.dataset.series[0].name, *(model.statement.lines.series_indexes if model else ())}
        names = [
            item.scenario for item in settings.adjustments if item.series in lines and item.scope == settings.scope
        ]
        names = [*(self.dataset.forecast_offsets or ()), *names]
        return [name for name in dict.fromkeys(names) if name and name != scenarios.BASE_SCENARIO]

    @property
    def is_derived(self) -> bool:
        """Whether the first series is a result of other lines, so that no model of its own explains its forecast."""
        model = self.statement_model
        return bool(model and model.rows[0] == 0 and model.statement.is_result[model.line_indexes[0]])

    @property
    def tested_training(self) -> TrainingData:
        return self.statement_model.wrap_training(self.training) if self.statement_model else self.training

    def explain_forecast(self) -> Explanation | None:
        """Decompose the first series' automatic forecast, with the known changes that its actuals already show."""
        history, season_length = self.training.fitted[0, : self.training.ends[0]], self.dataset.timeline.season_length
        if np.count_nonzero(~np.isnan(history)) < self.training.get_model("auto").get_min_train_length(season_length):
            return None
        adjustments = self.settings.select_items(self.settings.adjustments, self.dataset.series[0].name)
        started = tuple(list_started(adjustments, self.dataset.timeline, len(history)))
        projection = build_projection(
            self.without_parts.training,
            replace(self.settings, model="auto", adjustments=started),
            get_explained_horizon(season_length),
            self.training if self.is_split and any(item.part for item in started) else None,
        )
        return explain_forecast(history, projection.outlook.point, season_length)

    def run_holdout(self, horizon: int | None = None) -> Holdout:
        holdout = run_holdout(self.tested_training, self.settings, horizon)
        if not self.is_split:
            return holdout
        return replace(holdout, forecast=reconcile_holdout(holdout.forecast, self.training))

    def run_backtest(self, other_models: tuple[ModelName, ...]) -> list[list[Score]]:
        """Return scores by series and model, with the selected model first."""
        models = list(dict.fromkeys([self.settings.model, *other_models]))
        return run_backtest(self.tested_training, models, self.settings.horizon)

    def fit_line(self, horizon: int = 0) -> Trends:
        """Fit the straight line, without the answers for `at` and `reach`, which belong to the selected curve."""
        return fit_trends(self.training, replace(self.settings, at=None, reach=None), "line", horizon)

    def fit_trends(self) -> Trends:
        return fit_trends(self.training, self.settings, self.settings.curve)

    def collect_notes(self) -> list[Message]:
        """Return what the first series' fit excludes, and which of its plan items do not apply."""
        training, settings, timeline = self.training, self.settings, self.dataset.timeline
        start, end = training.starts[0], training.ends[0]
        periods = {
            "missing_periods": start + np.flatnonzero(np.isnan(self.dataset.values[0, start:end])),
            "unfinished_periods": np.flatnonzero(self.dataset.partial_periods & ~np.isnan(self.dataset.values[0])),
            "excluded_periods": np.array(list_excluded_periods(timeline, settings)),
        }
        notes = [
            Message(code, {"periods": [timeline.format_label(index) for index in indexes], "unit": timeline.unit})
            for code, indexes in periods.items()
            if len(indexes)
        ]
        if settings.history_from:
            when = timeline.format_when(get_training_start(timeline, settings))
            notes.append(Message("training_start", {"when": when}))
        name, scope = self.dataset.series[0].name, settings.scope
        scopes = [
            item.scope for items in (settings.budgets, settings.adjustments) for item in items if item.series == name
        ]
        if count := len(scopes) - scopes.count(scope):
            notes.append(Message("owner.plan_out_of_scope", {"count": count}))
        return notes + collect_covariate_notes(training, settings)
