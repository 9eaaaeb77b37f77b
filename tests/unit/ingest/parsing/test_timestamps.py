import pyarrow as pa
import pytest

from forecast.ingest.parsing.timestamps import encode_dates


@pytest.mark.parametrize(
    "dates_by_cell",
    [
        {"1/5/24 9:05": "1/5/24", "12/25/2024 11:30 PM": "12/25/2024", "1/6/24": "1/6/24", None: ""},
        {"2024-01-31T23:30:00-08:00": "2024-01-31", "Total für März": "Total für März", "合计合计合计": "合计合计合计"},
        {"Jan 5, 2024 9:05": "Jan 5, 2024", "05.01.2024, 10:00": "05.01.2024"},
    ],
)
def test_encode_dates_removes_only_times(dates_by_cell):
    cells, codes = encode_dates(pa.chunked_array([list(dates_by_cell)] * 2, pa.string()))
    assert [cells[code] for code in codes] == list(dates_by_cell.values()) * 2
