"""The public Python functions.

They share these parameters:
    data: A file's path or bytes, a list of files, a workspace, a Dataset, a list of values, or a pandas object.
    settings: The base options.
    every: Whether to return every series or only the selected one. The default is every series for a DataFrame.
    **options: Fields of `Settings` or `Reading`, which override `settings`. Also:
        budget_file, budget_sheet: A table of budgets by line and period, and its sheet. The default file is `data`.
        company, commentary, logo, include_statement: The series' `ReportDetails`. `logo` is an image's path or bytes.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from forecast.analysis import results
from forecast.analysis.analyze import analyze
from forecast.analysis.comparison import compare_series, tabulate_comparison
from forecast.analysis.computation import Computation
from forecast.analysis.results import CategoricalColumn, ResultTable
from forecast.api_inputs import is_workspace, load_inputs, validate_output
from forecast.core.choices import EXPIRY_DAYS, ModelName, PlanTable
from forecast.core.dataset import Dataset
from forecast.core.errors import ForecastError
from forecast.core.messages import Message
from forecast.core.settings import Settings
from forecast.export import files
from forecast.ingest.pipeline import parse_source
from forecast.presentation.messages import format_messages
from forecast.presentation.plan_results import list_sections, tabulate_plan
from forecast.presentation.reconciliation import tabulate_reconciliation

if TYPE_CHECKING:
    import pandas as pd

    from forecast.storage.links import Link
    from forecast.workspace import Workspace


def _build_computation(
    data: Any, settings: Settings | None, every: bool | None, options: dict[str, Any]
) -> Computation:
    dataset, settings = load_inputs(data, settings, options)
    if every is None:
        every = hasattr(data, "columns") and settings.series is None
    return Computation.from_dataset(dataset, settings, every)


def _to_dataframe(result: ResultTable) -> pd.DataFrame:
    import pandas as pd

    columns = dict(result.columns)
    for name, column in columns.items():
        if isinstance(column, CategoricalColumn):
            columns[name] = pd.array(column.categories, dtype="str").take(column.codes)
    frame = pd.DataFrame(columns, copy=False)
    frame.attrs["notes"] = format_messages(result.notes)
    return frame


def predict(
    data: Any,
    horizon: int | None = None,
    model: ModelName | None = None,
    *,
    settings: Settings | None = None,
    every: bool | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Return the forecast and its prediction intervals, with a row for each series and period.

    Args:
        horizon: The number of periods to forecast: by default 56 days, 13 weeks, or 12 longer periods.
        model: The method; "auto" by default.

    >>> predict([10, 20, 30], horizon=2, model="line")[["period", "forecast"]]
      period  forecast
    0      4      40.0
    1      5      50.0
    """
    computation = _build_computation(data, settings, every, options | {"horizon": horizon, "model": model})
    return _to_dataframe(results.tabulate_forecast(computation))


