"""Every option that can change a number."""

import json
from collections.abc import Iterable
from dataclasses import asdict, field, replace
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from forecast.core.choices import (
    DEFAULT_HORIZON,
    MAX_HORIZON,
    CurveName,
    DateOrder,
    Decimal,
    Encoding,
    Kind,
    ModelName,
    UncertainRows,
    Unit,
)
from forecast.core.errors import ForecastError
from forecast.core.validation import convert_validation_error, validated_dataclass

Period = Annotated[str, BeforeValidator(str), Field(max_length=20)]
Amount = Annotated[float, Field(gt=-1e30, lt=1e30)]
Month = Annotated[int, Field(ge=1, le=12)]
MAX_NAME_LENGTH = 200
Name = Annotated[str, Field(max_length=MAX_NAME_LENGTH)]
MAX_BUDGETS = 5000
MAX_COMMENTARY_LENGTH = 3000
MAX_LOGO_LENGTH = 1_000_000


@validated_dataclass
class Reading:
    """Overrides for what `read` infers. None keeps the inferred value."""

    sheet: str | None = None
    period_column: str | None = None
    date_order: DateOrder | None = None
    decimal: Decimal | None = None
    kind: Kind | None = None
    period: Unit | None = None
    keep_all_rows: bool = False
    # Pairs of a column and a value to keep. Values of one column are alternatives.
    filters: tuple[tuple[str, str], ...] = ()
    actuals_through: Period | None = None
    by: str | None = None
    # Columns that explain the series, such as a price or a promotion flag. They are not series themselves.
    drivers: Annotated[tuple[str, ...], Field(max_length=20)] = ()
    # The main column, to which statuses, refunds and signs refer.
    amount: str | None = None
    # What to do with rows that may not be revenue, such as those with an unknown status.
    uncertain_rows: UncertainRows | None = None
    # The keys of the reconciliation's steps to turn off.
    include: tuple[str, ...] = ()
    encoding: Encoding | None = None


@validated_dataclass
class Scope:
    """The data that a series name refers to: a sheet, its filters, and any columns that were summed.

    Names are lower-case and sorted, so that equal selections have equal scopes.
    """

    sheet: str | None = None
    filters: tuple[tuple[str, str], ...] = ()
    parts: tuple[str, ...] = ()


@validated_dataclass
class Budget:
    """One series' budget for one fiscal year: a `total`, its `months`, or a row or `column` of the file.

    `fiscal_start` is the first month of `year`, so that a change of `Settings.fiscal_start` moves no figure.
    `first_month` is the calendar month of `months[0]`, if that may differ from the year's first.
    `unit` is the period of each of `months`: by default the month if there are twelve, and otherwise the data's.
    """

    total: Amount | None = None
    months: tuple[Amount, ...] = ()
    column: str | None = None
    series: str | None = None
    year: int | None = None
    lower_is_better: bool | None = None
    scope: Scope | None = None
    fiscal_start: Month | None = None
    first_month: Month | None = None
    unit: Unit | None = None


@validated_dataclass
class Adjustment:
    """A known change, from `start` through `end`: a `percent`, an `amount` in each period, or both.

    It belongs to the named `scenario`, or else to the base plan, which every scenario includes.
    `unit` is the period that `amount` is for: by default the one that `start` names or, for a date, the data's.
    """

    name: Annotated[str, Field(max_length=200)]
    start: Period
    end: Period | None = None
    percent: Annotated[float, Field(ge=-100, le=10_000)] = 0
    amount: Amount = 0
    part: str | None = None
    series: str | None = None
    scope: Scope | None = None
    scenario: Annotated[str, Field(max_length=60)] | None = None
    unit: Unit | None = None


@validated_dataclass
class ReportDetails:
    """What the owner adds to the reports and links of one series. `logo` is a PNG image in Base64."""

    title: Name = ""
    company: Name = ""
    commentary: Annotated[str, Field(max_length=MAX_COMMENTARY_LENGTH)] = ""
    logo: Annotated[str, Field(max_length=MAX_LOGO_LENGTH)] = ""
    # Whether readers also get the other lines of the statement.
    include_statement: bool = False
    series: str | None = None
    scope: Scope | None = None


