from pathlib import Path

import pytest

import forecast
from forecast import ForecastError
from tests.support.data import make_monthly_csv


def test_failed_write_leaves_the_existing_file_intact(tmp_path, monkeypatch):
    (path := tmp_path / "report.xlsx").write_text("last month")

    def fail_midway(self, content):
        self.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail_midway)
    with pytest.raises(ForecastError, match="No space left"):
        forecast.report([1, 2, 3], path)
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["last month"]


@pytest.mark.parametrize(("name", "code"), [("sales.xlsx", "output_is_input"), ("a.doc", "unknown_report_format")])
def test_report_rejects_invalid_output_path(tmp_path, name, code):
    (path := tmp_path / "sales.xlsx").write_bytes(make_monthly_csv([1, 2, 3]))
    with pytest.raises(ForecastError) as error:
        forecast.report(path, tmp_path / name)
    assert error.value.code == code
