"""Names of the countries that have a holiday calendar, and a suggestion from a currency and a browser's locale."""

import functools

from forecast.core.text import LOCALE
from forecast.models.covariates.holiday_dates import list_countries

# Signs that several currencies share, each with the country that is assumed if the browser names none of them.
SHARED_SIGNS = {"$": "US", "£": "GB", "¥": "JP", "₹": "IN"}


@functools.cache
def get_country_labels() -> dict[str, str]:
    """Return each country's name by its ISO 3166 code, in the order of the names."""
    from babel import Locale

    names = Locale.parse(LOCALE).territories
    return dict(sorted(((code, names.get(code, code)) for code in list_countries()), key=lambda item: item[1]))


@functools.lru_cache(maxsize=256)
def suggest_country(currency: str, browser_locale: str | None) -> str | None:
    """Return the browser's country if it uses `currency` or there is none, and otherwise the currency's country.

    >>> suggest_country("€", "de-AT"), suggest_country("£", "en-US"), suggest_country("€", "en-US")
    ('AT', 'GB', None)
    """
    from babel import numbers

    def uses_currency(country: str, locale: str) -> bool:
        codes = numbers.get_territory_currencies(country)
        return any(currency in (code, numbers.get_currency_symbol(code, locale).lstrip(country)) for code in codes)

    countries = get_country_labels()
    browser_country = (browser_locale or "").rpartition("-")[2]
    if browser_country in countries and (not currency or uses_currency(browser_country, "en")):
        return browser_country
    matches = [country for country in countries if currency[:2] == country and uses_currency(country, "en")]
    matches = matches or [country for country in countries if currency and uses_currency(country, "en")]
    return SHARED_SIGNS.get(currency) or (matches[0] if len(matches) == 1 else None)
