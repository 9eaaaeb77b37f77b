"""Everything that a page, report or link shows about one series, as plain data."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, TypeVar, get_args

from forecast.analysis import plan_section
from forecast.analysis.computation import Computation
from forecast.core.choices import DEFAULT_HORIZON, DEFAULT_HORIZONS
from forecast.core.dataset import Dataset
from forecast.core.errors import ForecastError
from forecast.core.messages import Message
from forecast.core.settings import RecordedForecast, ReportDetails, Settings
from forecast.evaluation.backtest import BASELINE_MODELS, COMPARED_MODELS, Score
from forecast.evaluation.decomposition import Explanation
from forecast.evaluation.effects import Effect, estimate_effects
from forecast.evaluation.holdout import Holdout
from forecast.evaluation.trend import TrendReview, Trends, review_trend
from forecast.planning import plan, revisions, totals
from forecast.planning.budget import BudgetVariance, compute_budget_variance
from forecast.planning.fiscal_years import FiscalYears
from forecast.planning.month_close import MonthClose, add_budget, compute_month_close
from forecast.planning.plan import PartsOverview
from forecast.planning.projection import Outlook, Projection
from forecast.planning.revisions import ForecastRevision
from forecast.planning.scenarios import BASE_SCENARIO, ScenarioOutlook
from forecast.planning.statement_overview import StatementOverview
from forecast.planning.totals import Total

Section = Literal["summary", "trend", "holdout", "plan", "effects"]
SECTIONS: tuple[Section, ...] = get_args(Section)
MAX_TITLE_NAME_LENGTH = 100
T = TypeVar("T")


@dataclass(frozen=True)
class Analysis:
    """Pages and reports draw it without running a model, so a stored one never changes.

    A result is empty if its section was not requested, or if it failed; `problems` then has the reason.
    """

    settings: Settings
    # The selected series, followed by its parts.
    subject: Dataset
    # Extends past the horizon, to the end of the last fiscal year that overlaps it.
    extended_outlook: Outlook
    summary_total: Total
    line: Trends | None
    explanation: Explanation | None
    scores: tuple[Score, ...]
    notes: tuple[Message, ...]
    problems: dict[str, Message] = field(default_factory=dict)
    trend: TrendReview | None = None
    holdout: Holdout | None = None
    years: tuple[Total, ...] = ()
    quarters: tuple[Total, ...] = ()
    budgets: tuple[BudgetVariance, ...] = ()
    parts_overview: PartsOverview | None = None
    revision: ForecastRevision | None = None
    effects: tuple[Effect, ...] = ()
    month_close: MonthClose | None = None
    statement: StatementOverview | None = None
    # The base and each scenario, or empty if there is only the base.
    scenarios: tuple[ScenarioOutlook, ...] = ()

    @property
    def report_details(self) -> ReportDetails:
        return self.settings.get_report_details(self.subject.series[0].name)

    @property
    def title(self) -> str:
        series = self.subject.series[0]
        default = "Forecast" if series.is_unnamed else f"{series.name[:MAX_TITLE_NAME_LENGTH]} forecast"
        return self.report_details.title or default

    @property
    def outlook(self) -> Outlook:
        return self.extended_outlook.truncate_to(self.settings.horizon)

    @property
    def recorded_forecast(self) -> RecordedForecast:
        return revisions.record_forecast(self.subject, self.extended_outlook, self.settings)

    def compare_with(self, recorded: RecordedForecast, unedited: Outlook | None = None) -> "Analysis":
        """Return a copy with the revision since `recorded`, or with a problem if that is for other data."""
        subject, settings = self.subject, self.settings
        problems = {name: message for name, message in self.problems.items() if name != "moved"}
        if recorded.unit != subject.timeline.unit or not settings.select_items([recorded], subject.series[0].name):
            mismatch = Message("owner.recorded_mismatch", {"series": recorded.series, "unit": recorded.unit})
            return replace(self, revision=None, problems=problems | {"moved": mismatch})
        years = FiscalYears(subject.timeline, settings.fiscal_start)
        revision = _catch_problem(
            problems,
            "moved",
            lambda: revisions.compute_revision(subject, self.extended_outlook, years, recorded, unedited),
        )
        return replace(self, revision=revision, problems=problems)

    def settings_file(self) -> str:
        """Return the settings as JSON, with this outlook recorded for comparison with newer data."""
        return replace(self.settings, recorded=self.recorded_forecast).to_json()


def get_default_settings(dataset: Dataset) -> Settings:
    """Return the default settings, with a horizon that suits the period of `dataset`."""
    return Settings(horizon=DEFAULT_HORIZONS.get(dataset.timeline.unit, DEFAULT_HORIZON))


def analyze(dataset: Dataset, settings: Settings | None = None, sections: Collection[Section] = SECTIONS) -> Analysis:
    """Compute everything that the dashboard shows about one series.

    Args:
        dataset: From `read`.
        settings: Selects the series, the model and the plan. Its `reading` is replaced by the dataset's own.
        sections: The optional results to compute.

    >>> from forecast import read
    >>> analyze(read(b"Sales\\n10\\n20\\n30\\n"), Settings(model="line", horizon=2)).outlook.point.round(6).tolist()
    [40.0, 50.0]
    """
    computation = Computation.from_dataset(dataset, settings or get_default_settings(dataset))
    total, subject, settings = computation.without_parts, computation.dataset, computation.settings
    horizon = plan.get_extended_horizon(total.training, settings)
    projection = computation.build_projection(horizon, with_parts="plan" in sections, with_lines="plan" in sections)
    projections = dict.fromkeys([BASE_SCENARIO, settings.scenario or BASE_SCENARIO], projection)
    if "plan" in sections:
        projections = plan_section.project_scenarios(computation, projection)
    problems: dict[str, Message] = {}

    scores = explanation = trend = holdout = None
    if "summary" in sections or "holdout" in sections:
        models = COMPARED_MODELS if "holdout" in sections else BASELINE_MODELS
        scores = _catch_problem(problems, "backtest", lambda: total.run_backtest(models)[0])
    has_outlook_details = "summary" in sections or "plan" in sections
    if has_outlook_details and subject.series[0].kind != "price" and not computation.is_derived:
        explanation = computation.explain_forecast()
    if "trend" in sections:
        trend = _catch_problem(problems, "trend", lambda: review_trend(total.training, settings))
    if "holdout" in sections:
        holdout = _catch_problem(problems, "holdout", total.run_holdout)
    analysis = Analysis(
        settings,
        replace(subject, forecast_offsets=plan_section.collect_offsets(projections)),
        extended_outlook=projection.outlook,
        summary_total=plan.compute_summary_total(subject, projection, settings),
        line=_catch_problem(problems, "line", lambda: total.fit_line(settings.horizon)),
        explanation=explanation,
        scores=tuple(scores or ()),
        notes=(*computation.collect_notes(), *projection.notes),
        problems=problems,
        trend=trend,
        holdout=holdout,
        effects=estimate_effects(total.training, settings, horizon) if "effects" in sections else (),
        month_close=compute_month_close(total.training, settings, projection.outlook) if has_outlook_details else None,
    )
    if "plan" not in sections:
        return analysis
    analysis = _add_plan(analysis, computation, projection, projections)
    return (
        analysis.compare_with(settings.recorded, _project_unedited(dataset, settings))
        if settings.recorded
        else analysis
    )


def _project_unedited(dataset: Dataset, settings: Settings) -> Outlook | None:
    """Return the outlook under the plan of `settings.recorded`, or None if that is unchanged or no longer applies."""
    if (
        not (recorded_plan := settings.recorded and settings.recorded.plan)
        or recorded_plan == settings.get_recorded_plan()
    ):
        return None
    try:
        return analyze(dataset, replace(settings, recorded=None, **vars(recorded_plan)), ()).extended_outlook
    except ForecastError:
        return None


def _add_plan(
    analysis: Analysis, computation: Computation, projection: Projection, scenarios: dict[str, Projection]
) -> Analysis:
    subject, settings, problems = analysis.subject, analysis.settings, dict(analysis.problems)
    years = FiscalYears(subject.timeline, settings.fiscal_start)
    parts = projection.parts
    has_years = subject.series[0].kind == "flow" and years.is_defined
    year_totals = totals.compute_year_totals(subject, projection, years, settings.horizon) if has_years else []
    year, name = next(iter(year_totals), None), subject.series[0].name
    statement = plan_section.build_statement_overview(computation, projection, year)
    derived_budgets = plan_section.list_derived_budgets(statement, name, settings.fiscal_start)
    variances = [
        _catch_problem(problems, "budget", partial(compute_budget_variance, subject, projection, years, budget))
        for budget in (*derived_budgets, *settings.select_items(settings.budgets, name))
    ]
    return replace(
        analysis,
        problems=problems,
        years=tuple(year_totals),
        quarters=tuple(totals.compute_quarter_totals(subject, projection, years, year_totals)),
        budgets=tuple(filter(None, variances)),
        month_close=analysis.month_close and add_budget(analysis.month_close, years, filter(None, variances)),
        statement=statement,
        scenarios=plan_section.compare_scenarios(computation, scenarios, year, tuple(filter(None, variances))),
        parts_overview=plan.summarize_parts(computation.training, parts, settings) if parts else None,
    )


def _catch_problem(problems: dict[str, Message], name: str, compute: Callable[[], T]) -> T | None:
    """Return `compute()`, or store its error in `problems[name]` and return None."""
    try:
        return compute()
    except ForecastError as error:
        problems[name] = error.to_message()
        return None
