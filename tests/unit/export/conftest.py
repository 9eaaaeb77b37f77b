import pytest

import forecast
from forecast import Adjustment, Budget
from forecast.api_inputs import load_inputs
from forecast.samples import DATA_DIRECTORY
from tests.support.data import analyze_data, make_product_csv


@pytest.fixture(scope="package")
def analysis():
    """Its names look like a formula, HTML and Typst markup, or are not Latin."""
    data = make_product_csv().replace(b"Tea", b"=1+1").replace(b"Cake", b"<b>x</b>").replace(b"Coffee", "咖啡".encode())
    change = Adjustment("</script><img src=x> #panic()", "2024-09", percent=5)
    return analyze_data(data, by="Product", budgets=[Budget(45_000)], leave_out=["2023-03"], adjustments=[change])


@pytest.fixture(scope="package")
def statement_analysis():
    options = {
        "budget_sheet": "Budget",
        "include_statement": True,
        "adjustments": [Adjustment("Tender", "2025-10", percent=10, series="Wholesale", scenario="Best")],
        "company": "Acme Ltd",
        "commentary": "=1+1\n*Plain* <i>text</i> #panic()",
    }
    return forecast.analyze(*load_inputs(DATA_DIRECTORY / "statement.xlsx", None, options))
