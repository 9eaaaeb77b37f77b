"""Validates stored JSON against the schema of its own version, and converts it to the current one."""

from typing import Any

from forecast.schemas import v1, v2

JsonObject = dict[str, Any]


def upgrade_settings(stored: JsonObject, version: int) -> JsonObject:
    """Return `stored` in the current format. Raises pydantic.ValidationError on an unknown or invalid field."""
    if version == 1:
        stored = _convert_settings_v1(v1.Settings.model_validate(stored).model_dump())
    return v2.Settings.model_validate(stored).model_dump()


def upgrade_analysis(stored: JsonObject, version: int) -> JsonObject:
    """Return `stored` in the current format. Raises pydantic.ValidationError on any field that does not fit."""
    if version == 1:
        stored = _convert_analysis_v1(v1.Analysis.model_validate(stored).model_dump())
    return v2.Analysis.model_validate(stored).model_dump()


def _rename_keys(values: JsonObject, **new_names: str) -> JsonObject:
    """Every other key is kept, so that the next schema rejects any that no conversion handles."""
    return {new_names.get(name, name): value for name, value in values.items()}


def _wrap_text(text: str) -> JsonObject:
    return {"code": "text", "parameters": {"text": text}}


def _convert_settings_v1(settings: JsonObject) -> JsonObject:
    """A budget's year was one of the fiscal years that it was saved with."""
    start = {"fiscal_start": settings["fiscal_start"]}
    return settings | {"budgets": [budget | start if budget["year"] else budget for budget in settings["budgets"]]}


def _convert_analysis_v1(stored: JsonObject) -> JsonObject:
    analysis = _rename_keys(
        stored, extended="extended_outlook", coming="summary_total", overview="parts_overview", moved="revision"
    )
    analysis |= {"settings": _convert_settings_v1(analysis["settings"]), "statement": None, "scenarios": []}
    analysis["subject"] = _convert_dataset_v1(analysis["subject"]) | {"forecast_offsets": {}}
    analysis["notes"] = [_wrap_text(note) for note in analysis["notes"]]
    analysis["problems"] = {section: _wrap_text(text) for section, text in analysis["problems"].items()}
    analysis["scores"] = [
        _rename_keys(
            {name: value for name, value in score.items() if name != "percent_by_step"},
            periods="period_count",
            miss="mean_absolute_error",
            percent="percent_error",
            held_80="coverage_80",
            held_95="coverage_95",
            miss_by_step="error_by_step",
        )
        for score in analysis["scores"]
    ]
    if review := analysis["trend"]:
        checks = _rename_keys(
            review["checks"], bend="linearity", season="seasonality", follow="autocorrelation", fan="constant_variance"
        )
        analysis["trend"] = _rename_keys(review, held_out="holdout_length", contest="curve_errors") | {"checks": checks}
    if revision := analysis["revision"]:
        revision["years"] = [year | {"from_plan": 0} for year in revision["years"]]
    if overview := analysis["parts_overview"]:
        analysis["parts_overview"] = _rename_keys(overview, coming="totals", percent_miss="percent_error")
    return analysis | {"effects": [], "month_close": None}


def _convert_dataset_v1(dataset: JsonObject) -> JsonObject:
    source = _rename_keys(dataset["source"], place="location", rows="row_count", rolled_up="is_aggregated")
    for name in ("choices", "categories", "preview"):
        if not source[name]:
            del source[name]
    dataset = dataset | {"timeline": dataset["timeline"] | {"first_weekday": 0, "label_offset": 0}}
    dataset = dataset | {"series": [series | {"is_net": False, "quotes": None} for series in dataset["series"]]}
    return dataset | {"details": {}, "source": source, "notes": [_wrap_text(note) for note in dataset["notes"]]}
