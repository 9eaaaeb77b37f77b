"""Forecasts from the spreadsheet that you already have.

Names are imported on first use, so that `forecast --help` starts at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from forecast.analysis.analyze import analyze
    from forecast.api import (
        backtest,
        compare,
        holdout,
        plan,
        predict,
        reconcile,
        report,
        revoke,
        share,
        track_record,
        trend,
    )
    from forecast.core.errors import ForecastError
    from forecast.core.files import FileOptions, InputFile
    from forecast.core.settings import Adjustment, Budget, DriverValue, Event, Reading, ReportDetails, Settings
    from forecast.ingest.pipeline import read
    from forecast.models.descent import descend
    from forecast.models.regression import fit
    from forecast.workspace_api import open_workspace, save_workspace, update_workspace

__all__ = [
    "Adjustment", "Budget", "DriverValue", "Event", "FileOptions", "ForecastError", "InputFile", "Reading",
    "ReportDetails", "Settings",
    "analyze", "backtest", "compare", "descend", "fit", "holdout", "open_workspace", "plan", "predict", "read",
    "reconcile", "report", "revoke", "save_workspace", "share", "track_record", "trend", "update_workspace",
]  # fmt: skip
_MODULES = {
    "analyze": "analysis.analyze",
    "descend": "models.descent",
    "fit": "models.regression",
    "read": "ingest.pipeline",
    "ForecastError": "core.errors",
    **dict.fromkeys(["open_workspace", "save_workspace", "update_workspace"], "workspace_api"),
    **dict.fromkeys(["FileOptions", "InputFile"], "core.files"),
    **dict.fromkeys(
        ["Adjustment", "Budget", "DriverValue", "Event", "Reading", "ReportDetails", "Settings"], "core.settings"
    ),
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'forecast' has no attribute '{name}'")
    return getattr(importlib.import_module(f"forecast.{_MODULES.get(name, 'api')}"), name)