@validated_dataclass
class Event:
    """One occurrence of an event, from the date `start` through `end`. Occurrences of one `name` share an effect."""

    name: Annotated[str, Field(min_length=1, max_length=200)]
    start: Period
    end: Period | None = None
    series: str | None = None
    scope: Scope | None = None


@validated_dataclass
class DriverValue:
    """The planned `value` of the driver `name` in each of the file's rows from `start` through `end`."""

    name: Annotated[str, Field(max_length=200)]
    start: Period
    value: Amount
    end: Period | None = None
    series: str | None = None
    scope: Scope | None = None


@validated_dataclass
class RecordedPlan:
    """The fields of Settings that a recorded forecast was made with, and that move a forecast when they are edited."""

    adjustments: Annotated[tuple[Adjustment, ...], Field(max_length=100)] = ()
    events: Annotated[tuple[Event, ...], Field(max_length=500)] = ()
    driver_values: Annotated[tuple[DriverValue, ...], Field(max_length=5000)] = ()
    scenario: str | None = None


@validated_dataclass
class RecordedForecast:
    """An earlier outlook by period code, to compare with newer data."""

    series: str
    unit: Unit
    actuals: dict[str, float]
    # The point forecast, and its 80% interval where there was one.
    forecast: dict[str, tuple[float, float | None, float | None]]
    scope: Scope | None = None
    # A link never holds it.
    plan: RecordedPlan | None = field(default=None, compare=False)


ScopedItem = TypeVar("ScopedItem", Budget, Adjustment, Event, DriverValue, ReportDetails, RecordedForecast)


def bind_item(item: ScopedItem, series: str | None, scope: Scope) -> ScopedItem:
    """Return `item` with `series` and `scope` in place of any that it lacks."""
    if item.series and item.scope:
        return item
    names: dict[str, Any] = {"series": item.series or series, "scope": item.scope or scope}
    return replace(item, **names)


