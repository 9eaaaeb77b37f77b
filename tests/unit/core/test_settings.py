import pytest

from forecast import Adjustment, Budget, ForecastError, Reading, Settings

ACME, BOLT = (("Client", "Acme"),), (("Client", "Bolt"),)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "invalid_settings_file"),
        ("[]", "invalid_settings_file"),
        ("{}", "invalid_settings_file"),
        ('{"version": 1, "horizon": 0}', "invalid_setting"),
        ('{"version": 1, "other": 1}', "invalid_setting"),
        ('{"version": 2, "reading": {"other": 1}}', "invalid_setting"),
        ('{"version": 9}', "newer_format"),
    ],
)
def test_from_json_rejects_invalid_files(text, code):
    with pytest.raises(ForecastError) as error:
        Settings.from_json(text)
    assert error.value.code == code


def test_json_round_trip_preserves_settings():
    settings = Settings(
        Reading(filters=ACME), budgets=[Budget(5)], adjustments=[Adjustment("Rise", "2024-01", percent=1)]
    )
    assert Settings.from_json(settings.to_json()) == settings


def test_from_json_accepts_omitted_fields():
    assert Settings.from_json('{"version": 1, "horizon": 6}') == Settings(horizon=6)


@pytest.mark.parametrize(
    ("changes", "applies"),
    [
        ({"filters": (("client", " BOLT"),)}, True),
        ({"horizon": 3, "by": "Product"}, True),
        ({"filters": ACME}, False),
        ({"filters": ()}, False),
        ({"filters": ACME + BOLT}, False),
        ({"sheet": "Other"}, False),
        ({"parts": ("A", "B")}, False),
    ],
)
def test_budget_and_target_apply_only_in_their_own_scope(changes, applies):
    settings = Settings(Reading(filters=BOLT), budgets=[Budget(5)], reach=7).with_changes(**changes)
    assert len(settings.budgets) == 1
    assert bool(settings.select_items(settings.budgets, "Sales")) == (settings.reach == 7) == applies


def test_plan_with_no_selection_applies_to_the_next_one():
    settings = Settings(budgets=[Budget(5)], reach=7).with_changes(filters=ACME)
    assert (len(settings.select_items(settings.budgets, "Sales")), settings.reach) == (1, 7)


def test_error_names_a_positional_argument():
    with pytest.raises(ForecastError, match="'percent' cannot be '-200'"):
        Adjustment("Cut", "2024-01", None, -200)
