"""The flags that several commands share. Each is named after a field of `Settings` or `Reading`."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from forecast.core import choices

if TYPE_CHECKING:
    from forecast.core.settings import Settings

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def combine_options(*decorators: Decorator) -> Decorator:
    def apply_options(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply_options


def choice_option(flag: str, values: Any, description: str, default: str | None = None) -> Decorator:
    return click.option(
        flag, type=click.Choice(get_args(values), case_sensitive=False), help=description, default=default
    )


PATH = click.Path(path_type=Path)
settings_file = click.option("--settings", type=PATH, help="A settings file. Other flags override it.")
every = click.option("--all", "every", is_flag=True, help="Every series.")
report_details = combine_options(
    click.option("--title", default="", help="Default: the series' name."),
    click.option("--company", metavar="NAME"),
    click.option("--logo", type=PATH, help="A PNG, JPEG, GIF or WebP image."),
    click.option("--commentary", metavar="TEXT", help="Plain text for the first page."),
    click.option(
        "--include-statement/--omit-statement", default=None, help="The statement's other lines. Default: omit."
    ),
)
horizon = click.option(
    "--horizon", type=int, help=f"Periods ahead. Default: {choices.DEFAULT_HORIZON}, or 56 days or 13 weeks."
)
model = choice_option("--model", choices.ModelName, "Default: auto.")
source = combine_options(
    click.argument("files", type=PATH, nargs=-1),
    click.option("--workspace", type=PATH, help="A workspace file: its files and settings. FILES are added to it."),
    click.option("--save-workspace", type=PATH, help="Write the files, the settings and the past forecasts."),
    click.option(
        "--for",
        "file_options",
        nargs=2,
        metavar="FILE OPTION=VALUE",
        multiple=True,
        help="One file's combine, rename, year or follows-closure, or a reading flag such as sheet.",
    ),
    settings_file,
    click.option("--series", metavar="NAME", help="Default: the main series."),
    click.option("--by", metavar="COLUMN", help="Split into parts by a category column."),
    click.option("--part", "parts", metavar="NAME", multiple=True, help="A series to take as a part. Repeat it."),
    click.option("--breakdown", is_flag=True, help="Split a subtotal into its own rows."),
    click.option("--sheet", metavar="NAME"),
    click.option("--period-column", metavar="NAME"),
    choice_option("--date-order", choices.DateOrder, "The order of day, month and year."),
    choice_option("--decimal", choices.Decimal, "The decimal mark."),
    choice_option("--encoding", choices.Encoding, "The encoding of a text file."),
    choice_option("--kind", choices.Kind, "A flow is summed; a price or balance takes its last value."),
    choice_option("--period", choices.Unit, "The period to aggregate the rows to."),
    click.option("--filter", "filters", metavar="COLUMN=VALUE", multiple=True, help="Keep only these rows."),
    click.option("--keep-all-rows", is_flag=True, help="Keep failed and cancelled rows, and take off no refunds."),
    click.option("--driver", "drivers", metavar="COLUMN", multiple=True, help="A price, promotion or other driver."),
    click.option("--amount", metavar="COLUMN", help="The column that holds the revenue."),
    choice_option(
        "--uncertain-rows", choices.UncertainRows, "What to do with rows such as those with an unknown status."
    ),
    click.option("--include", metavar="KEY", multiple=True, help="Turn off a step that `read --reconcile` lists."),
    click.option("--actuals-through", metavar="PERIOD", help="The last period that has actuals."),
)
fitting = combine_options(
    click.option("--leave-out", metavar="PERIOD", multiple=True, help="Leave a one-off out of the fit."),
    click.option("--history-from", metavar="PERIOD", help="Start the fit here."),
    click.option("--country", metavar="CODE", help="Use its public holidays. Such as DE, or DE-BY for a region."),
    click.option(
        "--event", "events", nargs=2, metavar="NAME DATES", multiple=True, help="Such as Fair 2026-06-12..2026-06-14."
    ),
    click.option(
        "--driver-value",
        "driver_values",
        type=(str, str, float),
        metavar="NAME DATES VALUE",
        multiple=True,
        help="A planned value, such as Promo 2026-03 1.",
    ),
)
planning = combine_options(
    horizon,
    model,
    fitting,
    click.option("--fiscal-start", type=int, metavar="MONTH", help="The fiscal year's first month, 1 to 12."),
    click.option("--budget", metavar="TEXT", help="A total, a figure for each period, a row or column, or a file."),
    click.option("--budget-sheet", metavar="NAME", help="The sheet with budgets by line: of FILE, or of --budget."),
    click.option("--budget-year", type=int, help="Default: the year that the forecast starts in."),
    click.option(
        "--change", nargs=3, metavar="NAME FROM SIZE", multiple=True, help="Such as 'Price rise' 2026-03 +5%."
    ),
    click.option(
        "--scenario-change",
        nargs=4,
        metavar="SCENARIO NAME FROM SIZE",
        multiple=True,
        help="Add a change to a scenario, or to Base.",
    ),
    click.option("--scenario", metavar="NAME", help="The base plan plus this scenario."),
    click.option("--share-of-revenue", metavar="LINE", multiple=True, help="Forecast this line as a share of revenue."),
    click.option("--own-trend", metavar="LINE", multiple=True, help="Forecast this line from its own history."),
    click.option("--save-settings", type=PATH, help="Write the settings, with this outlook recorded."),
)


def load_settings(path: Path | None) -> "Settings | None":
    from forecast.core.settings import Settings
    from forecast.ingest.pipeline import read_bytes

    return Settings.from_json(read_bytes(path)) if path else None


def parse_flags(flags: dict[str, Any], settings: "Settings | None" = None) -> dict[str, Any]:
    """Return the flags that were passed, as fields of `Settings` and `Reading`."""
    from forecast.core.errors import ForecastError
    from forecast.core.settings import DriverValue, Event
    from forecast.ingest.parsing.budget_labels import parse_pasted_budget
    from forecast.ingest.parsing.plan_inputs import parse_adjustment

    fields = {name: value for name, value in flags.items() if value is not None and value is not False and value != ()}
    if invalid := [pair for pair in fields.get("filters", ()) if "=" not in pair]:
        hint = "Write it like --filter Region=West."
        raise ForecastError(f"--filter '{invalid[0]}' is not COLUMN=VALUE.", hint, code="invalid_filter")
    if "filters" in fields:
        fields["filters"] = tuple(tuple(pair.split("=", 1)) for pair in fields["filters"])
    if "events" in fields:
        fields["events"] = tuple(Event(name, *_split_dates(dates)) for name, dates in fields["events"])
    if "driver_values" in fields:
        plans = ((name, _split_dates(dates), value) for name, dates, value in fields["driver_values"])
        fields["driver_values"] = tuple(DriverValue(name, start, value, end) for name, (start, end), value in plans)
    year = fields.pop("budget_year", None)
    if "budget" in fields and os.path.isfile(fields["budget"]):  # noqa: PTH113 (Path.is_file raises for a long text)
        fields["budget_file"] = Path(fields.pop("budget"))
    if "budget" in fields:
        fields["budgets"] = (parse_pasted_budget(fields.pop("budget"), year),)
    if "change" in fields:
        fields["adjustments"] = tuple(parse_adjustment(*arguments) for arguments in fields.pop("change"))
    if "scenario_change" in fields:
        added = (replace(parse_adjustment(*words), scenario=name) for name, *words in fields.pop("scenario_change"))
        fields["adjustments"] = (*fields.get("adjustments", settings.adjustments if settings else ()), *added)
    return fields | {"include_statement": flags.get("include_statement")}


def _split_dates(text: str) -> tuple[str, str | None]:
    start, _, end = text.partition("..")
    return start, end or None
