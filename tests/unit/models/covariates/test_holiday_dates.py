import holidays
import numpy as np
import pytest

from forecast import ForecastError
from forecast.models.covariates import holiday_dates


def format_days(days):
    return set(np.asarray(days).astype("M8[D]").astype(str))


@pytest.mark.parametrize(
    ("name", "package_name"), [("Lunar New Year", "Chinese New Year"), ("Ramadan", "Eid al-Fitr"), ("Diwali", "Diwali")]
)
def test_stored_lunar_dates_match_holidays_package(name, package_name):
    calendar = holidays.country_holidays("SG", years=range(2001, 2026), language="en_US")
    stored = {date for date in format_days(holiday_dates.get_moving_holidays()[name]) if "2001" < date < "2026"}
    assert len(stored) >= 25
    assert stored <= {str(date) for date in calendar.get_named(package_name)}


def test_easter_and_black_friday_have_known_dates():
    dates = holiday_dates.get_moving_holidays()
    assert {"2024-03-31", "2025-04-20"} <= format_days(dates["Easter"])
    assert {"2023-11-24", "2024-11-29"} <= format_days(dates["Black Friday"])


def test_subdivision_adds_regional_holidays():
    national, regional = (holiday_dates.get_public_holidays(code, 2025, 2025) for code in ("de", "DE-BY"))
    assert format_days(regional["Epiphany"]) == {"2025-01-06"}
    assert "Epiphany" not in national


@pytest.mark.parametrize(("country", "expected"), [("DE", {"Easter"}), ("CN", {"Lunar New Year"}), (None, set())])
def test_list_observed_holidays_follows_public_holidays(country, expected):
    assert holiday_dates.list_observed_holidays(country) == expected


@pytest.mark.parametrize("country", ["XX", "Germany", "DE-XX", "utils", "NYSE", " "])
def test_validate_country_rejects_unknown_code(country):
    with pytest.raises(ForecastError) as error:
        holiday_dates.validate_country(country)
    assert error.value.code == "unknown_country"
