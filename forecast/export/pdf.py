"""The chart as a PNG, and the report as a PDF."""

import functools
import importlib.resources
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import typst

from forecast.analysis.analyze import Analysis
from forecast.export import report, svg
from forecast.presentation import charts
from forecast.presentation.table import Table

# Each family and its package, so that rendering needs no system fonts. The CJK font is last, because it has only some
# of the accented Latin letters.
FONT_PACKAGES = {
    "Noto Sans": "fontpkg_noto_sans",
    "Noto Sans Thai": "fontpkg_noto_sans_thai",
    "Noto Sans Arabic": "fontpkg_noto_sans_arabic",
    "Noto Sans Devanagari": "fontpkg_noto_sans_devanagari",
    "Noto Sans CJK JP": "noto_cjk_sans_jp_regular",
}
FONT_FAMILY = ", ".join(FONT_PACKAGES)
# The rows of each table, other than a statement, that the PDF has room for.
MAX_ROWS = 12
# In pixels. A cover with more text has a shorter chart.
CHART_WIDTH, TALL_CHART_HEIGHT, SHORT_CHART_HEIGHT = 760, 360, 285
PNG_SIZE, PNG_MARGIN = (960, 480), 5
# A pixel of the chart is a point, and two pixels of the image.
PNG_RESOLUTION = 144
# The compilations for which Typst keeps an unused result.
CACHE_LIFETIME = 10


@functools.cache
def _load_fonts() -> typst.Fonts:
    """The system's fonts are the fallback for other scripts. Scanning them holds the GIL."""
    return typst.Fonts(font_paths=[str(importlib.resources.files(package)) for package in FONT_PACKAGES.values()])


def _compile_template(name: str, content: dict[str, Any], **options: Any) -> bytes:
    """The template reads `content` as JSON data, so no user's text is parsed as markup. Typst releases the GIL."""
    template = (Path(__file__).parent / "templates" / name).read_bytes()
    inputs = {"content": json.dumps(content | {"fonts": list(FONT_PACKAGES)})}
    output: bytes = typst.compile(template, font_paths=_load_fonts(), sys_inputs=inputs, **options)
    # No function clears Typst's cache, which would hold about 15 MB for each recent report.
    for _ in range(CACHE_LIFETIME + 1):
        typst.compile(b"", font_paths=_load_fonts(), format="svg")
    return output


def build_png(analysis: Analysis, title: str) -> bytes:
    width, height = (length - 2 * PNG_MARGIN for length in PNG_SIZE)
    chart = svg.draw_chart(charts.build_forecast_chart(analysis, title), width, height, FONT_FAMILY)
    content = {"chart": chart, "size": PNG_SIZE, "margin": PNG_MARGIN}
    return _compile_template("chart.typ", content, format="png", ppi=PNG_RESOLUTION)


def _serialize_table(table: Table) -> dict[str, Any]:
    rows = table.to_display_rows()
    limit = len(rows) if "Line" in table.columns else MAX_ROWS
    return {
        "headings": list(table.columns),
        "rows": [{"cells": row.cells, "tones": row.tones, **vars(row.style)} for row in rows[:limit]],
        "is_text": table.text_columns,
        "omitted_count": len(rows[limit:]),
    }


def build_pdf(analysis: Analysis, title: str) -> bytes:
    cover = report.build_cover(analysis, title)
    height = SHORT_CHART_HEIGHT if cover.scenarios or cover.commentary else TALL_CHART_HEIGHT
    content = {
        **vars(cover),
        "logo": list(cover.logo),
        "metrics": list(map(asdict, cover.metrics)),
        "chart": svg.draw_chart(report.build_cover_chart(analysis), CHART_WIDTH, height, FONT_FAMILY),
        "scenarios": cover.scenarios and _serialize_table(cover.scenarios),
        "has_statement": analysis.statement is not None,
        "blocks": [
            {
                "heading": block.heading,
                "sentences": block.sentences,
                "tables": list(map(_serialize_table, block.tables)),
            }
            for block in report.build_blocks(analysis)
            if block.placement == "body"
        ],
    }
    return _compile_template("report.typ", content)
