"""The shared memory budget, and the release of visitors' memory."""

import time
import weakref
from unittest.mock import Mock

import pytest

from forecast import ForecastError, Settings
from forecast.dashboard import memory, uploads, visitors
from forecast.dashboard.session import Session, UpdateSettings
from forecast.ingest.loaders.limits import MEGABYTE
from forecast.workspace import LoadedWorkspace, Workspace, WorkspaceFile
from tests.support.data import make_product_csv


@pytest.fixture
def resident_memory(monkeypatch):
    """A server with a limit of 1,000 MB, of which it uses 300."""
    monkeypatch.setenv("FORECAST_MEMORY_MB", "1000")
    monkeypatch.setattr(memory, "measure_resident_memory", measure := Mock(return_value=300 * MEGABYTE))
    return measure


def reserve_megabytes(budget, owner, megabytes):
    return budget.try_reserve(owner, megabytes * MEGABYTE, megabytes * MEGABYTE)


def test_large_request_waits_for_another_while_small_one_proceeds(resident_memory):
    budget = memory.MemoryBudget()
    assert reserve_megabytes(budget, "first", 440) == 440 * MEGABYTE
    assert reserve_megabytes(budget, "second", 400) is None
    assert reserve_megabytes(budget, "small", 20) == 20 * MEGABYTE
    budget.release_bytes("first")
    assert reserve_megabytes(budget, "second", 400) == 400 * MEGABYTE


def test_two_growing_reads_do_not_wait_for_each_other(resident_memory):
    budget = memory.MemoryBudget()
    assert reserve_megabytes(budget, "first", 200) and reserve_megabytes(budget, "second", 200)
    assert reserve_megabytes(budget, "first", 400) is None
    assert reserve_megabytes(budget, "second", 400)


def test_request_is_refused_unless_evicting_caches_makes_room(resident_memory):
    budget = memory.MemoryBudget()
    with pytest.raises(ForecastError) as error:
        reserve_megabytes(budget, "owner", 500)
    assert error.value.code == "server_memory"
    budget.evict_caches = lambda: resident_memory.configure_mock(return_value=200 * MEGABYTE)
    assert reserve_megabytes(budget, "owner", 500)


@pytest.mark.parametrize(
    ("membership", "limits", "expected"),
    [
        ("0::/", {"memory.max": "1500"}, 1500),
        ("0::/", {"memory.max": "max"}, None),
        ("0::/pod/app", {"pod/memory.max": "700", "pod/app/memory.max": "max"}, 700),
        ("5:cpu:/\n4:memory:/docker/id", {"memory/memory.limit_in_bytes": "900"}, 900),
    ],
)
def test_read_container_limit_supports_both_cgroup_versions(tmp_path, membership, limits, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()} | {"proc/self/cgroup": membership}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert memory.read_container_limit(tmp_path) == expected


@pytest.fixture
def session(monkeypatch):
    """A visitor whose file is on disk, and who last ran at time 0."""
    file = uploads.SpooledSourceFile("sales.csv", make_product_csv())
    session = Session(LoadedWorkspace.from_workspace(Workspace((WorkspaceFile(file),), Settings())))
    monkeypatch.setattr(visitors, "_visitors", {"id": visitors.Visitor(weakref.ref(session), 0, 0)})
    return session


def test_idle_visitor_loses_only_the_cache(session):
    runtime = Mock(**{"is_active_session.return_value": True})
    assert not visitors.clean_up_visitors(runtime, visitors.IDLE_TIMEOUT_SECONDS - 1)
    parsed = weakref.ref(session.workspace.parsed)
    assert visitors.clean_up_visitors(runtime, time.monotonic() + visitors.IDLE_TIMEOUT_SECONDS)
    assert parsed() is None and not runtime.close_session.called
    monthly_total = session.workspace.dataset.values[0, :3].sum()
    session.apply_change(UpdateSettings({"period": "quarter"}))
    assert session.workspace.dataset.values[0, 0] == pytest.approx(monthly_total)


def test_disconnected_visitor_is_closed_after_time_to_reconnect(session):
    runtime = Mock(**{"is_active_session.return_value": False})
    visitors.clean_up_visitors(runtime, 5)
    assert session.workspace.parsed is None and not runtime.close_session.called
    visitors.clean_up_visitors(runtime, 115)
    runtime.close_session.assert_called_once_with("id")
