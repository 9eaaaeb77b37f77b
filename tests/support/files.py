"""Generated exports of one business, and helpers that read several small files."""

import datetime
import random

from forecast import FileOptions, InputFile, Reading, read
from forecast.updates.edits import FileEdit
from forecast.updates.files import apply_edit
from forecast.workspace import SourceFile
from tests.support.data import SALES, format_month, make_csv
from tests.support.reading import TODAY


def make_file(name, text, **options):
    return InputFile(make_csv(text) if isinstance(text, str) else text, FileOptions(**options), name)


def read_files(*files, **options):
    """Read `files`, each an InputFile or the text or bytes of one."""
    files = [
        file if isinstance(file, InputFile) else make_file(f"{'abcdefgh'[i]}.csv", file) for i, file in enumerate(files)
    ]
    return read(files, Reading(**options), TODAY)


def generate_orders(first, last, seed=0, first_id=1000, region=None):
    """Return rows of a date, an order number, a region and an amount: two to four for each day."""
    rng, orders = random.Random(seed), []
    first, last = map(datetime.date.fromisoformat, (first, last))
    for offset in range((last - first).days + 1):
        for _ in range(rng.randint(2, 4)):
            order_region = region or rng.choice(["North", "South"])
            date = str(first + datetime.timedelta(offset))
            orders.append((date, f"A-{first_id + len(orders)}", order_region, rng.randrange(20, 200)))
    return orders


def format_orders(orders, first="", last="9", header=("Date", "Order ID", "Region", "Sales")):
    """Return the orders dated from `first` through `last` as CSV. A column whose heading is None is omitted."""
    rows = [header, *(order for order in orders if first <= order[0][: len(first)] and order[0][: len(last)] <= last)]
    lines = (",".join(str(cell) for cell, name in zip(row, header, strict=True) if name) for row in rows)
    return "\n".join(lines).encode()


def sum_orders(orders):
    totals = {}
    for date, _, _, amount in orders:
        totals[date[:7]] = totals.get(date[:7], 0) + amount
    return totals


def make_months(first, stop, name="Sales", values=SALES):
    """Return a monthly export of `values`, from the index `first` to `stop`. Index 0 is January 2022."""
    rows = "".join(f"{format_month(index)},{values[index]}\n" for index in range(first, stop))
    return f"Month,{name}\n{rows}".encode()


def add_files(workspace, contents):
    """Add `contents`, bytes by file name, as the page does."""
    return apply_edit(workspace, FileEdit.from_new_files(workspace, map(SourceFile, contents, contents.values())))


def remove_file(workspace, name):
    return apply_edit(workspace, FileEdit(tuple(file for file in workspace.files if file.source.name != name)))


def list_file_names(workspace):
    return [file.source.name for file in workspace.files]
