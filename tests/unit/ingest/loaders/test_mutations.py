"""Mutated bytes give a result or a ForecastError, never another exception."""

import contextlib
import random
import zipfile
from functools import partial
from io import BytesIO
from pathlib import Path

import pytest

from forecast import ForecastError, read
from tests.support.data import make_product_csv
from tests.unit.ingest.loaders.workbooks import make_ods, make_xlsx, make_zip

FRAGMENTS = [b'"', b",", b";", b"\t", b"\n", b"\r", b"\0", b"\xff", b"-", b"<", b", ", b"9" * 30, b"e999", "€".encode()]
TEXTS = [
    make_product_csv(6),
    'Umsätze\n\nDatum;Betrag\n31.01.2024;"1.200,50 €"\n29.02.2024;1.300,00 €\nSumme;2.500,50 €\n'.encode("cp1252"),
    "\tJan 24\tFeb 24\tMar 24\nSales\t$1,200\t$1,300\t(50)\n".encode("utf-16"),
    b"January, $12,000\nFebruary, $12,500\nMarch, $13,100\n",
]
ARCHIVES = [
    make_xlsx(number_formats={"B2": '"$"0'}),
    make_ods(amount_attributes='office:value-type="currency" office:currency="EUR"'),
]
XLS = (Path(__file__).parents[3] / "fixtures/four_months.xls").read_bytes()


def test_read_refuses_table_whose_dated_rows_have_no_amount():
    with pytest.raises(ForecastError):
        read(b"Januar\xff, $12,000\nFebruary, $12,500\nMarch, $1y, $12,500\nMarch, $1y, $12,500\nMarch,$13,100\n")


def mutate_bytes(data, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        stop = start + rng.choice([0, 1, 1, 4, 20])
        replacement = rng.choice([b"", rng.choice(FRAGMENTS), rng.randbytes(stop - start), data[start:stop] * 3])
        data = data[:start] + replacement + data[stop:]
    return data


def overwrite_bytes(data, rng):
    """Keep the offsets of a binary format valid, so that the parser gets further."""
    mutated = bytearray(data)
    for _ in range(rng.randint(1, 6)):
        mutated[rng.randrange(len(data))] = rng.choice([0, 255, rng.randrange(256)])
    return bytes(mutated)


def mutate_member(data, rng):
    archive = zipfile.ZipFile(BytesIO(data))
    members = {name: archive.read(name) for name in archive.namelist()}
    name = rng.choice([name for name in members if name.startswith(("xl/w", "xl/s", "xl/_", "content"))])
    return make_zip(members | {name: mutate_bytes(members[name], rng)})


CASES = [
    *(pytest.param(partial(mutate_bytes, data), 60, id=f"text {index}") for index, data in enumerate(TEXTS)),
    *(pytest.param(partial(mutate_member, data), 8, id=f"XML {index}") for index, data in enumerate(ARCHIVES)),
    *(
        pytest.param(partial(overwrite_bytes, data), 8, id=f"binary {index}")
        for index, data in enumerate([*ARCHIVES, XLS])
    ),
]


@pytest.mark.parametrize(("make_mutation", "seed_count"), CASES)
def test_read_returns_dataset_or_raises_forecast_error(make_mutation, seed_count):
    for seed in range(seed_count):
        with contextlib.suppress(ForecastError):
            dataset = read(make_mutation(random.Random(seed)))
            assert dataset.values.shape[0] == len(dataset.series) > 0
