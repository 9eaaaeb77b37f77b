"""The sample files, each with the settings that it opens on."""

from dataclasses import dataclass
from pathlib import Path

from forecast.core.config import APP_DIRECTORY
from forecast.core.settings import Reading, Settings

DATA_DIRECTORY = APP_DIRECTORY / "data"


@dataclass(frozen=True)
class Sample:
    path: Path
    credit: str
    settings: Settings


SAMPLES = {
    "Twelve months": Sample(
        DATA_DIRECTORY / "twelve_months.csv",
        "Made-up example",
        Settings(model="line", train_through="2025-09", reach=7000),
    ),
    "Product lines": Sample(DATA_DIRECTORY / "product_lines.xlsx", "Generated sample data", Settings(breakdown=True)),
    "Daily shop": Sample(
        DATA_DIRECTORY / "daily_shop.csv",
        "Generated sample data",
        Settings(Reading(period="day", drivers=("Promo",)), horizon=56, country="DE"),
    ),
    "Profit and loss": Sample(DATA_DIRECTORY / "statement.xlsx", "Generated sample data", Settings()),
    "Wine sales": Sample(
        DATA_DIRECTORY / "wine_sales.csv", "Australian wine sales, from pmdarima (MIT licence)", Settings()
    ),
    "IBM shares": Sample(
        DATA_DIRECTORY / "ibm_prices.csv", "IBM share prices, from Quandl WIKI (public domain)", Settings()
    ),
}
TEMPLATE = SAMPLES["Product lines"].path
