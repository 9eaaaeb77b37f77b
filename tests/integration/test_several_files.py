"""Commands and functions that are given several files."""

import pytest

import forecast
from tests.support.data import SALES, make_monthly_csv


@pytest.fixture
def paths(tmp_path):
    contents = {"2022.csv": (SALES[:12], "Sales", 2022), "2023.csv": (SALES[12:18], "Sales", 2023)}
    contents |= {"plan.csv": ([1200] * 12, "Budget", 2023), "renamed.csv": (SALES[12:18], "Revenue", 2023)}
    for name, arguments in contents.items():
        (tmp_path / name).write_bytes(make_monthly_csv(*arguments))
    (tmp_path / "all.csv").write_bytes(make_monthly_csv(SALES[:18]))
    return {path.stem: path for path in tmp_path.glob("*.csv")}


@pytest.mark.parametrize("name", ["read", "trend", "predict", "holdout", "backtest", "plan"])
def test_command_gives_the_result_of_one_whole_file(command, paths, name):
    result = command(name, paths["2022"], paths["2023"])
    assert (result.exit_code, result.stdout) == (0, command(name, paths["all"]).stdout)


def test_api_takes_a_list_of_paths(paths):
    files = [str(paths[name]) for name in ("2022", "2023", "plan")]
    assert forecast.predict(files).equals(forecast.predict(paths["all"]))
    settings = forecast.Settings(budgets=[forecast.Budget(column="Budget")])
    assert forecast.analyze(forecast.read(files), settings).budgets[0].amount == 14_400


def test_refusal_names_the_flag_that_resolves_it(command, paths):
    files = (paths["2022"], paths["renamed"])
    assert "--for 'renamed.csv' 'rename=Revenue=Sales'" in command("read", *files).stderr
    result = command("read", *files, "--for", "renamed.csv", "rename=Revenue=Sales")
    assert result.stdout == command("read", paths["all"]).stdout


@pytest.mark.parametrize(
    "arguments", [("other.csv", "year=2023"), ("2023.csv", "colour=red"), ("2023.csv", "combine=x")]
)
def test_invalid_file_option_is_refused(command, paths, arguments):
    assert command("read", paths["2022"], paths["2023"], "--for", *arguments).exit_code == 1


def test_report_never_replaces_one_of_its_inputs(paths):
    with pytest.raises(forecast.ForecastError) as error:
        forecast.report([paths["2022"], paths["2023"]], paths["2023"])
    assert error.value.code == "output_is_input"


def test_workspace_file_carries_a_plan_through_an_update(command, paths, tmp_path):
    path = tmp_path / "acme.forecast"
    command("plan", paths["2022"], paths["plan"], "--change", "Rise", "2023-09", "+5%", "--save-workspace", path)
    moved = command("plan", "--workspace", path, paths["2023"], "--show", "moved", "--save-workspace", path)
    assert len(moved.stdout.splitlines()) == 7
    expected = command("predict", paths["all"], "--change", "Rise", "2023-09", "+5%").stdout
    assert command("predict", "--workspace", path).stdout == expected
    assert command("read", "--workspace", path, "--reconcile").exit_code == 0
    record = forecast.track_record(forecast.open_workspace(path))
    assert record.Actual.tolist() == SALES[12:18].tolist()
    assert len(command("track-record", "--workspace", path).stdout.splitlines()) == 7


def test_workspace_is_never_saved_over_another_kind_of_file(command, paths):
    before = paths["2022"].read_bytes()
    assert command("read", paths["2022"], "--save-workspace", paths["2022"]).exit_code == 1
    assert paths["2022"].read_bytes() == before
