"""Groups a market's columns by security, so that each close is paired with its adjusted close."""

from collections.abc import Sequence
from typing import NamedTuple

from forecast.core.dataset import Series
from forecast.ingest.parsing import keywords

_MARKET_WORDS = keywords.ADJUSTED_CLOSE + keywords.CLOSE + keywords.OPEN_HIGH_LOW + keywords.UNITS + keywords.ADJUSTED


class Security(NamedTuple):
    """Series indexes. `others` are the open, high, low, volume and adjusted close."""

    close: int
    adjusted_close: int | None
    others: list[int]


def find_securities(series: Sequence[Series]) -> list[Security]:
    """Return a security for each group of names that differ only in market words, and that has a close."""
    if not any(item.kind == "price" for item in series):
        return []
    groups: dict[tuple[str, str], list[int]] = {}
    for index, item in enumerate(series):
        # A prefix is a ticker or a file's name, which may itself be a market word, as LOW is.
        prefix, _, heading = item.name.rpartition(": ")
        if heading not in _MARKET_WORDS:
            prefix, heading = heading, prefix
        if heading in _MARKET_WORDS:
            groups.setdefault((prefix, _MARKET_WORDS.remove_matches(heading)), []).append(index)
    securities = []
    for indexes in groups.values():
        prices = [index for index in indexes if series[index].kind == "price"]
        adjusted = [index for index in prices if series[index].name in keywords.ADJUSTED_CLOSE]
        closes = [index for index in prices if series[index].name in keywords.CLOSE and index not in adjusted]
        if candidates := closes or adjusted:
            others = [index for index in indexes if index != candidates[0]]
            securities.append(Security(candidates[0], next(iter(adjusted), None), others))
    return securities
