"""Nothing outside the selected series and filters reaches a link or a report.

Each client's values, budgets, known changes, notes and targets carry markers. After every share, all stored bytes and
exports are searched for the markers of every other selection.
"""

import io
import random
import re
import zipfile
import zlib
from dataclasses import replace

import pypdf
import pytest

import forecast
from forecast import Adjustment, Budget, ForecastError, Settings
from forecast.dashboard.changes import EditFiles, Undo, UpdateSettings, UploadFiles
from forecast.dashboard.link_manager import remember_link
from forecast.dashboard.session import Session
from forecast.export.files import build_report
from forecast.storage import database, links
from forecast.updates.edits import FileEdit
from forecast.workspace import SourceFile
from tests.support.calendar import make_promotion_table
from tests.support.data import format_month
from tests.support.page import Page

CLIENTS = ["Acme", "Bolt", "Crux"]
SERIES = ["Revenue", "Payroll"]
# A client of None is the whole company.
SELECTIONS = [(client, series) for client in [*CLIENTS, None] for series in SERIES]
MONTH_COUNT = 18


def get_marker(selection, kind):
    """Return a nine-digit amount that is unique to `selection` and `kind`, which is 0 to 3."""
    return random.Random(f"{selection} {kind}").randrange(10**8, 10**9)


def make_file():
    lines = ["Month,Client,Revenue,Payroll,Status"]
    for month in range(MONTH_COUNT):
        for client in CLIENTS:
            revenue, payroll = (get_marker((client, series), 0) for series in SERIES)
            lines.append(f"{format_month(month)},{client},{revenue},{payroll},Paid")
    for client in CLIENTS:
        lines.append(f"2022-05,{client},ask {client},,Paid")
        lines.append(f"2022-06,{client},{get_marker((client, 'Revenue'), 3)},,Failed")
    return SourceFile("clients.csv", "\n".join(lines).encode())


def list_markers(selection):
    client, series = selection
    amounts = [get_marker(selection, kind) for kind in range(4)]
    if client is None:
        amounts[0] = sum(get_marker((name, series), 0) for name in CLIENTS)
    return [f"Deal{client}{series}", *(str(amount) for amount in amounts), *(f"{amount:,}" for amount in amounts)]


def find_leaks(text, selection):
    """Return the markers in `text` that belong to another selection."""
    client, series = selection
    markers = [marker for other in SELECTIONS if other != selection for marker in list_markers(other)]
    markers += [name for name in CLIENTS + SERIES if name not in (client, series)] + ["ask ", "owner-"]
    leaks = [marker for marker in markers if re.search(rf"(?<![\w.]){marker}(?!\d)", text)]
    row_count = len(CLIENTS) * (MONTH_COUNT + 2)
    return leaks + (re.findall(rf"\b{row_count} rows|row_count\": {row_count}\b", text) if client else [])


def read_export(analysis, suffix):
    content = build_report(analysis, suffix, analysis.title)
    if suffix == ".xlsx":
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return " ".join(archive.read(name).decode(errors="ignore") for name in archive.namelist())
    if suffix == ".pdf":
        return " ".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(content)).pages)
    return content.decode()


def read_stored_versions():
    with database.open_transaction() as connection:
        rows = connection.execute(database.versions.select()).all()
    return {(row.token_hash, row.number): f"{row.title} {zlib.decompress(row.snapshot).decode()}" for row in rows}


class Owner:
    """Drives a Session as the page does, and remembers the selection of each stored version."""

    def __init__(self, rng):
        self.rng, self.session = rng, Session()
        self.session.apply_change(UploadFiles((make_file(),)))
        self.saved_files, self.keys, self.selections = [], [], {}

    @property
    def analysis(self):
        return self.session.workspace.get_analysis()

    @property
    def selection(self):
        filters = self.session.workspace.settings.reading.filters
        return (filters[0][1] if filters else None, self.analysis.subject.series[0].name)

    def pick_filters(self):
        client = self.rng.choice([*CLIENTS, None])
        return (("Client", client),) if client else ()

    def change_filter(self):
        self.session.apply_change(UpdateSettings({"filters": self.pick_filters()}))

    def change_series(self):
        self.session.apply_change(UpdateSettings({"series": self.rng.choice(SERIES)}))

    def add_plan(self):
        settings, selection = self.analysis.settings, self.selection
        budget = Budget(get_marker(selection, 1), series=selection[1], scope=settings.scope)
        adjustment = Adjustment(
            list_markers(selection)[0], "2023-09", percent=1, series=selection[1], scope=settings.scope
        )
        plan = {"budgets": (*settings.budgets, budget), "adjustments": (*settings.adjustments, adjustment)}
        self.session.apply_change(UpdateSettings({**plan, "reach": get_marker(selection, 2)}))

    def add_month(self):
        """The monthly update, which records an outlook for each selection that has a plan or a link."""
        month = format_month(self.session.workspace.dataset.values.shape[1])
        rows = [
            f"{month},{client},{','.join(str(get_marker((client, name), 0)) for name in SERIES)},Paid"
            for client in CLIENTS
        ]
        content = "\n".join(["Month,Client,Revenue,Payroll,Status", *rows]).encode()
        self.session.apply_change(UploadFiles((SourceFile("clients.csv", content),)))
        assert self.session.workspace.history

    def undo_change(self):
        self.session.apply_change(Undo(len(self.session.document.undo_steps)))

    def save_settings(self):
        self.saved_files.append(self.analysis.settings_file())

    def load_settings(self):
        """As --settings does, with flags that override the file."""
        if self.saved_files:
            overrides = self.rng.choice([{}, {"filters": self.pick_filters()}, {"series": self.rng.choice(SERIES)}])
            self.session.apply_change(Settings.from_json(self.rng.choice(self.saved_files)).with_changes(**overrides))

    def load_link_settings(self):
        if self.keys:
            self.session.apply_change(links.open_own_link(self.rng.choice(self.keys)).update_settings)

    def create_link(self):
        self.keys.append(links.create_link(self.analysis, "Outlook", 7).key)
        remember_link(self.session, self.keys[-1], "Outlook", self.analysis)
        self.check_outputs()

    def publish_version(self):
        if self.keys:
            key = self.rng.choice(self.keys)
            try:
                links.publish_version(key, self.analysis)
            except ForecastError as error:
                assert error.code == "scope_differs"
            self.check_outputs()

    def check_outputs(self):
        for version, text in read_stored_versions().items():
            # Without a confirmation, every version of a link has the selection that the link was created with.
            assert find_leaks(text, self.selections.setdefault(version[0], self.selection)) == []
        for suffix in (".html", ".xlsx"):
            assert find_leaks(read_export(self.analysis, suffix), self.selection) == []


