"""What a link or report of one line holds of its statement, and the reader's copy of it."""

import io
import zlib
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import forecast
from forecast import Adjustment, Budget, ForecastError, Settings
from forecast.api_inputs import load_inputs
from forecast.storage import links, snapshot
from forecast.workspace import LoadedWorkspace
from tests.integration.test_scope import read_export
from tests.support.data import make_product_csv
from tests.support.statements import STATEMENT, format_statement, make_lines

PLAN = {
    "adjustments": [
        Adjustment("Price rise", "2024-08", percent=5, series="Total Income"),
        Adjustment("Dismissal", "2024-09", amount=-3217, series="Wages"),
        Adjustment("Move out", "2024-09", percent=-100, series="Rent", scenario="Relocation"),
        Adjustment("Tender", "2024-09", percent=10, series="Shop sales", scenario="Best"),
    ],
    "budgets": [
        Budget(total, series=name)
        for name, total in (("Total Income", 6e5), ("Materials", 23e4), ("Rent", 48e3), ("Wages", 123_457))
    ],
    "own_trend": ["Wages"],
}
LAST_WAGES = make_lines()["Wages"][-1]
MARKERS = ["Wages", "Dismissal", "Move out", "Materials", "123457", "123,457", f"{LAST_WAGES}", f"{LAST_WAGES:,.0f}"]


def analyze_line(series, **options):
    return forecast.analyze(*load_inputs(STATEMENT, None, {"series": series, **PLAN, **options}))


def list_outputs(analysis):
    stored = zlib.decompress(snapshot.serialize_snapshot(analysis)).decode()
    return [stored, *(read_export(analysis, suffix) for suffix in (".html", ".xlsx", ".pdf"))]


@pytest.mark.parametrize(
    ("series", "private_names"), [("Total Income", ["Relocation", "Net Income"]), ("Net Income", ["Total Income"])]
)
def test_other_lines_are_private_by_default(series, private_names):
    for text in list_outputs(analyze_line(series)):
        assert [marker for marker in MARKERS + private_names if marker in text] == []
        assert "Best" in text


def test_included_statement_reaches_links_and_reports():
    for text in list_outputs(analyze_line("Total Income", include_statement=True)):
        assert all(marker in text for marker in ("Wages", "Dismissal", "Relocation"))
        assert "123457" in text.replace(",", "")


@pytest.mark.parametrize("options", [{}, {"include_statement": True}, {"breakdown": True}])
@pytest.mark.parametrize("series", ["Total Income", "Net Income"])
def test_readers_copy_starts_from_the_shared_figures(series, options):
    analysis = analyze_line(series, **options)
    workspace = LoadedWorkspace.from_link(snapshot.deserialize_snapshot(snapshot.serialize_snapshot(analysis)))
    copy = workspace.with_settings(workspace.settings).get_analysis(["plan"])
    assert copy.outlook.point == approx(analysis.outlook.point) and copy.outlook.bounds == approx(
        analysis.outlook.bounds
    )
    assert (copy.budgets[0].amount, copy.budgets[0].chance) == approx(
        (analysis.budgets[0].amount, analysis.budgets[0].chance)
    )
    best = workspace.with_settings(replace(workspace.settings, scenario="Best")).get_analysis(())
    assert best.outlook.point == approx(analysis.scenarios[2].point[:12])


def test_update_needs_the_settings_if_the_link_lacks_changes_that_move_it():
    key = links.create_link(analyze_line("Net Income"), "", 7).key
    with pytest.raises(ForecastError) as error:
        forecast.share(STATEMENT, key=key)
    assert error.value.code == "settings_required"
    assert (
        forecast.share(
            format_statement(make_lines(31)), key=key, settings=Settings(series="Net Income", **PLAN)
        ).version
        == 2
    )


def test_report_details_stay_with_their_filter(tmp_path):
    Image.fromarray(np.full((20, 40, 3), 200, np.uint8)).save(logo := io.BytesIO(), "JPEG")
    details = {"company": "Tea Traders", "commentary": "Margins slipped", "logo": logo.getvalue()}
    tea = forecast.analyze(*load_inputs(make_product_csv(), None, {"filters": [("Product", "Tea")], **details}))
    saved = Settings.from_json(tea.settings_file())
    for product, expected in (("Tea", True), ("Cake", False)):
        analysis = forecast.analyze(*load_inputs(make_product_csv(), saved, {"filters": [("Product", product)]}))
        stored, page, *_ = outputs = list_outputs(analysis)
        assert {marker in text for text in outputs for marker in ("Tea Traders", "Margins slipped")} == {expected}
        assert (tea.report_details.logo in stored, "<img" in page) == (expected, expected)


def test_commands_take_scenarios_a_budget_file_and_report_details(command, tmp_path):
    (data := tmp_path / "statement.csv").write_bytes(STATEMENT)
    (budget := tmp_path / "budget.csv").write_text(
        "Month,Budget\n" + "".join(f"2024-{month:02},50000\n" for month in range(1, 13))
    )
    saved = tmp_path / "plan.json"
    flags = ["--budget", budget, "--scenario-change", "Best", "Win", "2024-07", "+10%"]
    assert command("plan", data, *flags, "--save-settings", saved).exit_code == 0
    heading, base, best = (
        line.split(",")
        for line in command("plan", data, "--settings", saved, "--show", "scenarios").stdout.splitlines()
    )
    assert (base[0], best[0], best[heading.index("Budget")]) == ("Base", "Best", "600000")
    assert best[1] in command("plan", data, "--settings", saved, "--scenario", "best", "--show", "statement").stdout
    command(
        "report",
        data,
        "--settings",
        saved,
        "--include-statement",
        "--company",
        "Acme",
        "-o",
        page := tmp_path / "a.html",
    )
    assert all(text in page.read_text() for text in ("Acme", "Wages", "Best"))
    command("report", data, "--title", "Q3 pack", "--save-settings", saved, "-o", page)
    assert Settings.from_json(saved.read_text()).reports[0].title == "Q3 pack" and "Q3 pack" in page.read_text()
    assert command("report", data, "--logo", data, "-o", page).exit_code == 1
