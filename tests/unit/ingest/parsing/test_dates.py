import pytest

from forecast.ingest.parsing.dates import parse_period_label
from tests.support.reading import FIRST_QUARTER, get_values, read_text


@pytest.mark.parametrize(
    "labels",
    [
        "2024-01|2024-02|2024-03",
        "2024-01-01|2024-02-01|2024-03-01",
        "2024-01-31|2024-02-29|2024-03-31",
        "2024-01-15|2024-02-15|2024-03-15",
        "01/01/2024|01/02/2024|01/03/2024",
        "1/1/24|2/1/24|3/1/24",
        "31.01.2024|29.02.2024|31.03.2024",
        "24/01/31|24/02/29|24/03/31",
        "Jan-24|Feb-24|Mar-24",
        "24-Jan|24-Feb|24-Mar",
        "Jan '24|Feb '24|Mar '24",
        "01/2024|02/2024|03/2024",
        "01.2024|02.2024|03.2024",
        "01/24|02/24|03/24",
        "2024M01|2024M02|2024M03",
        "202401|202402|202403",
        "20240131|20240229|20240331",
        "2024.01|2024.02|2024.03",
        "45292|45323|45352",
        "1704067200|1706745600|1709251200",
        "2024年1月|2024年2月|2024年3月",
        "２０２４年１月１日|２０２４年２月１日|２０２４年３月１日",
        "janv. 2024|févr. 2024|mars 2024",
        "Januar 2024|Februar 2024|März 2024",
        "enero de 2024|febrero de 2024|marzo de 2024",
        "январь 2024 г.|февраль 2024 г.|март 2024 г.",
        "31-Jan-2024|29-Feb-2024|31-Mar-2024",
        '"Monday, January 1, 2024"|"Thursday, February 1, 2024"|"Friday, March 1, 2024"',
        "2024-01-31T23:30:00-08:00|2024-02-29T23:30:00-08:00|2024-03-31T23:30:00-07:00",
        "1/31/2024 11:30 PM|2/29/2024 1:05 AM|3/31/2024 0:00",
        "Jan 2024|2024-02-01|March 2024",
        "Jänner 2024|Feber 2024|Mrz 2024",
        "2024/01/31 -3|2024/02/29 -1|2024/03/31 -12",
        "20240131120000[0:GMT]|20240229120000[-5:EST]|20240331120000[0:GMT]",
        "240131|240229|240329",
        "310124|290224|290324",
        "1012024|1022024|1032024",
        "31.012024|29.022024|31.032024",
        '"Jan 1-31, 2024"|"Feb 1-29, 2024"|"Mar 1-31, 2024"',
        '"mar., 2 ene. 2024"|"vie., 2 feb. 2024"|"sáb., 2 mar. 2024"',
    ],
)
def test_read_accepts_month_formats(labels):
    rows = " / ".join(f"{label},{value}" for label, value in zip(labels.split("|"), (10, 20, 30), strict=True))
    assert get_values(read_text(f"Date,Sales / {rows}")) == FIRST_QUARTER


@pytest.mark.parametrize("label", ["1.5136E+04", "1.25M", "R 12.10", "12.05-", "Feb - Apr 2024"])
def test_parse_period_label_rejects_amounts_and_unaligned_ranges(label):
    assert parse_period_label(label) == {}


@pytest.mark.parametrize(
    "labels",
    ["Oct - Dec 2023|Jan - Mar 2024", "IV квартал 2023|I квартал 2024", "Oct 1 - Dec 31 2023|Jan 1 - Mar 31 2024"],
)
def test_read_accepts_quarter_formats(labels):
    first, second = labels.split("|")
    assert get_values(read_text(f"Period,Sales / {first},1 / {second},2")) == {"2023-Q4": 1, "2024-Q1": 2}


def test_half_year_among_months_is_a_total():
    months = ",".join(f"2024-0{month}" for month in range(1, 7))
    assert read_text(f",{months},H1 2024 / Sales,1,1,1,1,1,1,6").values.tolist() == [[1] * 6]