@pytest.mark.parametrize("seed", range(6))
def test_random_sessions_leak_no_marker(seed):
    owner = Owner(random.Random(seed))
    actions = [owner.change_filter, owner.change_filter, owner.change_series, owner.add_plan, owner.add_plan]
    actions += [
        owner.add_month,
        owner.undo_change,
        owner.save_settings,
        owner.load_settings,
        owner.load_link_settings,
        owner.create_link,
        owner.publish_version,
    ]
    for action in owner.rng.choices(actions, k=30):
        action()
    owner.create_link()
    assert find_leaks(read_export(owner.analysis, ".pdf"), owner.selection) == []


def test_search_finds_the_markers_of_what_is_in_scope():
    owner = Owner(random.Random(0))
    owner.session.apply_change(UpdateSettings({"filters": (("Client", "Bolt"),)}))
    owner.add_plan()
    owner.create_link()
    texts = [*read_stored_versions().values(), *(read_export(owner.analysis, s) for s in (".html", ".xlsx", ".pdf"))]
    for text in texts:
        assert {"Bolt", "DealBoltRevenue"} <= set(find_leaks(text, ("Acme", "Revenue")))
        assert any(
            str(get_marker(("Bolt", "Revenue"), 0)) in leak.replace(",", "")
            for leak in find_leaks(text, ("Acme", "Revenue"))
        )


def test_unsplit_link_does_not_name_the_part_of_an_adjustment():
    owner = Owner(random.Random(0))
    adjustment = Adjustment("Renewal", "2023-09", percent=1, part="Bolt")
    owner.session.apply_change(replace(owner.analysis.settings, adjustments=(adjustment,)))
    owner.create_link()
    assert "Renewal" not in " ".join(read_stored_versions().values())


@pytest.mark.parametrize("loads_settings", [False, True])
def test_link_to_another_companys_file_holds_nothing_of_the_first(loads_settings):
    owner = Owner(random.Random(0))
    owner.add_month()
    if loads_settings:
        owner.save_settings()
    else:
        owner.add_plan()
    owner.session.apply_change(EditFiles(FileEdit(()), owner.session.document.id))
    rows = (f"{format_month(month)},{5000 + month}" for month in range(MONTH_COUNT + 2))
    owner.session.apply_change(UploadFiles((SourceFile("clients.csv", "\n".join(["Month,Revenue", *rows]).encode()),)))
    if loads_settings:
        owner.session.apply_change(Settings.from_json(owner.saved_files[0]))
    links.create_link(owner.analysis, "Outlook", 7)
    texts = [*read_stored_versions().values(), *(read_export(owner.analysis, suffix) for suffix in (".html", ".xlsx"))]
    assert [marker for text in texts for marker in list_markers((None, "Revenue")) if marker in text] == []


def test_reader_of_a_monthly_link_is_shown_no_earlier_daily_total():
    table = make_promotion_table().loc["2024-06":].iloc[:, :1].dropna()
    table.iloc[40] = 987_654
    link = forecast.share(table.to_csv().encode(), period="month")
    page = Page(link=link.url.split("=")[1])
    shared, texts = page.session.workspace.get_analysis(), []
    for tab in ("Forecast", "Trend", "Holdout", "Plan", "Data"):
        texts.append(" ".join(str(node.proto) for node in page.open_tab(tab).app if hasattr(node, "proto")))
    texts += [shared.settings_file(), *(read_export(shared, suffix) for suffix in (".html", ".xlsx", ".pdf"))]
    assert shared.subject.timeline.unit == "month" and f"{shared.subject.values[0, 1]:,.0f}" in " ".join(texts[:5])
    assert [marker for marker in ("987654", "987,654", "shown period") if marker in " ".join(texts)] == []
