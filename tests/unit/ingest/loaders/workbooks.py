"""Builders of small workbooks."""

import datetime
import io
import zipfile

import openpyxl


def make_xlsx(cells=None, number_formats=None):
    """Return four months of sales in A1:B5, overwritten by `cells`. Both arguments are keyed by address."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["Month", "Sales"], *([datetime.date(2024, month, 1), 10 * month] for month in (1, 2, 3, 4))]:
        book.active.append(row)
    for address, value in (cells or {}).items():
        book.active[address] = value
    for address, number_format in (number_formats or {}).items():
        book.active[address].number_format = number_format
    book.save(file)
    return file.getvalue()


def make_zip(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def edit_zip(data, name, edit_content):
    """Return the archive `data` with its member `name` passed through `edit_content`."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = {member: archive.read(member) for member in archive.namelist()}
    edited = edit_content(members[name])
    assert edited != members[name]
    return make_zip(members | {name: edited})


def make_ods(extra_rows="", amount_attributes='office:value-type="float"'):
    """Return the four months of `make_xlsx` as an ods file, followed by the XML `extra_rows`."""
    text_cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = [text_cell.format("Month") + text_cell.format("Sales")] + [
        text_cell.format(f"2024-0{month}") + f'<table:table-cell {amount_attributes} office:value="{10 * month}"/>'
        for month in (1, 2, 3, 4)
    ]
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows) + extra_rows
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Sales">{table}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    return make_zip({"mimetype": mimetype, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})
