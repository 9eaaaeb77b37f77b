import html
import json
import re

import pytest

from forecast.export import files, report
from forecast.presentation import summary, tables


def test_html_has_the_forecast_and_escapes_user_text(analysis):
    body = files.build_report(analysis, ".html", "<b>x</b>").decode().split("<script>")[0]
    assert "<b>x</b>" not in body and "<img src=x" not in body
    cells = [html.unescape(cell) for cell in re.findall(r"<td[^>]*>([^<]*)</td>", body)]
    expected = tables.build_forecast_table(analysis.subject, analysis.outlook).to_display()["Forecast"]
    assert {"<b>x</b>", "咖啡", *expected} <= set(cells)
    charts = [json.loads(html.unescape(texts)) for texts in re.findall(r'data-tooltips="([^"]*)"', body)]
    assert list(expected) in [re.findall(r"(?m)^Forecast: (.*)$", "\n".join(tooltips)) for tooltips in charts]


def test_html_has_the_statement_and_commentary(statement_analysis):
    body = files.build_report(statement_analysis, ".html", "Report").decode().split("<script>")[0]
    assert "<p>*Plain* &lt;i&gt;text&lt;/i&gt; #panic()</p>" in body
    tones = dict(re.findall(r'rem">([^<]+)</td>(?:<td>[^<]*</td>)+<td class="(\w+)">-', body))
    assert (tones["Wholesale"], tones["Marketing"]) == ("adverse", "favourable")


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 700, 1280])
def test_html_shows_its_charts_and_tooltips_offline(analysis, browser, tmp_path, width):
    (path := tmp_path / "report.html").write_bytes(files.build_report(analysis, ".html", "<b>x</b>"))
    context = browser.new_context(offline=True, has_touch=True, viewport={"width": width, "height": 900})
    page, requested_urls = context.new_page(), []
    page.on("request", lambda request: requested_urls.append(request.url))
    page.goto(path.as_uri())
    drawings, tooltip = page.locator(".chart svg:visible"), page.locator(".tooltip:visible")
    assert (drawings.count(), drawings.first.locator("[data-line]").count()) == (4, 4)
    assert page.inner_text("h1") == "<b>x</b>" and summary.describe_forecast(analysis) in page.inner_text("body")
    assert (page.locator("img").count(), requested_urls) == (0, [path.as_uri()])
    labels = report.build_cover_chart(analysis).columns["Period"]
    drawings.first.scroll_into_view_if_needed()
    forecast_box, history_box = (
        drawings.first.locator(f"[data-line={name}]").evaluate("path => path.getBoundingClientRect().toJSON()")
        for name in ("Forecast", "History")
    )
    page.touchscreen.tap(forecast_box["right"], forecast_box["top"])
    assert tooltip.inner_text().startswith(f"{labels[-1]}\nForecast: ")
    page.mouse.move(history_box["left"], history_box["top"])
    assert tooltip.inner_text().startswith(f"{labels[0]}\nActual: ")
    page.tap("h1")
    assert tooltip.count() == 0
