"""What calamine does not report about an xlsx or ods file: currency formats, and formulas that were never computed.

Sheets are streamed, so memory grows only with the number of cells in a currency format.
"""

import posixpath
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from forecast.ingest.loaders.limits import MEGABYTE
from forecast.ingest.loaders.sheets import get_column_letters
from forecast.ingest.parsing.numbers import get_currency_symbol

XLSX_WORKBOOK, ODS_CONTENT = "xl/workbook.xml", "content.xml"
MAX_ROWS = 2**20
# Styles and sheet lists are parsed whole. Of a larger one, only this much is read.
MAX_METADATA_BYTES = 8 * MEGABYTE
# A currency in a format code: [$€-407], "kr", or a bare or escaped symbol.
_FORMAT_TOKEN = re.compile(r'\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|"([^"]*)"|((?:\\[^\s(-])+)|([^\x00-#%-\x7f])')


@dataclass
class SheetMetadata:
    """Rows and columns are zero-based."""

    # The rows of the numbers that are formatted in a currency, by column and currency symbol.
    currency_rows: dict[tuple[int, str], "array[int]"] = field(default_factory=lambda: defaultdict(lambda: array("i")))
    # The A1 address of the first formula that has no value, and of the first whose value may be a placeholder.
    uncomputed_address: str = ""
    placeholder_address: str = ""
    has_computed_formula: bool = False


def scan_archive(archive: ZipFile) -> dict[str, SheetMetadata]:
    """Return the metadata of each sheet by name. Another format gives none."""
    if XLSX_WORKBOOK in archive.NameToInfo:
        currencies = _read_style_currencies(archive)
        is_stale = any(
            element.get("fullCalcOnLoad") in ("1", "true") for element in _iterate_elements(archive, XLSX_WORKBOOK)
        )
        paths = _read_sheet_paths(archive)
        return {name: _scan_xlsx_sheet(archive, path, currencies, is_stale) for name, path in paths.items()}
    return _scan_ods(archive) if ODS_CONTENT in archive.NameToInfo else {}


def find_largest_sheet(archive: ZipFile) -> tuple[str, int, int] | None:
    """Return the name, row count and column count of the xlsx sheet that spans the most cells."""
    extents = []
    for name, path in _read_sheet_paths(archive).items():
        row_count = column_count = 0
        for _, chunk in _read_row_chunks(archive, path):
            for letters, number in re.findall(rb'[<:]c r="([A-Z]{1,3})(\d{1,7})"[^<>/]*>', chunk):
                row_count, column_count = max(row_count, int(number)), max(column_count, _parse_column(letters) + 1)
        extents.append((name, row_count, column_count))
    return max(extents, key=lambda extent: extent[1] * extent[2], default=None)


def parse_format_currency(format_code: str) -> str:
    """Return the symbol of the currency that a number format shows, or ''.

    >>> [parse_format_currency(code) for code in ('#,##0 [$€-407]', '"kr" 0', '[$-409]mmm-yy', '0 "kg"')]
    ['€', 'kr', '', '']
    """
    literals = ("".join(groups).replace("\\", "") for groups in _FORMAT_TOKEN.findall(format_code))
    return next(filter(None, map(get_currency_symbol, filter(None, literals))), "")


def _parse_column(letters: bytes) -> int:
    return (_parse_column(letters[:-1]) + 1) * 26 + letters[-1] - ord("A") if letters else -1


def _iterate_elements(archive: ZipFile, path: str) -> Iterator[ElementTree.Element]:
    """Yield the elements of a member as they open, with no namespace in their tags."""
    if path in archive.NameToInfo:
        parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser(["start"])
        with archive.open(path) as file:
            parser.feed(file.read(MAX_METADATA_BYTES))
        for event in parser.read_events():
            if isinstance(element := event[-1], ElementTree.Element):
                element.tag = element.tag.rpartition("}")[2]
                yield element


def _read_sheet_paths(archive: ZipFile) -> dict[str, str]:
    """Return the path of each visible sheet by name."""
    targets = {
        element.get("Id"): posixpath.join("/xl", element.get("Target", "")).lstrip("/")
        for element in _iterate_elements(archive, "xl/_rels/workbook.xml.rels")
    }
    return {
        element.get("name", ""): targets[value]
        for element in _iterate_elements(archive, XLSX_WORKBOOK)
        if element.tag == "sheet" and element.get("state", "visible") == "visible"
        for name, value in element.items()
        if name.endswith("}id") and targets.get(value) in archive.NameToInfo
    }


def _read_style_currencies(archive: ZipFile) -> dict[bytes, str]:
    """Return the currency symbol of each cell style that has one, by the style's index as a cell writes it."""
    symbols: dict[str | None, str] = {}
    for element in _iterate_elements(archive, "xl/styles.xml"):
        if element.tag == "numFmt":
            symbols[element.get("numFmtId")] = parse_format_currency(element.get("formatCode", ""))
        elif element.tag == "cellXfs":
            by_index = enumerate(symbols.get(style.get("numFmtId")) for style in element)
            return {b"%d" % index: symbol for index, symbol in by_index if symbol}
    return {}


