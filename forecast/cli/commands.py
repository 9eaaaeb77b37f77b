"""The commands. Each imports what it needs when it runs, so that `forecast --help` starts at once."""

import atexit
import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from forecast.cli import inputs, options
from forecast.cli.imports import block_pandas_import
from forecast.core import choices
from forecast.core.errors import ForecastError

if TYPE_CHECKING:
    from forecast.analysis.computation import Computation
    from forecast.analysis.results import ResultTable


class CommandGroup(click.Group):
    """Reports a ForecastError as a message and a non-zero exit status."""

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except ForecastError as error:
            from forecast.cli.terminal import strip_control_characters

            raise click.ClickException(strip_control_characters(str(error))) from error


@click.group(cls=CommandGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="revenue-forecast-dashboard")
@click.pass_context
def main(context: click.Context) -> None:
    """Forecasts from the spreadsheet that you already have."""
    # Importing the libraries allocates many objects and no garbage.
    gc.set_threshold(50_000, 5, 5)
    atexit.register(gc.freeze)
    from forecast.core.config import limit_blas_threads

    limit_blas_threads()
    if context.invoked_subcommand != "app":
        context.with_resource(block_pandas_import())


def _print_table(
    tabulate: Callable[["Computation"], "ResultTable"], flags: dict[str, Any], every: bool, as_json: bool = False
) -> None:
    from forecast.analysis.computation import Computation
    from forecast.cli import terminal
    from forecast.presentation.summary import describe_source

    dataset, settings = inputs.load_inputs(flags)
    computation = Computation.from_dataset(dataset, settings, every and not settings.series)
    result = tabulate(computation)
    terminal.print_notes([describe_source(computation.dataset, settings.reading)])
    terminal.print_table(result, as_json)


@main.command()
@click.argument("files", type=options.PATH, nargs=-1)
@click.option("--port", type=click.IntRange(1, 65535), help=f"Default: {choices.PORT}, or the next free one.")
@click.option("--host", help="The address to listen on. Default: this computer only.")
@click.option("--workspace", type=options.PATH, help="A workspace file, of which each visitor gets a copy.")
@options.settings_file
def app(
    files: tuple[Path, ...], port: int | None, host: str | None, workspace: Path | None, settings: Path | None
) -> None:
    """Start the dashboard, on FILES if given."""
    from forecast.core.config import override_config
    from forecast.dashboard.server import run_server

    if workspace and (files or settings):
        raise click.UsageError("--workspace has its own files and settings. Add others on the page.")
    if paths := (workspace,) if workspace else files:
        from forecast.ingest.pipeline import read_bytes
        from forecast.workspace_api import read_workspace

        for path in paths:
            (read_workspace if workspace else read_bytes)(path)
        options.load_settings(settings)
        served_files = tuple(path.absolute() for path in paths)
        override_config(served_files=served_files, served_settings=settings and settings.absolute())
    run_server(host, port)


@main.command()
@click.option("--reconcile", is_flag=True, help="Print the steps from the column's raw sum to the history's sum.")
@options.source
def read(reconcile: bool, **flags: Any) -> None:
    """Print what was read: every series, the main one first."""
    from forecast import api
    from forecast.analysis.results import tabulate_history
    from forecast.cli import terminal

    if reconcile:
        source, settings = inputs.pop_source(flags), options.load_settings(flags.pop("settings"))
        terminal.print_table(api.build_reconciliation_table(source, settings, options.parse_flags(flags)))
    else:
        _print_table(tabulate_history, flags, every=True)


