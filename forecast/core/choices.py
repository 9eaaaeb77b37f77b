"""The values that settings can take. It imports nothing heavy, so that `forecast --help` starts at once."""

from typing import Literal

Unit = Literal["day", "week", "month", "quarter", "year"]
# A flow is summed over time. A price or balance takes its last value, and is never totalled.
Kind = Literal["flow", "price", "balance"]
DateOrder = Literal["dmy", "mdy", "ymd"]
ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
Encoding = Literal[
    "utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256",
    "cp1257", "cp1258", "cp874", "cp932", "gb18030", "cp949", "cp950",
]  # fmt: skip
ENCODING_NAMES = {
    "utf-8": "UTF-8", "utf-16": "UTF-16", "utf-16-le": "UTF-16 LE", "utf-16-be": "UTF-16 BE",
    "cp1252": "Western European", "cp1250": "Central European", "cp1251": "Cyrillic", "cp1253": "Greek",
    "cp1254": "Turkish", "cp1255": "Hebrew", "cp1256": "Arabic", "cp1257": "Baltic", "cp1258": "Vietnamese",
    "cp874": "Thai", "cp932": "Japanese", "gb18030": "Simplified Chinese", "cp949": "Korean",
    "cp950": "Traditional Chinese",
}  # fmt: skip
Decimal = Literal["point", "comma"]
UncertainRows = Literal["include", "exclude"]
CurveName = Literal["line", "quadratic", "growth", "seasonal", "s-curve"]
ModelName = Literal["auto", CurveName, "naive", "seasonal-naive"]
CombineMode = Literal["append", "add", "join", "budget"]
PlanTable = Literal["totals", "budget", "statement", "scenarios", "parts", "moved", "effects", "close"]

DEFAULT_HORIZON = 12
# The horizon for these periods when no settings are given: eight weeks of days, and a quarter of weeks.
DEFAULT_HORIZONS = {"day": 56, "week": 13}
MAX_HORIZON = 366
MAX_MEGABYTES = 250
MAX_FILES = 200
EXPIRY_DAYS = 90
PORT = 8501