def _read_row_chunks(archive: ZipFile, path: str) -> Iterator[tuple[bytes, bytes]]:
    """Yield a sheet's namespace prefix, and its XML in chunks that end after a row."""
    with archive.open(path) as file:
        remainder = file.read(MEGABYTE)
        root = re.search(rb"<(\w+:)worksheet\b", remainder[:1000])
        prefix = root[1] if root else b""
        while block := file.read(MEGABYTE):
            chunk = remainder + block
            end = chunk.rfind(b"</" + prefix + b"row>") + 1 or len(chunk)
            yield prefix, chunk[:end]
            remainder = chunk[end:]
        yield prefix, remainder


def _scan_xlsx_sheet(archive: ZipFile, path: str, currencies: dict[bytes, str], is_stale: bool) -> SheetMetadata:
    """`is_stale` marks a workbook that asks to be recalculated. Its writer may have stored 0 for every formula."""
    metadata = SheetMetadata()
    for prefix, chunk in _read_row_chunks(archive, path):
        if prefix:
            chunk = chunk.replace(b"<" + prefix, b"<").replace(b"</" + prefix, b"</")
        if currencies:
            pattern = rb'<c r="([A-Z]{1,3})(\d{1,7})"(?: t="n")? s="(\d+)"(?: t="n")?(?: cm="\d+")?>'
            for letters, number, style in re.findall(pattern, chunk):
                if style in currencies:
                    metadata.currency_rows[_parse_column(letters), currencies[style]].append(int(number) - 1)
        if b"<f" not in chunk or metadata.uncomputed_address:
            continue
        formula = rb"<c( [^<>]*)?>\s*<f\b[^<>]*(?:/>|>[^<]*</f>)\s*(<v\b[^<>]*(?:/>|>([^<]*)</v>))?\s*</c>"
        for attributes, value_element, value in re.findall(formula, chunk):
            if value and (value != b"0" or not is_stale):
                metadata.has_computed_formula = True
            elif value:
                metadata.placeholder_address = metadata.placeholder_address or _get_address(attributes)
            # A formula's result may be the empty string.
            elif not (value_element and b't="str"' in attributes):
                metadata.uncomputed_address = metadata.uncomputed_address or _get_address(attributes)
    return metadata


def _get_address(attributes: bytes) -> str:
    match = re.search(rb' r="([A-Z]+\d+)"', attributes)
    return match[1].decode() if match else "a cell"


class _OdsScanner:
    """expat handlers that track the position of each cell, through repeated rows and columns."""

    def __init__(self) -> None:
        self.sheets: dict[str, SheetMetadata] = {}
        self.metadata, self.rows, self.column = SheetMetadata(), range(0), 0
        # The address of the open cell, while it has a formula and neither a value nor text.
        self.pending_address = ""

    def open_element(self, tag: str, attributes: dict[str, str]) -> None:
        self.pending_address = ""
        if tag == "table:table":
            self.metadata, self.rows = (
                self.sheets.setdefault(attributes.get("table:name", ""), SheetMetadata()),
                range(0),
            )
        elif tag == "table:table-row":
            stop = self.rows.stop + int(attributes.get("table:number-rows-repeated", 1))
            self.rows, self.column = range(self.rows.stop, min(stop, MAX_ROWS)), 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self._open_cell(attributes)

    def _open_cell(self, attributes: dict[str, str]) -> None:
        columns = range(self.column, self.column + int(attributes.get("table:number-columns-repeated", 1)))
        self.column = columns.stop
        code = attributes.get("office:currency")
        if code and "office:value" in attributes and (symbol := get_currency_symbol(code)):
            for column in columns:
                self.metadata.currency_rows[column, symbol].extend(self.rows)
        if "table:formula" in attributes and not any(name.endswith("value") for name in attributes):
            self.pending_address = f"{get_column_letters(columns.start)}{self.rows.start + 1}"

    def close_element(self, _tag: str) -> None:
        self.metadata.uncomputed_address = self.metadata.uncomputed_address or self.pending_address


def _scan_ods(archive: ZipFile) -> dict[str, SheetMetadata]:
    with archive.open(ODS_CONTENT) as file:
        # Consecutive blocks are joined, so that a name is found across their boundary too.
        blocks = pairwise(chain([b""], iter(lambda: file.read(MEGABYTE), b"")))
        if not any(re.search(rb":currency=|:formula=", previous[-10:] + block) for previous, block in blocks):
            return {}
    scanner, parser = _OdsScanner(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = scanner.open_element, scanner.close_element
    with archive.open(ODS_CONTENT) as file:
        parser.ParseFile(file)
    return scanner.sheets