@validated_dataclass
class Settings:
    """The options of one analysis.

    A budget, adjustment or recorded forecast applies only to the series and scope that it was made under.

    >>> Settings.from_json(Settings(model="line", horizon=6).to_json()).horizon
    6
    """

    reading: Reading = field(default_factory=Reading)
    series: str | None = None
    model: ModelName = "auto"
    horizon: Annotated[int, Field(ge=1, le=MAX_HORIZON)] = DEFAULT_HORIZON
    curve: CurveName = "line"
    at: Period | None = None
    reach: Amount | None = None
    train_through: Period | None = None
    leave_out: tuple[Period, ...] = ()
    history_from: Period | None = None
    fiscal_start: Month = 1
    budgets: Annotated[tuple[Budget, ...], Field(max_length=MAX_BUDGETS)] = ()
    adjustments: Annotated[tuple[Adjustment, ...], Field(max_length=100)] = ()
    # Columns to take as the parts of their sum, or else `breakdown` for a subtotal's own rows.
    parts: tuple[str, ...] = ()
    breakdown: bool = False
    recorded: RecordedForecast | None = None
    # An ISO 3166 code, optionally with a subdivision: "DE" or "DE-BY".
    country: Annotated[str, Field(max_length=20)] | None = None
    # Unlike a budget or an adjustment, one of these that names no series applies to every series.
    events: Annotated[tuple[Event, ...], Field(max_length=500)] = ()
    driver_values: Annotated[tuple[DriverValue, ...], Field(max_length=5000)] = ()
    # The scenario whose adjustments are applied with the base plan's.
    scenario: str | None = None
    # Lines of a statement to forecast in this way, whatever their history suggests.
    share_of_revenue: tuple[str, ...] = ()
    own_trend: tuple[str, ...] = ()
    reports: Annotated[tuple[ReportDetails, ...], Field(max_length=100)] = ()

    def __post_init__(self) -> None:
        if self._has_selection:
            series, scope = None if self.parts else self.series, self.scope
            for name in ("budgets", "adjustments", "events", "driver_values", "reports"):
                object.__setattr__(self, name, tuple(bind_item(item, series, scope) for item in getattr(self, name)))
            object.__setattr__(self, "recorded", self.recorded and bind_item(self.recorded, series, scope))

    @property
    def scope(self) -> Scope:
        sheet, filters = self.reading.sheet, self.reading.filters
        return Scope(
            sheet and _normalize_name(sheet),
            tuple(sorted({(_normalize_name(column), _normalize_name(value)) for column, value in filters})),
            tuple(sorted(set(map(_normalize_name, self.parts)))),
        )

    @property
    def _has_selection(self) -> bool:
        """Whether these settings are for particular data. If not, their plan applies to whatever is selected next."""
        return bool(self.series or self.parts or self.recorded or self.reading.sheet or self.reading.filters)

    def select_items(self, items: Iterable[ScopedItem], series: str) -> tuple[ScopedItem, ...]:
        """Return the `items` that apply to the series named `series`, in this scope."""
        scope = self.scope
        return tuple(item for item in items if item.series in (None, series) and item.scope in (None, scope))

    def get_recorded_plan(self) -> RecordedPlan:
        """Return the plan of every series in this scope."""
        scope = self.scope

        def select_scope(items: Iterable[ScopedItem]) -> tuple[ScopedItem, ...]:
            return tuple(item for item in items if item.scope in (None, scope))

        adjustments, events = select_scope(self.adjustments), select_scope(self.events)
        return RecordedPlan(adjustments, events, select_scope(self.driver_values), self.scenario)

    def get_report_details(self, series: str) -> ReportDetails:
        """Return the latest details that apply to the series named `series`, in this scope."""
        return (ReportDetails(), *self.select_items(self.reports, series))[-1]

    def update_reports(self, series: str, /, **changes: Any) -> tuple[ReportDetails, ...]:
        """Return `reports` with `changes` made to the details of the series named `series`, in this scope."""
        current = self.select_items(self.reports, series)
        updated = replace(self.get_report_details(series), series=series, scope=self.scope, **changes)
        return (*(item for item in self.reports if item not in current), updated)

    def with_changes(self, **changes: Any) -> "Settings":
        """Return a copy with new values for fields of `Settings` or `Reading`."""
        reading = {name: changes.pop(name) for name in vars(self.reading).keys() & changes.keys()}
        updated = replace(self, **{"reading": replace(self.reading, **reading), **changes})
        # `reach` is an amount of the selected data, so it does not carry over to another selection.
        is_reselected = self._has_selection and (updated.series, updated.scope) != (self.series, self.scope)
        return replace(updated, reach=changes.get("reach")) if is_reselected else updated

    def to_json(self) -> str:
        from forecast.schemas import v2

        stored = v2.Settings.model_validate(asdict(self)).model_dump(mode="json")
        return json.dumps({"version": v2.VERSION, **stored}, ensure_ascii=False)

    @staticmethod
    def from_json(text: str | bytes) -> "Settings":
        """Parse a settings file of any released format."""
        from forecast.schemas import upgrade, v2

        try:
            stored = json.loads(text)
            version = int(stored.pop("version"))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError):
            hint = "Use one from the dashboard's Download menu, or from --save-settings."
            raise ForecastError("This is not a settings file.", hint, code="invalid_settings_file") from None
        if version > v2.VERSION:
            problem = f"The settings file has format version {version}; this release reads up to {v2.VERSION}."
            raise ForecastError(problem, hint="Upgrade to open it.", code="newer_format")
        try:
            return TypeAdapter(Settings).validate_python(upgrade.upgrade_settings(stored, version))
        except ValidationError as error:
            raise convert_validation_error(error) from None


def _normalize_name(name: str) -> str:
    return name.strip().casefold()
