import math
from decimal import Decimal

import pytest
from babel import numbers
from hypothesis import given
from hypothesis import strategies as st

from forecast.core.text import LOCALE
from forecast.presentation import formatting
from forecast.presentation.formatting import AmountFormatter
from forecast.presentation.link_narrative import format_timestamp


@given(st.floats(1, 1e15), st.sampled_from([-1, 1]), st.integers(0, 4))
def test_format_number_matches_babel(magnitude, sign, decimals):
    expected = numbers.format_decimal(Decimal(sign * magnitude), f"#,##{0:.{decimals}f}", LOCALE)
    assert formatting.format_number(sign * magnitude, decimals) == expected


@pytest.mark.parametrize(
    ("value", "exact", "rounded"),
    [
        (1234.5, "$1,234.50", "$1,234"),
        (-12.25, "-$12.25", "-$12.25"),
        (-0.001, "$0.00", "$0"),
        (1_700_000, "$1,700,000.00", "$1.70 million"),
        (-2.5e9, "-$2,500,000,000.00", "-$2.50 billion"),
        (math.nan, "–", "–"),
    ],
)
def test_amount_formatter_places_sign_currency_and_scale(value, exact, rounded):
    formatter = AmountFormatter("$", 2, 500)
    assert (formatter.format_exact(value), formatter.format_rounded(value)) == (exact, rounded)


@pytest.mark.parametrize(("value", "expected"), [(5, "+5.0%"), (-0.04, "0.0%"), (-1234.56, "-1,234.6%")])
def test_format_change_signs_only_nonzero_values(value, expected):
    assert formatting.format_change(value) == expected


def test_format_timestamp_uses_the_utc_date():
    assert format_timestamp(1_798_761_599) == "31 December 2026"
