"""Format 2, which is written today. A type that has not changed is format 1's.

Its field names equal those of the package's own types. Conversion fails on a field that only one side has.
"""

from typing import Literal

from pydantic import JsonValue

from forecast.schemas import v1
from forecast.schemas.v1 import Curve, Matrix, Model, Record, Vector

VERSION = 2


class Scope(Record):
    sheet: str | None
    filters: tuple[tuple[str, str], ...]
    parts: tuple[str, ...]


class Reading(v1.Reading):
    drivers: tuple[str, ...] = ()
    amount: str | None = None
    uncertain_rows: Literal["include", "exclude"] | None = None
    include: tuple[str, ...] = ()
    encoding: str | None = None


class Budget(v1.Budget):
    scope: Scope | None = None
    fiscal_start: int | None = None
    first_month: int | None = None
    unit: str | None = None


class Adjustment(v1.Adjustment):
    scope: Scope | None = None
    scenario: str | None = None
    unit: str | None = None


class ReportDetails(Record):
    title: str = ""
    company: str = ""
    commentary: str = ""
    logo: str = ""
    include_statement: bool = False
    series: str | None = None
    scope: Scope | None = None


class Event(Record):
    name: str
    start: str
    end: str | None = None
    series: str | None = None
    scope: Scope | None = None


class DriverValue(Event):
    value: float


class RecordedPlan(Record):
    adjustments: tuple[Adjustment, ...]
    events: tuple[Event, ...]
    driver_values: tuple[DriverValue, ...]
    scenario: str | None


class RecordedForecast(v1.Recorded):
    scope: Scope | None = None
    plan: RecordedPlan | None = None


class Settings(v1.Settings):
    reading: Reading = Reading.model_construct()
    budgets: tuple[Budget, ...] = ()
    adjustments: tuple[Adjustment, ...] = ()
    recorded: RecordedForecast | None = None
    country: str | None = None
    events: tuple[Event, ...] = ()
    driver_values: tuple[DriverValue, ...] = ()
    scenario: str | None = None
    share_of_revenue: tuple[str, ...] = ()
    own_trend: tuple[str, ...] = ()
    reports: tuple[ReportDetails, ...] = ()


class Message(Record):
    code: str
    parameters: dict[str, JsonValue]


class Source(Record):
    location: str
    row_count: int
    is_aggregated: bool
    guesses: dict[str, str]


class Quotes(Record):
    unit: v1.Unit
    ordinals: Vector
    closes: Vector
    is_adjusted: bool


class Series(v1.Series):
    is_net: bool
    quotes: Quotes | None


class Detail(Record):
    unit: v1.Unit
    start: int
    step: int
    length: int
    totals: Vector | None
    drivers: dict[str, Vector]


class Timeline(v1.Timeline):
    first_weekday: int
    label_offset: int


class Dataset(Record):
    timeline: Timeline
    series: list[Series]
    values: Matrix
    coverage: v1.Coverage
    plans: dict[str, Vector]
    split: None
    notes: list[Message]
    source: Source
    details: dict[str, Detail]
    forecast_offsets: dict[str, Matrix] | None


class Score(Record):
    model: Model
    period_count: int
    mean_absolute_error: float
    percent_error: float
    coverage_80: float
    coverage_95: float
    error_by_step: Vector


class TrendReview(Record):
    trends: v1.Trends
    residuals: Vector
    checks: dict[Literal["linearity", "seasonality", "autocorrelation", "constant_variance"], bool | None]
    holdout_length: int
    curve_errors: dict[Curve, float]


class PartsOverview(Record):
    parts: v1.Parts
    totals: Vector
    growth: Vector
    percent_error: Vector


class Effect(Record):
    name: str
    kind: Literal["driver", "event", "holiday"]
    percent: float
    lower: float
    upper: float
    unit: str
    contrast: tuple[float, float] | None
    periods: list[int]
    error_with: float
    error_without: float


class MonthClose(Record):
    month: int
    elapsed_days: int
    path: Vector
    bounds: Matrix
    last_year: Vector
    budget: float


class StatementLine(Record):
    name: str
    depth: int
    is_result: bool
    direction: int
    share: float
    can_follow_revenue: bool
    last_period: float
    year_to_date: float
    outlook: float
    last_year: float
    budget: float
    is_budget_sum: bool
    period_budgets: Vector


class StatementOverview(Record):
    history: Dataset
    label: str
    first: int
    stop: int
    last_index: int
    rows: list[StatementLine]
    revenue: str | None
    profit: str | None
    gap_line: str | None
    gap_causes: list[tuple[str, float]]


class ScenarioOutlook(Record):
    name: str
    point: Vector
    total: v1.Total
    budget: float
    chance: float
    revenue: float
    profit: float


class YearRevision(v1.Shift):
    from_plan: float


class ForecastRevision(Record):
    outcomes: list[v1.Outcome]
    restated: list[tuple[int, float, float]]
    years: list[YearRevision]


class Analysis(Record):
    settings: Settings
    subject: Dataset
    extended_outlook: v1.Outlook
    summary_total: v1.Total
    line: v1.Trends | None
    explanation: v1.Explanation | None
    scores: list[Score]
    notes: list[Message]
    problems: dict[str, Message]
    trend: TrendReview | None
    holdout: v1.Holdout | None
    years: list[v1.Total]
    quarters: list[v1.Total]
    budgets: list[v1.Standing]
    parts_overview: PartsOverview | None
    revision: ForecastRevision | None
    effects: list[Effect]
    month_close: MonthClose | None
    statement: StatementOverview | None
    scenarios: list[ScenarioOutlook]
