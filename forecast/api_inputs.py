"""The dataset and the settings that the arguments of a public function or a command name."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from forecast.analysis.analyze import get_default_settings
from forecast.analysis.budget_files import load_budget_table
from forecast.core.dataset import Dataset
from forecast.core.errors import ForecastError
from forecast.core.files import InputFile
from forecast.core.settings import Settings
from forecast.export import files
from forecast.export.logo import encode_logo
from forecast.ingest.pipeline import read, read_bytes
from forecast.planning.binding import bind_plan
from forecast.planning.line_budgets import merge_budgets
from forecast.planning.subject import get_subject_name

REPORT_OPTIONS = ("title", "company", "commentary", "logo", "include_statement")


def load_inputs(data: Any, settings: Settings | None, options: dict[str, Any]) -> tuple[Dataset, Settings]:
    """Apply the `options` that are not None to `settings`, and read `data` with the result."""
    changes = {name: value for name, value in options.items() if value is not None}
    details = {name: changes.pop(name) for name in REPORT_OPTIONS if name in changes}
    budget_file, budget_sheet = changes.pop("budget_file", None), changes.pop("budget_sheet", None)
    dataset, settings = _read_data(data, settings, changes)
    if details or budget_file is not None or budget_sheet:
        settings = bind_plan(replace(settings, reading=dataset.source.reading or settings.reading), dataset)
    if budget_file is not None or budget_sheet:
        budgets, notes = load_budget_table(
            data if budget_file is None else budget_file, budget_sheet, dataset, settings
        )
        dataset = replace(dataset, notes=(*dataset.notes, *notes))
        settings = replace(settings, budgets=merge_budgets(settings, budgets))
    if (logo := details.get("logo", "")) != "":
        details["logo"] = encode_logo(logo if isinstance(logo, bytes) else read_bytes(Path(logo)))
    if details:
        settings = replace(settings, reports=settings.update_reports(get_subject_name(dataset, settings), **details))
    return dataset, settings


def is_workspace(data: Any) -> bool:
    """A workspace's modules are imported only by a program that has one."""
    module = sys.modules.get("forecast.workspace")
    return bool(module and isinstance(data, module.Workspace))


def _read_data(data: Any, settings: Settings | None, changes: dict[str, Any]) -> tuple[Dataset, Settings]:
    if is_workspace(data):
        from forecast.workspace_api import update_workspace

        workspace = update_workspace(data, settings=settings, **changes)
        return workspace.dataset, workspace.compared_settings
    reading = (settings or Settings()).with_changes(**changes).reading
    if isinstance(data, Dataset) and (names := sorted(changes.keys() & vars(reading).keys())):
        problem = f"'{names[0]}' has no effect on a Dataset, which has already been read."
        raise ForecastError(problem, hint="Pass it to `read`, in a `Reading`.", code="already_read")
    dataset = data if isinstance(data, Dataset) else read(data, reading)
    return dataset, (settings or get_default_settings(dataset)).with_changes(**changes)


def validate_output(data: Any, output_path: Path) -> None:
    """Raise ForecastError if `output_path` is the file `data`, or one of a list of files."""
    for item in data if isinstance(data, list | tuple) else [data]:
        if isinstance(source := item.source if isinstance(item, InputFile) else item, str | Path):
            files.validate_output_path(Path(source), output_path)
