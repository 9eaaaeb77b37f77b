"""Links and settings files written by a released commit open whole."""

import json
import math
import re
import shutil
import zlib
from pathlib import Path

import pydantic
import pytest
import sqlalchemy as sa

import forecast
from forecast import Settings
from forecast.export import files, report
from forecast.presentation import summary, tables, trend_narrative
from forecast.schemas import upgrade
from forecast.storage import database, links, snapshot
from forecast.workspace import LoadedWorkspace
from tests.support.data import make_product_csv

STORED = Path(__file__).parents[1] / "fixtures/stored"
CASES = sorted(path.name.split(".")[0] for path in STORED.glob("v1/*.expected.json"))
# A price shows its return in place of this card, so the value is compared instead.
PRICE_GROWTH_CARD = "Growth: 0.0%. On the latest value"
each_case = pytest.mark.parametrize("case", CASES)


@pytest.fixture
def v1_store(tmp_path):
    shutil.copy(STORED / "v1/links.db", tmp_path / "links.db")


def load_expected(case):
    return json.loads((STORED / f"v1/{case}.expected.json").read_text(encoding="utf-8"))


def load_stored_json():
    with database.open_transaction() as connection:
        snapshots = connection.scalars(sa.select(database.versions.c.snapshot)).all()
    return [json.loads(zlib.decompress(stored)) for stored in snapshots]


def list_sentences(analysis):
    subject, review = analysis.subject, analysis.trend
    sentences = [
        summary.describe_source(subject, analysis.settings.reading),
        summary.describe_forecast(analysis),
        summary.describe_accuracy(analysis),
        summary.describe_decomposition(analysis),
        *(f"{metric.label}: {metric.value}. {metric.detail}" for metric in summary.build_metrics(analysis)),
        *(sentence for block in report.build_blocks(analysis) for sentence in block.sentences),
    ]
    if review:
        sentences.append(trend_narrative.describe_value_at(review.trends, subject))
        sentences.append(trend_narrative.describe_curve_comparison(review, subject))
        if analysis.settings.reach is not None:
            sentences.append(trend_narrative.describe_target(review.trends, subject, analysis.settings.reach))
    return sentences


def list_tables(analysis):
    return [
        *(table for block in report.build_blocks(analysis) for table in block.tables),
        tables.build_history_table(analysis.subject),
        *([tables.build_error_by_step_table(analysis)] if analysis.scores else []),
        *tables.build_plan_tables(analysis)["moved"],
    ]


def find_figures(sentences):
    return set(re.findall(r"\d(?:[\d,.]*\d)?", " ".join(sentences)))


def list_leaves(value):
    """Return every scalar in `value`, with None for NaN."""
    if isinstance(value, dict | list | tuple):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in list_leaves(item)]
    return [None if isinstance(value, float) and math.isnan(value) else value]


