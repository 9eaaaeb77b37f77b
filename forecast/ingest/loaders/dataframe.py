"""A pandas object as Records, or as cells where its time axis and labels still have to be detected."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from forecast.core.arrays import Ints
from forecast.core.choices import Unit
from forecast.core.dataset import Source
from forecast.core.errors import ForecastError
from forecast.core.settings import Reading
from forecast.core.timeline import Style
from forecast.ingest.detection.outlier_dates import find_outlier_dates
from forecast.ingest.loaders.sheets import Sheet, TextArray
from forecast.ingest.parsing import keywords, numbers, periods
from forecast.ingest.transforms.records import Measure, Records

MAX_PERIOD_NUMBER = 9999


def load_dataframe(data: Any, reading: Reading) -> Records | Sheet:
    """Return Records for numeric columns indexed by period, and a Sheet for any other table.

    Args:
        data: Anything that `pandas.DataFrame` accepts.
        reading: Options that name a column need the cells, so they give a Sheet.
    """
    try:
        frame = pd.DataFrame(data)
    except (TypeError, ValueError):
        problem = f"The data, of type {type(data).__name__}, is not a table."
        raise ForecastError(problem, "Pass a file, a list, a Series or a DataFrame.", code="not_a_table") from None
    if frame.empty:
        raise ForecastError("The data is empty.", hint="Pass at least two periods.", code="empty_data")
    names = ["Value"] if frame.columns.equals(pd.RangeIndex(1)) else list(map(str, frame.columns.tolist()))
    if len(set(names)) < len(names):
        problem = f"Two columns are named '{names[int(np.argmax(pd.Index(names).duplicated()))]}'."
        raise ForecastError(problem, hint="Give each series its own name.", code="duplicate_columns")

    is_numeric = all(map(pd.api.types.is_numeric_dtype, set(frame.dtypes)))
    has_default_index = isinstance(frame.index, pd.RangeIndex) and frame.index.start == 0
    has_time_column = has_default_index and periods.is_time_heading(names[0])
    names_a_column = bool(reading.filters or reading.by or reading.period_column)
    if is_numeric and not has_time_column and not names_a_column and (axis := _parse_index(frame.index)):
        return _build_records(frame, names, *axis)
    columns: list[tuple[object, Any]] = [(name, frame.iloc[:, index]) for index, name in enumerate(names)]
    if (is_numeric and not has_time_column) or not has_default_index:
        levels = range(frame.index.nlevels)
        columns[:0] = [(frame.index.names[level], pd.Series(frame.index.get_level_values(level))) for level in levels]
    return Sheet("", [_format_column(name, column) for name, column in columns], delimiter=",")


def _parse_index(index: pd.Index) -> tuple[Unit, Style, Ints] | None:
    """Return the unit, style and ordinals of an index of distinct periods, or None for any other index."""
    if index.has_duplicates:
        return None
    dates = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
    if isinstance(dates, pd.DatetimeIndex) and not dates.hasnans:
        days = dates.tz_localize(None).to_numpy("M8[D]").astype(np.int64)
        # Outliers are excluded and reported by the stages that read cells.
        return None if find_outlier_dates(days, "day").rows.any() else ("day", "dated", days)
    if pd.api.types.is_integer_dtype(index) and not index.hasnans:
        ordinals = index.to_numpy(np.int64)
        if int(ordinals.min()) in periods.BARE_YEARS and int(ordinals.max()) in periods.BARE_YEARS:
            return "year", "dated", ordinals
        if isinstance(index, pd.RangeIndex) and index.start == 0:
            return "month", "numbered", np.arange(len(index))
        if ordinals.min() >= 0 and ordinals.max() <= MAX_PERIOD_NUMBER:
            return "month", "numbered", ordinals - 1 if ordinals.min() > 0 else ordinals
    return None


def _build_records(frame: pd.DataFrame, names: list[str], unit: Unit, style: Style, ordinals: Ints) -> Records:
    values = np.ascontiguousarray(frame.to_numpy(dtype=float, na_value=np.nan).T)
    if max(np.fmax.reduce(values, axis=None), -np.fmin.reduce(values, axis=None)) >= numbers.MAX_MAGNITUDE:
        column, row = np.argwhere(np.abs(values) >= numbers.MAX_MAGNITUDE)[0]
        problem = f"'{names[column]}' is {values[column, row]} at {frame.index[row]}."
        raise ForecastError(problem, hint="Use NaN for a missing value.", code="value_too_large")
    # Numbered columns differ only in their digits, so each pattern is searched for a currency once.
    patterns = keywords.mask_digits("\0".join(name.replace("\0", "") for name in names)).split("\0")
    currencies = {pattern: numbers.find_currency(pattern) for pattern in set(patterns)}
    measures = list(map(Measure, names, values, map(currencies.__getitem__, patterns)))
    guesses = {} if frame.index.name is None else {"period_column": str(frame.index.name)}
    source = Source(row_count=len(frame), guesses=guesses)
    return Records(unit, style, ordinals, np.zeros(len(frame), bool), measures, {}, source=source, column_names=names)


def _format_column(name: object, column: pd.Series) -> TextArray:
    cells = column.astype("string").fillna("")
    if pd.api.types.is_float_dtype(column):
        # As text, 1.234 could have a thousands separator; 1.2340 cannot.
        cells = cells.str.replace(r"^(-?\d{1,3}\.\d{3})$", r"\g<1>0", regex=True)
    return pa.array(["" if name is None else str(name), *cells.tolist()], pa.string())
