import io
import json
import zipfile
from dataclasses import replace

import pytest

from forecast import Budget, FileOptions, ForecastError, Reading, Settings
from forecast.ingest.loaders import limits
from forecast.storage.workspace_format import DOCUMENT_NAME, build_archive, parse_archive
from forecast.workspace import DetachedPlan, SourceFile, Workspace, WorkspaceFile, WorkspaceLink
from tests.support.data import analyze_sales

OPTIONS = FileOptions(Reading(date_order="dmy"), "add", (("Revenue", "Sales"),), 2024, True)
FILES = (WorkspaceFile(SourceFile("a.csv", b"1" * 1000)), WorkspaceFile(SourceFile("ä.xlsx", b"\xff\x00"), OPTIONS))
WORKSPACE = Workspace(FILES, Settings(budgets=[Budget(5)]), name="Acme", has_unread_update=True)


def rewrite_archive(edit_members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(io.BytesIO(build_archive(WORKSPACE))) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    edit_members(members)
    with zipfile.ZipFile(stream := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def change_document(**changes):
    return lambda members: members.update({DOCUMENT_NAME: json.dumps(json.loads(members[DOCUMENT_NAME]) | changes)})


def test_archive_round_trips():
    workspace = replace(WORKSPACE, history=(analyze_sales().recorded_forecast,))
    assert parse_archive(build_archive(workspace)) == workspace


def test_archive_holds_no_owners_key_and_no_plan_for_other_figures():
    link = WorkspaceLink("owner-secret", "Outlook", Settings())
    plan = DetachedPlan("bolt.csv", {"2024-01": 987654}, Settings(), (), (link,))
    with zipfile.ZipFile(
        io.BytesIO(build_archive(replace(WORKSPACE, links=(link,), detached_plans=(plan,))))
    ) as archive:
        document = archive.read(DOCUMENT_NAME).decode()
    assert [text for text in ("owner-secret", "bolt", "987654") if text in document] == []


@pytest.mark.parametrize(
    ("edit_members", "code"),
    [
        (change_document(version=2), "newer_format"),
        (change_document(version="1"), "invalid_workspace_file"),
        (change_document(colour="red"), "invalid_workspace_file"),
        (change_document(settings={"version": 2, "horizon": -1}), "invalid_setting"),
        (change_document(history=[{}]), "invalid_settings_file"),
        (lambda members: members.update({DOCUMENT_NAME: "[" * 100_000}), "invalid_workspace_file"),
        (lambda members: members.popitem(), "invalid_workspace_file"),
        (lambda members: members.update({list(members)[-1]: b"other"}), "invalid_workspace_file"),
    ],
)
def test_damaged_archive_is_refused(edit_members, code):
    with pytest.raises(ForecastError) as error:
        parse_archive(rewrite_archive(edit_members))
    assert error.value.code == code


def test_truncated_or_otherwise_compressed_archive_is_refused():
    content = build_archive(WORKSPACE)
    for damaged in (rewrite_archive(len, zipfile.ZIP_BZIP2), *(content[:stop] for stop in range(0, len(content), 37))):
        with pytest.raises(ForecastError):
            parse_archive(damaged)


def test_files_together_have_the_limit_of_an_upload(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEGABYTES", 1)
    content = build_archive(Workspace((WorkspaceFile(SourceFile("a.csv", bytes(600_000))),) * 2))
    with pytest.raises(ForecastError) as error:
        parse_archive(content)
    assert len(content) < 10_000 and error.value.code == "file_too_large"