def is_subset(stored, current):
    if isinstance(stored, dict):
        return all(name in current and is_subset(value, current[name]) for name, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(current) and all(map(is_subset, stored, current))
    return stored == current


@each_case
def test_v1_link_shows_every_recorded_figure_and_table(v1_store, case):
    expected = load_expected(case)
    for number, version in enumerate(expected["versions"], 1):
        analysis = links.open_link(links.derive_token(expected["key"]), number).analysis
        sentences = list(version["sentences"])
        if analysis.subject.series[0].kind == "price" and PRICE_GROWTH_CARD in sentences:
            sentences.remove(PRICE_GROWTH_CARD)
            assert analysis.summary_total.growth == pytest.approx(0, abs=0.05)
        assert find_figures(sentences) - find_figures(list_sentences(analysis)) == set()
        actual_tables = {table.title: table.to_values() for table in list_tables(analysis)}
        for title, columns in version["tables"].items():
            assert {name: list_leaves(actual_tables[title][name]) for name in columns} == columns, title


@each_case
def test_v1_link_can_be_exported_changed_and_updated(v1_store, case):
    key = load_expected(case)["key"]
    opened = links.open_own_link(key)
    assert files.build_report(opened.analysis, ".xlsx", opened.title)
    workspace = LoadedWorkspace.from_link(opened.analysis)
    copy = workspace.with_settings(workspace.settings).get_analysis(["plan"])
    assert [variance.amount for variance in copy.budgets] == [variance.amount for variance in opened.analysis.budgets]
    (data,) = (path for path in STORED.glob(f"v1/{case}.*") if path.suffix != ".json")
    assert forecast.share(data, key=key).version == opened.version + 1


def test_v1_values_all_survive_conversion_to_internal_types(v1_store):
    stored_versions = load_stored_json()
    assert len(stored_versions) == 18
    for stored in stored_versions:
        analysis = snapshot.deserialize_snapshot(zlib.compress(json.dumps(stored).encode()))
        rewritten = json.loads(zlib.decompress(snapshot.serialize_snapshot(analysis)))
        assert set(list_leaves(stored["analysis"])) - set(list_leaves(rewritten["analysis"])) == set()


@pytest.mark.parametrize("path", [(), ("settings",), ("subject", "source"), ("coming",)])
def test_unknown_stored_field_is_an_error(v1_store, path):
    target = analysis = load_stored_json()[0]["analysis"]
    for name in path:
        target = target[name]
    target["unexpected"] = 1
    with pytest.raises(pydantic.ValidationError):
        upgrade.upgrade_analysis(analysis, 1)


@pytest.mark.parametrize("path", [(), ("settings", "reading"), ("subject", "source"), ("summary_total",)])
def test_field_that_no_internal_type_receives_is_an_error(v1_store, monkeypatch, path):
    stored = load_stored_json()[0]
    target = upgraded = upgrade.upgrade_analysis(stored["analysis"], 1)
    for name in path:
        target = target[name]
    target["renamed_away"] = 1
    monkeypatch.setattr(upgrade, "upgrade_analysis", lambda *_: upgraded)
    with pytest.raises(pydantic.ValidationError):
        snapshot.deserialize_snapshot(zlib.compress(json.dumps(stored).encode()))


@each_case
def test_v1_settings_file_keeps_every_value_and_applies_its_plan(case):
    text = (STORED / f"v1/{case}.settings.json").read_text(encoding="utf-8")
    stored, settings = json.loads(text), Settings.from_json(text)
    del stored["version"]
    assert is_subset(stored, json.loads(settings.to_json()))
    (data,) = (path for path in STORED.glob(f"v1/{case}.*") if path.suffix != ".json")
    analysis = forecast.analyze(forecast.read(data, settings.reading), settings, ["plan"])
    assert analysis.revision is not None
    assert len(analysis.budgets) == sum(
        title.startswith("Budget") for title in load_expected(case)["versions"][0]["tables"]
    )


def test_first_v1_link_fixture_opens(tmp_path):
    shutil.copy(STORED / "links-1.db", tmp_path / "links.db")
    opened = links.open_link((STORED / "links-1.token").read_text())
    assert (opened.title, opened.version) == ("Format 1", 2)
    assert set((STORED / "links-1.figures").read_text().split()) <= find_figures(list_sentences(opened.analysis))


def test_first_v1_settings_fixture_loads():
    settings = Settings.from_json((STORED / "settings-1.json").read_bytes())
    analysis = forecast.analyze(forecast.read(make_product_csv(32), settings.reading), settings)
    assert (analysis.budgets[0].amount, len(analysis.subject.series), len(analysis.revision.outcomes)) == (45_000, 4, 2)
    assert [(item.percent, item.series) for item in analysis.settings.adjustments] == [(5, "Sales")]


def test_workspace_file_of_format_1_opens_whole():
    workspace = forecast.open_workspace(STORED / "workspace-1.forecast")
    assert [file.source.name for file in workspace.files] == ["2023.csv", "2024.csv", "plan.csv", "january.csv"]
    assert workspace.dataset.values.tolist() == [[*range(100, 340, 10), 350]]
    analysis = workspace.get_analysis()
    assert (workspace.name, analysis.settings.fiscal_start, analysis.budgets[0].amount) == ("Acme", 4, 3600)
    assert [(item.name, item.percent) for item in analysis.settings.adjustments] == [("Price rise", 5)]
    assert [(outcome.forecast, outcome.actual) for outcome in analysis.revision.outcomes] == [pytest.approx((340, 350))]
