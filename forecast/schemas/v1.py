"""Format 1, as released in commit 8c5aa36. Frozen: never edit it."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

Unit = Literal["day", "week", "month", "quarter", "year"]
Kind = Literal["flow", "price", "balance"]
Curve = Literal["line", "quadratic", "growth", "seasonal", "s-curve"]
Model = Literal["auto", Curve, "naive", "seasonal-naive"]
Period = Annotated[str, BeforeValidator(str)]
# A missing value is NaN.
Vector = list[float]
Matrix = list[Vector]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


# A settings file may omit fields, so these five have defaults.


class Reading(Record):
    sheet: str | None = None
    period_column: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None
    kind: Kind | None = None
    period: Unit | None = None
    keep_all_rows: bool = False
    filters: tuple[tuple[str, str], ...] = ()
    actuals_through: Period | None = None
    by: str | None = None


class Budget(Record):
    total: float | None = None
    months: tuple[float, ...] = ()
    column: str | None = None
    series: str | None = None
    year: int | None = None
    lower_is_better: bool | None = None


class Adjustment(Record):
    name: str
    start: Period
    end: Period | None = None
    percent: float = 0
    amount: float = 0
    part: str | None = None
    series: str | None = None


class Recorded(Record):
    series: str
    unit: Unit
    actuals: dict[str, float]
    forecast: dict[str, tuple[float, float | None, float | None]]


class Settings(Record):
    reading: Reading = Reading.model_construct()
    series: str | None = None
    model: Model = "auto"
    horizon: int = 12
    curve: Curve = "line"
    at: Period | None = None
    reach: float | None = None
    train_through: Period | None = None
    leave_out: tuple[Period, ...] = ()
    history_from: Period | None = None
    fiscal_start: int = 1
    budgets: tuple[Budget, ...] = ()
    adjustments: tuple[Adjustment, ...] = ()
    parts: tuple[str, ...] = ()
    breakdown: bool = False
    recorded: Recorded | None = None


class Timeline(Record):
    unit: Unit
    start: int
    style: Literal["dated", "named", "numbered"]
    closed: list[int] | None
    opened: list[int]


class Series(Record):
    name: str
    kind: Kind
    currency: str
    is_cost: bool
    section: str
    parts: list[tuple[str, int]]


class Coverage(Record):
    first_unfinished: bool
    last_share: float
    last_day: int | None


class Source(Record):
    place: str
    rows: int
    rolled_up: bool
    guesses: dict[str, str]
    # Always empty.
    choices: dict[str, list[str]]
    categories: dict[str, list[str]]
    preview: dict[str, list[str]]


class Dataset(Record):
    timeline: Timeline
    series: list[Series]
    values: Matrix
    coverage: Coverage
    plans: dict[str, Vector]
    split: None
    notes: list[str]
    source: Source


class Outlook(Record):
    first: int
    point: Vector
    bounds: Matrix
    baseline: Vector


class Total(Record):
    label: str
    first: int
    stop: int
    actual: float
    value: float
    bounds: Vector
    last_year: float
    missing: int


class Trends(Record):
    curve: Curve
    coefficients: Matrix
    statistics: dict[str, Vector]
    fitted: Matrix


class Explanation(Record):
    level: float
    step: float
    season: Vector
    underlying: Vector
    spikes: list[int]
    jumps: list[int]


class Score(Record):
    model: Model
    periods: int
    miss: float
    percent: float
    held_80: float
    held_95: float
    miss_by_step: Vector
    # Only in links from before 8c5aa36. No release has displayed it.
    percent_by_step: Vector | None = None


class TrendReview(Record):
    trends: Trends
    residuals: Vector
    checks: dict[Literal["bend", "season", "follow", "fan"], bool | None]
    held_out: int
    contest: dict[Curve, float]


class Holdout(Record):
    first: int
    actual: Matrix
    forecast: Matrix
    bounds: list[Matrix]
    naive: Matrix


class Standing(Record):
    year: Total
    amount: float
    lower_is_better: bool
    chance: float
    planned: Vector
    expected: Vector
    needed: Vector


class Parts(Record):
    signs: Vector
    point: Matrix
    bounds: list[Matrix]
    statuses: list[Literal["", "new", "discontinued", "too little history"]]


class Overview(Record):
    parts: Parts
    coming: Vector
    growth: Vector
    percent_miss: Vector


class Outcome(Record):
    period: int
    forecast: float
    actual: float
    within_range: bool | None


class Shift(Record):
    label: str
    before: float
    after: float
    from_actuals: float
    from_restatement: float
    from_forecast: float


class Moved(Record):
    outcomes: list[Outcome]
    restated: list[tuple[int, float, float]]
    years: list[Shift]


class Analysis(Record):
    settings: Settings
    subject: Dataset
    extended: Outlook
    coming: Total
    line: Trends | None
    explanation: Explanation | None
    scores: list[Score]
    notes: list[str]
    problems: dict[str, str]
    trend: TrendReview | None
    holdout: Holdout | None
    years: list[Total]
    quarters: list[Total]
    budgets: list[Standing]
    overview: Overview | None
    moved: Moved | None