def holdout(
    data: Any,
    train_through: str | int | None = None,
    horizon: int | None = None,
    *,
    settings: Settings | None = None,
    every: bool | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Return forecasts beside actuals, for periods that the fit has not seen.

    Args:
        train_through: The last period of the fit, as a code such as "2024-09" or a count from the first period.
        horizon: The number of periods to test; by default all that follow.

    >>> holdout([10, 20, 30, 45], train_through=3, model="line").error.round(6).tolist()
    [5.0]
    """
    computation = _build_computation(data, settings, every, options | {"train_through": train_through})
    return _to_dataframe(results.tabulate_holdout(computation, horizon))


def backtest(data: Any, *, settings: Settings | None = None, every: bool | None = None, **options: Any) -> pd.DataFrame:
    """Return each model's errors over rolling cutoffs, with a row for each series and model.

    >>> float(backtest([10, 20, 30, 40, 50, 60], horizon=1).set_index("model").miss["naive"])
    10.0
    """
    return _to_dataframe(results.tabulate_backtest(_build_computation(data, settings, every, options)))


def trend(data: Any, *, settings: Settings | None = None, every: bool | None = None, **options: Any) -> pd.DataFrame:
    """Return a row for each series: its least-squares curve, with the results for the options `at` and `reach`.

    >>> trend([10, 20, 30], at=4, reach=100)[["slope", "at", "reach"]].round(6).values.tolist()
    [[10.0, 40.0, 10.0]]
    """
    return _to_dataframe(results.tabulate_trend(_build_computation(data, settings, every, options)))


def plan(data: Any, show: PlanTable = "totals", *, settings: Settings | None = None, **options: Any) -> pd.DataFrame:
    """Return the Plan tab's table named `show`. `analyze` returns the same figures as objects.

    >>> float(plan([100] * 18).set_index("Span").Outlook["Year 2"].round())
    1200.0
    """
    return _to_dataframe(tabulate_plan(analyze(*load_inputs(data, settings, options), list_sections(show)), show))


def compare(data: Any, *, above: float | None = None, settings: Settings | None = None, **options: Any) -> pd.DataFrame:
    """Return a ranked row for each series or, with the option `by`, for each category.

    Args:
        above: A price. Adds the probability of exceeding it in the period `at`, or at the end of the forecast.

    >>> compare(b"Month,Tea,Coffee\\n2024-01,10,30\\n2024-02,10,30\\n").set_index("series").share_percent.to_dict()
    {'Coffee': 75.0, 'Tea': 25.0}
    """
    return _to_dataframe(tabulate_comparison(compare_series(*load_inputs(data, settings, options), above)))


def build_reconciliation_table(data: Any, settings: Settings | None, options: dict[str, Any]) -> ResultTable:
    if isinstance(data, Dataset):
        problem = "A Dataset no longer has the rows that a reconciliation lists."
        raise ForecastError(problem, hint="Pass the file or DataFrame.", code="already_read")
    changes = {name: value for name, value in options.items() if value is not None}
    if is_workspace(data):
        from forecast.workspace_api import update_workspace

        workspace = update_workspace(data, settings=settings, **changes)
        settings, parsed = workspace.settings, workspace.get_parsed_file()
        assert parsed
    else:
        settings = (settings or Settings()).with_changes(**changes)
        parsed = parse_source(data, settings.reading)
    return tabulate_reconciliation(parsed.reconcile_series(settings.reading, settings.series))


def reconcile(data: Any, *, settings: Settings | None = None, **options: Any) -> pd.DataFrame:
    """Return the steps from the raw sum of a series' column to the sum of its history.

    >>> reconcile(b"Month,Sales,Status\\n2024-01,50,Paid\\n2024-02,70,Failed\\n2024-02,40,Paid").amount.tolist()
    [160.0, -70.0, 90.0]
    """
    return _to_dataframe(build_reconciliation_table(data, settings, options))


def build_track_record_table(workspace: Workspace, options: dict[str, Any]) -> ResultTable:
    from forecast.presentation import update
    from forecast.workspace_api import update_workspace

    loaded = update_workspace(workspace, **options)
    if not (record := loaded.get_track_record()):
        problem = "No period of this series has closed since a forecast was recorded for it."
        raise ForecastError(problem, hint="Add the next period's file to the workspace.", code="no_track_record")
    subject = loaded.get_analysis(()).subject
    notes = [Message("text", {"text": text}) for text in update.describe_track_record(subject, record)]
    return ResultTable(update.build_track_record_table(subject, record).to_values(), notes)


def track_record(workspace: Workspace, **options: Any) -> pd.DataFrame:
    """Return each of a workspace's past forecasts against what happened. The notes give their error and bias."""
    return _to_dataframe(build_track_record_table(workspace, options))


def report(data: Any, path: str | Path, title: str = "", *, settings: Settings | None = None, **options: Any) -> None:
    """Write a report to `path`, which ends in .xlsx, .html, .pdf or .png. `title` defaults to the series' name."""
    output_path = Path(path)
    for source in (data, options.get("budget_file"), options.get("logo")):
        validate_output(source, output_path)
    analysis = analyze(*load_inputs(data, settings, options))
    files.write_atomically(output_path, files.build_report(analysis, output_path.suffix, title or analysis.title))


def load_link_settings(key: str) -> Settings:
    """Return the settings with which to publish the next version of the link whose owner's key is `key`."""
    from forecast.storage import links

    link = links.open_own_link(key)
    if not link.analysis.statement and any(note.code == "other_lines_changed" for note in link.analysis.notes):
        problem = "This link depends on known changes to other lines of the statement, which it does not hold."
        raise ForecastError(problem, hint="Pass the settings that it was made with.", code="settings_required")
    return link.update_settings


def share(
    data: Any,
    title: str = "",
    days: int | None = EXPIRY_DAYS,
    *,
    key: str | None = None,
    confirm: bool = False,
    settings: Settings | None = None,
    **options: Any,
) -> Link:
    """Store a snapshot and return its link.

    Args:
        title: By default the series' name, or the link's current title.
        days: The lifetime of a new link; None for no expiry.
        key: An owner's key, to publish that link's next version. `settings` then defaults to the link's.
        confirm: Allows a version whose series or filters differ from the link's.
    """
    from forecast.storage import links

    if key is None:
        return links.create_link(analyze(*load_inputs(data, settings, options)), title, days)
    analysis = analyze(*load_inputs(data, settings or load_link_settings(key), options))
    return links.publish_version(key, analysis, title, confirm=confirm)


def revoke(key: str, version: int | None = None) -> None:
    """Delete the link whose owner's key is `key`, or only its version numbered `version`."""
    from forecast.storage import links

    if version is None:
        links.revoke_link(key)
    else:
        links.withdraw_version(key, version)
