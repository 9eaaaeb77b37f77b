import io
import re

import pandas as pd
import pypdf
from PIL import Image, ImageColor

from forecast import Adjustment, Budget
from forecast.export import files, pdf
from forecast.presentation import chart_styles, summary
from tests.support.data import analyze_data, make_seasonal_values


def read_pages(analysis, title="Report"):
    return pypdf.PdfReader(io.BytesIO(files.build_report(analysis, ".pdf", title))).pages


def extract_text(pages):
    return " ".join(" ".join(page.extract_text() for page in pages).split())


def test_pdf_has_literal_user_text_without_system_fonts(analysis, monkeypatch):
    load_fonts = pdf.typst.Fonts
    monkeypatch.setattr(pdf.typst, "Fonts", lambda **options: load_fonts(include_system_fonts=False, **options))
    monkeypatch.setattr(pdf, "_load_fonts", pdf._load_fonts.__wrapped__)
    pages = read_pages(analysis, "销售额 Sprzedaż Tržby İş ยอดขาย")
    assert len(pages) <= 2
    for expected in (
        "销售额 Sprzedaż Tržby İş",
        "ยอดขาย",
        "咖啡",
        "=1+1",
        "<b>x</b>",
        "#panic()",
        summary.build_metrics(analysis)[1].value,
    ):
        assert expected in extract_text(pages)
    assert all("Noto" in font.get_object()["/BaseFont"] for font in pages[0]["/Resources"]["/Font"].values())


def test_pdf_of_one_series_with_every_section_has_two_pages():
    frame = pd.DataFrame({f"Product {number}": make_seasonal_values(30, number) for number in range(40)})
    changes = [Adjustment(f"Change {number}", "35", percent=1) for number in range(30)]
    recorded = analyze_data(frame[:27].to_csv().encode(), parts=tuple(frame)).recorded_forecast
    options = {"horizon": 60, "adjustments": changes, "recorded": recorded, "budgets": [Budget(5e5)]}
    assert len(read_pages(analyze_data(frame.to_csv().encode(), parts=tuple(frame), **options))) == 2


def test_pdf_lists_the_largest_parts_with_other_and_a_total():
    letters = enumerate("ABCDEFGHIJKLMNOP", 10)
    frame = pd.DataFrame({f"Region {letter}": 1.2**rank * make_seasonal_values(14, rank) for rank, letter in letters})
    analysis = analyze_data(frame, parts=tuple(frame))
    text = extract_text(read_pages(analysis))
    assert re.findall(r"Region (.)", text.split("Largest parts")[1]) == list("PONMLKJ")
    assert f"Other (9 parts) {analysis.parts_overview.totals[:9].sum():,.0f}" in text
    assert f"Total {analysis.summary_total.value:,.0f}" in text


def test_first_page_stands_alone_and_the_statement_follows(statement_analysis):
    first, second, *_ = (extract_text([page]) for page in read_pages(statement_analysis))
    gap, profit = statement_analysis.budgets[0].gap, statement_analysis.statement.get_row("Net profit")
    expected = [
        "Acme Ltd",
        "January 2025 to December 2025",
        f"{gap:,.0f}",
        "*Plain* <i>text</i> #panic()",
        "Tender",
        "Best",
    ]
    assert [text for text in expected if text not in first] == []
    assert f"{profit.outlook:,.0f} {profit.budget:,.0f} {profit.variance:+,.0f} A" in second


def test_png_draws_the_history_left_of_the_forecast(analysis):
    image = Image.open(io.BytesIO(files.build_report(analysis, ".PNG", "销售额"))).convert("RGB")
    width, height = image.size
    assert (width, height) == (1920, 960)

    def list_colours(left, right):
        return [colour for _, colour in image.crop((left, 0, right, height * 4 // 5)).getcolors(width * height)]

    history, outlook = list_colours(0, width // 2), list_colours(width * 5 // 6, width)
    blue, orange = ImageColor.getrgb(chart_styles.BLUE), ImageColor.getrgb(chart_styles.ORANGE)
    assert (blue in history, orange in history, blue in outlook, orange in outlook) == (True, False, False, True)