@main.command()
@options.choice_option("--curve", choices.CurveName, "Default: line.")
@click.option("--at", metavar="X", help="The curve's value at this x or period.")
@click.option("--reach", type=float, metavar="Y", help="The x at which the curve reaches this value.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.combine_options(options.every, options.fitting, options.source)
def trend(every: bool, as_json: bool, **flags: Any) -> None:
    """Fit a least-squares curve. x is 1 at the first period."""
    from forecast.analysis.results import tabulate_trend

    _print_table(tabulate_trend, flags, every, as_json)


@main.command()
@options.combine_options(options.every, options.planning, options.source)
def predict(every: bool, **flags: Any) -> None:
    """Forecast the coming periods, with 80% and 95% ranges."""
    from forecast.analysis.results import tabulate_forecast

    _print_table(tabulate_forecast, flags, every)


@main.command()
@click.option("--train-through", metavar="PERIOD", help="The last period that the fit may see.")
@click.option("--horizon", type=click.IntRange(1), help="Periods to test. Default: all that follow.")
@options.combine_options(options.model, options.every, options.fitting, options.source)
def holdout(every: bool, horizon: int | None, **flags: Any) -> None:
    """Predict periods that the fit has not seen."""
    from forecast.analysis.results import tabulate_holdout

    _print_table(lambda computation: tabulate_holdout(computation, horizon), flags, every)


@main.command()
@options.combine_options(options.horizon, options.model, options.every, options.fitting, options.source)
def backtest(every: bool, **flags: Any) -> None:
    """Score every method over rolling cutoffs."""
    from forecast.analysis.results import tabulate_backtest

    _print_table(tabulate_backtest, flags, every)


@main.command()
@click.option("--above", type=float, metavar="PRICE", help="Add the chance of being above this price.")
@click.option("--at", metavar="PERIOD", help="The period for --above. Default: the last of the forecast.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.combine_options(options.horizon, options.model, options.fitting, options.source)
def compare(above: float | None, as_json: bool, **flags: Any) -> None:
    """Rank every series, or every category of --by, in one table."""
    from forecast.analysis.comparison import compare_series, tabulate_comparison
    from forecast.cli import terminal

    terminal.print_table(tabulate_comparison(compare_series(*inputs.load_inputs(flags), above)), as_json)


@main.command()
@options.choice_option("--show", choices.PlanTable, "The table to print. Default: totals.", default="totals")
@options.combine_options(options.planning, options.source)
def plan(show: choices.PlanTable, **flags: Any) -> None:
    """Print a table of the plan: the year's totals, its budget, the statement, the scenarios and others."""
    from forecast.analysis.analyze import analyze
    from forecast.cli import terminal
    from forecast.presentation import effects, month_close, plan_narrative, statement_tables, update
    from forecast.presentation.plan_results import list_sections, tabulate_plan

    analysis = analyze(*inputs.load_inputs(flags), list_sections(show))
    result = tabulate_plan(analysis, show)
    terminal.print_notes(plan_narrative.describe_scenario(analysis))
    terminal.print_notes([*plan_narrative.describe_plan(analysis), *effects.describe_effects(analysis)])
    if analysis.statement:
        terminal.print_notes(statement_tables.describe_statement(analysis.statement, analysis.subject.series[0].name))
    if close := analysis.month_close:
        terminal.print_notes([*month_close.describe_close(analysis, close), month_close.AGREEMENT])
    if analysis.revision:
        terminal.print_notes(update.describe_changes(analysis, analysis.revision))
    terminal.print_table(result)


@main.command("track-record")
@options.source
def track_record(**flags: Any) -> None:
    """Print each past forecast of a --workspace against what happened."""
    from forecast import api
    from forecast.cli import terminal

    if not flags["workspace"]:
        raise click.UsageError("Pass --workspace FILE, which holds the past forecasts.")
    terminal.print_table(api.build_track_record_table(inputs.load_workspace(flags)[0], {}))


@main.command()
@click.option("-o", "--output", type=options.PATH, required=True, help="Ending in .xlsx, .html, .pdf or .png.")
@options.combine_options(options.report_details, options.planning, options.source)
def report(output: Path, title: str, **flags: Any) -> None:
    """Write a report."""
    from forecast import api, api_inputs
    from forecast.cli import terminal
    from forecast.presentation.messages import format_messages

    api_inputs.validate_output([*flags["files"], flags["workspace"], flags["budget"], flags["logo"]], output)
    dataset, settings = inputs.load_inputs(flags | {"title": title or None})
    api.report(dataset, output, settings=settings)
    has_statement = any(series.parts for series in dataset.series) and not settings.parts
    if has_statement and not any(details.include_statement for details in settings.reports):
        terminal.print_notes(["The statement's other lines are left out. Add --include-statement to show them."])
    terminal.print_notes([*format_messages(dataset.notes), f"Wrote {output}."])


@main.command()
@click.option("--days", type=int, default=choices.EXPIRY_DAYS, show_default=True, help="Until it expires. 0 is never.")
@click.option("--key", help="An owner's key: publish a new version of that link, with its settings.")
@click.option("--confirm", is_flag=True, help="With --key: allow a series or filters other than the link's.")
@options.combine_options(options.report_details, options.planning, options.source)
def share(days: int, key: str | None, confirm: bool, title: str, **flags: Any) -> None:
    """Store a snapshot, and print its link and the owner's key."""
    from forecast import api
    from forecast.cli import terminal
    from forecast.core.urls import is_local
    from forecast.presentation.link_narrative import describe_expiry
    from forecast.presentation.messages import format_messages

    dataset, settings = inputs.load_inputs(
        flags, None if key is None or flags["settings"] or flags["workspace"] else api.load_link_settings(key)
    )
    link = api.share(dataset, title, days or None, key=key, confirm=confirm, settings=settings)
    click.echo(f"{link.url}\n{link.key}")
    notes = [describe_expiry(link.expires), "The second line is the owner's key. Keep it to update or revoke the link."]
    if is_local(link.url):
        notes.append(
            "The link works only on this computer, while `forecast app` runs. To send a file, use `forecast report`."
        )
    terminal.print_notes([*format_messages(dataset.notes), *notes])


@main.command()
@click.argument("key")
@click.option("--version", type=int, help="Withdraw only this version.")
def revoke(key: str, version: int | None) -> None:
    """Delete a link, given its owner's key. On a terminal it asks first."""
    from forecast import api
    from forecast.cli.terminal import strip_control_characters
    from forecast.storage import links

    title = strip_control_characters(links.open_own_link(key).title)
    target = f"the link '{title}'" if version is None else f"version {version} of the link '{title}'"
    if sys.stdin.isatty():
        click.confirm(f"Delete {target}?", abort=True, err=True)
    api.revoke(key, version)
    click.echo(f"Deleted {target}.", err=True)
