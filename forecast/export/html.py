"""A report as one HTML file that needs no network, and the table markup that the page shares."""

import base64
from pathlib import Path

import jinja2

from forecast.analysis.analyze import Analysis
from forecast.export import report, svg
from forecast.presentation.formatting import MISSING_VALUE
from forecast.presentation.table import Table
from forecast.presentation.time_chart import TimeChart

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
TABLE_STYLE = (TEMPLATE_DIRECTORY / "table.css").read_text(encoding="utf-8")
# In pixels. The stylesheet shows the drawing that is closest to the screen's width, so that its text stays legible.
CHART_WIDTHS, CHART_HEIGHT = {"narrow": 350, "medium": 620, "wide": 960}, 340
_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATE_DIRECTORY),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)


def render_table(table: Table) -> str:
    return _ENVIRONMENT.get_template("table.html").render(table=table, is_text=table.text_columns)


def _list_tooltips(chart: TimeChart) -> list[str]:
    """Return the tooltip of each period: its label, then a line for each figure that it has."""
    columns = chart.columns
    figures = [(chart.labels.get(name, name), columns[f"{name} text"]) for name in (*chart.lines, *chart.bands)]
    return [
        "\n".join([period, *(f"{label}: {texts[row]}" for label, texts in figures if texts[row] != MISSING_VALUE)])
        for row, period in enumerate(columns["Period"])
    ]


def _render_chart(chart: TimeChart) -> str:
    drawings = {name: svg.draw_chart(chart, width, CHART_HEIGHT) for name, width in CHART_WIDTHS.items()}
    template = _ENVIRONMENT.get_template("chart.html")
    return template.render(description=chart.description, drawings=drawings, tooltips=_list_tooltips(chart))


def build_html(analysis: Analysis, title: str) -> bytes:
    cover = report.build_cover(analysis, title)
    page = _ENVIRONMENT.get_template("report.html").render(
        cover=cover,
        logo=base64.b64encode(cover.logo).decode(),
        cover_chart=report.build_cover_chart(analysis),
        blocks=report.build_blocks(analysis),
        render_table=render_table,
        render_chart=_render_chart,
    )
    return page.encode()
