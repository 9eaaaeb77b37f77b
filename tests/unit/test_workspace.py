from pydantic import TypeAdapter

from forecast import Budget, Settings
from forecast.workspace import LoadedWorkspace, SourceFile, Workspace, WorkspaceFile
from tests.support.data import make_product_csv

FILE = SourceFile("sales.csv", make_product_csv())


def test_workspace_round_trips_through_json():
    workspace, adapter = (
        Workspace((WorkspaceFile(FILE),), Settings(budgets=[Budget(5)], horizon=3)),
        TypeAdapter(Workspace),
    )
    assert adapter.validate_json(adapter.dump_json(workspace)) == workspace


def test_new_filter_reuses_the_parsed_file_and_resets_the_target():
    workspace = LoadedWorkspace.from_workspace(Workspace((WorkspaceFile(FILE),), Settings(reach=9000)))
    filtered = workspace.with_settings(workspace.get_updated_settings({"filters": (("Product", "Tea"),)}))
    assert filtered.parsed is workspace.parsed and filtered.settings.reach is None
    assert filtered.dataset.values.sum() < workspace.dataset.values.sum() / 2
