"""Which rows are revenue: statuses, kinds, directions, totals and the lines of an order."""

import pytest

from tests.support.reading import get_error, get_note, get_values, read_text


def make_list(headings, rows):
    """Return a list with the same `rows` in each of four months. In a row, # stands for the month's number."""
    lines = (f"2024-0{month}-{row.replace('#', str(month))}" for month in range(1, 5) for row in rows.split(" | "))
    return " / ".join([f"Date,{headings}", *lines])


def get_monthly_sum(text, **options):
    (monthly_sum,) = set(get_values(read_text(text, **options)).values())
    return monthly_sum


@pytest.mark.parametrize(
    ("headings", "rows", "expected"),
    [
        ("Status,Amount", "02,Paid,50 | 15,Failed,70 | 28,Pending,9", 59),
        ("Foo,Amount", "02,Paid,50 | 15,Failed,70 | 28,Paid,9", 59),
        ("Status,Amount", "02,Delivered,50 | 15,Shipped - Returned to Seller,70 | 28,Not returned,9", 59),
        ("Status,Amount", "02,Paid,50 | 15,Refunded,-20 | 28,Partially refunded,9", 39),
        ("Cancelled at,Amount", "02,,50 | 15,2024-05-01,70 | 28,,9", 59),
        ("Subscription status,Amount", "02,Active,50 | 15,Cancelled,70 | 28,Active,9", 129),
        ("Type,Amount", "02,Sale,50 | 15,Refund,20 | 28,Sale,9", 39),
        ("Type,Amount", "02,Sale,50 | 15,Refund,-20 | 28,Sale,9", 39),
        ("Type,Amount", "02,Authorization,50 | 02,Capture,50 | 28,Sale,9", 59),
        ("Type,Amount", "02,Invoice,50 | 15,Payment,50 | 28,Sales Receipt,9", 59),
        ("Type,Amount", "02,Invoice,50 | 15,Payment,-50 | 28,Credit Note,-9", 41),
        ("Type,Amount", "02,Charge,50 | 15,Charge,9 | 28,Payout,-57 | 28,Processing fee,-2", 59),
        ("Invoice,Stage,Amount", "02,A#,Issued,50 | 15,A#,Paid,50 | 28,B#,Issued,9", 59),
        ("Debit/credit,Amount", "02,C,50 | 15,D,70 | 28,C,9", 59),
        ("Payee,Amount", "02,Acme,500 | 15,Landlord,-70 | 28,Bolt,9", 509),
        ("Text,Amount", "02,Acme,50 | 15,Landlord,-45 | 28,Bolt,9", 59),
        ("Item,Amount", "02,Mug,50 | 15,Cap,-9 | 28,Cap,9", 50),
        ("Text,Amount", "02,Invoice 10#,50 | 15,Payment for 10#,50 | 28,Invoice 20#,9", 59),
        ("Type,Debit,Credit", "02,Invoice,50, | 15,Payment,,50 | 28,Payment,,9", 59),
        ("Text,Turnover", "02,Acme,500 | 15,Landlord,-90 | 28,Power,-80", 500),
        ("Status,Amount", "02,Refunded,50 | 15,Refunded,70 | 28,Refunded,9", 129),
        ("Account,Amount", "02,Sales,-50 | 02,Bank,50 | 28,Sales,-9 | 28,Rent,4 | 28,Bank,5", 59),
        ("Account,Debit,Credit", "02,Sales,,50 | 02,Bank,50, | 28,Sales,,9 | 28,Rent,14, | 28,Bank,,5", 59),
        # A fee or purchase that is given back is neither a sale nor a refund of one.
        ("Type,Amount", "02,Charge,50 | 15,Fee,-4 | 20,Fee refund,3 | 28,Charge,9", 59),
        ("Type,Amount", "02,Charge,50 | 15,Fee,-4 | 20,Fee,3 | 28,Charge,9", 59),
        ("Type,Amount", "02,Charge,50 | 15,Fee,4 | 20,Fee refund,3 | 21,Payout,30 | 28,Charge,9", 59),
        ("Type,Amount", "02,Charge,50 | 15,Chargeback fee,-4 | 21,Payout,-30 | 28,Charge,9", 59),
        ("Payee,Is refund,Amount", "02,Acme,,50 | 15,Host,,-4 | 20,Host,Refund,3 | 28,Bolt,,9", 59),
        ("Type,Debit,Credit", "02,Sale,,50 | 15,Refund,,20 | 21,Expense,33, | 28,Sale,,9", 59),
        ("Text,Amount", "02,Sale,50 | 15,Listing fee,-4 | 20,Listing fee refund,3 | 28,Sale,9", 59),
        ("Test mode,Amount", "02,false,50 | 15,true,20 | 28,false,9", 59),
        ("Item,Amount", "02,Mug,50 | 15,Cap,9 | 28,Month # total,59", 59),
        # A refund is taken off once.
        ("Is refund,Amount", "02,false,50 | 15,true,20 | 28,false,9", 39),
        ("Type,Amount", "02,Sale,50 | 15,Refund,20 | 16,Discount,-1 | 28,Sale,9", 38),
        ("Type,Debit,Credit", "02,Sale,,50 | 15,Refund,20, | 21,Fee,3, | 28,Sale,,9", 39),
        ("Type,Amount", "02,Charge,50 | 15,Chargeback,-20 | 21,Chargeback reversal,20 | 28,Charge,9", 59),
        ("Type,Amount", "02,Tuition,50 | 15,Fee refund,20 | 28,Tuition,9", 39),
        ("Type,Status,Amount", "02,Sale,Paid,59 | 15,Sale,Refunded,20 | 28,Refund,Paid,-20", 59),
        ("Type,Status,Amount", "02,Sale,Paid,59 | 15,Sale,Refunded,20 | 28,Refund,Refunded,20", 59),
        # A word alone removes no row.
        ("Type,Amount", "02,Draft,50 | 15,Bottle,70 | 28,Can,9", 129),
        ("Payment type,Amount", "02,Bank Transfer,50 | 15,Card payment,70 | 28,Cash,9", 129),
        ("Card funding,Amount", "02,credit,50 | 15,debit,70 | 28,debit,9", 129),
        ("Dish,Amount", "02,Dim Sum,90 | 02,Noodles,70 | 28,Rice,9", 169),
        ("Pass,Amount", "02,All Day Pass,90 | 02,Hour Pass,50 | 02,Locker,9", 149),
    ],
)
def test_sale_counts_once_and_money_out_does_not(headings, rows, expected):
    assert get_monthly_sum(make_list(headings, rows)) == expected


def test_failed_rows_are_left_out_and_a_refund_column_is_subtracted():
    text = "Date,Amount,Refunded,Status / 2024-01-05,50,0,Paid / 2024-01-12,70,0,Failed / 2024-01-30,40,15,Paid"
    dataset = read_text(text, period="month")
    assert get_values(dataset) == {"2024-01": 75}
    assert get_note(dataset, "source.rows_excluded")["amount"] == 70
    assert get_note(dataset, "source.rows_subtracted")["amount"] == 15
    assert get_values(read_text(text, period="month", keep_all_rows=True)) == {"2024-01": 160}


@pytest.mark.parametrize("subtotal", ["", " / ,Total,{}", " / ,Total for month {},{}"])
@pytest.mark.parametrize("grand_total_label", ["", "Grand total"])
def test_totals_under_merged_months_are_left_out(subtotal, grand_total_label):
    sums = [15, 17, 19, 21]
    groups = [
        f"2024-0{month},Tea,{total - 5} / ,Cake,5" + subtotal.format(*[month, total][-subtotal.count("{}") :])
        for month, total in enumerate(sums, 1)
    ]
    text = " / ".join(["Month,Item,Amount", *groups, f",{grand_total_label},{sum(sums)}"])
    assert read_text(text).values.tolist() == [sums]


def test_one_refund_row_offsets_only_one_of_the_cancelled_orders_of_its_amount():
    rows = "02,Sale,,50 | 10,Sale,yes,9 | 11,Sale,yes,9 | 12,Sale,yes,9 | 28,Refund,,-9"
    assert read_text(make_list("Type,Cancelled,Amount", rows)).values.sum() == 4 * 50


def test_refund_column_is_not_subtracted_from_a_total_that_is_net_of_it():
    assert get_monthly_sum(make_list("Goods,Refunds,Total", "02,50,0,50 | 15,70,20,50 | 28,9,4,5")) == 105


@pytest.mark.parametrize("is_newest_first", [False, True])
def test_running_balance_gives_the_direction_of_unsigned_amounts(is_newest_first):
    rows = [
        "01-02,Rent,40,960",
        "01-09,Acme,300,1260",
        "01-20,Rent,45,1215",
        "02-02,Bolt,70,1285",
        "02-27,Rent,41,1244",
    ]
    lines = [f"2024-{row}" for row in (rows[::-1] if is_newest_first else rows)]
    dataset = read_text(" / ".join(["Date,Foo,Bar,Baz", *lines]), period="month")
    assert get_values(dataset) == {"2024-01": 300, "2024-02": 70}
    assert get_values(dataset, "Baz") == {"2024-01": 1215, "2024-02": 1244}


@pytest.mark.parametrize(
    ("headings", "rows", "included", "excluded"),
    [
        ("Status,Amount", "02,Paid,50 | 15,Escalated,70 | 28,Paid,9", 129, 59),
        ("Type,Amount", "02,Single,50 | 15,Return,20 | 28,Single,9", 79, 39),
        ("Foo,Amount", "02,Aa,50 | 15,Cancelled,70 | 28,Bb,9", 129, 59),
        ("Type,Amount", "02,Subscription,50 | 15,Setup fee,70 | 28,Subscription,9", 129, 59),
        ("Foo,Amount", "02,Credit,50 | 15,Debit,70 | 28,Credit,9", 129, 59),
        ("Foo,Amount", "02,Acme,50 | 15,Bolt,-20 | 28,Acme,9", 39, 59),
        ("Ref,Foo,Amount", "02,A#,Aa,50 | 15,A#,Bb,50 | 28,B#,Aa,9", 109, 59),
    ],
)
def test_ambiguous_rows_raise_a_question_that_shows_both_figures(headings, rows, included, excluded):
    text = make_list(headings, rows)
    error = get_error(text)
    assert error.field == "uncertain_rows"
    for answer, expected in {"include": included, "exclude": excluded}.items():
        assert get_monthly_sum(text, uncertain_rows=answer) == expected
        assert f"{4 * expected:.2f}" in error.answers[answer]


def test_ambiguous_rows_raise_no_question_if_they_hardly_matter_or_are_filtered_out():
    assert get_monthly_sum(make_list("Status,Amount", "02,Paid,5000 | 15,Escalated,7 | 28,Paid,9")) == 5016
    text = make_list("Client,Status,Amount", "02,Acme,Paid,50 | 15,Bolt,Escalated,70 | 28,Acme,Paid,9")
    assert get_monthly_sum(text, filters=[("Client", "Acme")]) == 59


def test_statement_balances_and_sums_are_not_transactions():
    rows = ["01,Opening balance,C,900", "04,Acme,C,50", "09,Rent,D,20", "31,Turnover,D,20", "31,Turnover,C,50"]
    lines = [f"2024-01-{row}" for row in [*rows, "31,Closing balance,C,930"]]
    assert get_monthly_sum(" / ".join(["Date,Details,D/C,Amount", *lines]), period="month") == 50


def test_filter_on_an_excluded_status_shows_its_rows():
    text = make_list("Status,Amount", "02,Paid,50 | 15,Failed,70 | 28,Paid,9")
    assert get_monthly_sum(text, filters=[("Status", "failed")]) == 70


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("01,N,Tea,10 | 01,N,Coffee,21 | 01,N,,31", 31),
        ("01,N,Tea,10 | 01,N,Coffee,21 | 01,N,Company,31", 31),
        ("01,N,Tea,100 | 01,N,Coffee,210 | 01,N,Total,311", 311),
        ("01,N,Tea,10 | 01,N,Coffee,21 | 01,N,,31 | 01,S,Tea,4 | 01,S,Coffee,5 | 01,S,,9 | 01,,,40", 40),
        ("01,N,Tea,10 | 01,N,Coffee,21 | 01,N Total,,31 | 01,S,Tea,4 | 01,S,Coffee,5 | 01,S Total,,9", 40),
        ("01,N,Tea,10 | 01,N,Coffee,21 | 01,N,Total,12", 43),
    ],
)
def test_total_rows_are_found_by_their_sums(rows, expected):
    assert get_monthly_sum(make_list("Region,Product,Sales", rows)) == expected


REPEATED_TOTALS = "02,A#,Mug,40,100 | 02,A#,Cap,60,100 | 28,B#,Mug,80,80"
FIRST_LINE_TOTALS = (
    "02,A#,Mug,40,105,paid | 02,A#,Cap,60,, | 15,B#,Mug,7,16,voided | 15,B#,Cap,9,, | 28,C#,Mug,80,80,paid"
)


@pytest.mark.parametrize(
    ("headings", "rows", "total"),
    [("Order,Product,Price,Total", REPEATED_TOTALS, 180), ("Order,Product,Price,Total,Status", FIRST_LINE_TOTALS, 185)],
)
def test_order_total_counts_once_and_a_product_has_its_own_lines(headings, rows, total):
    text = make_list(headings, rows)
    assert get_monthly_sum(text) == total
    assert get_monthly_sum(text, filters=[("Product", "Cap")]) == 60
    assert [values[0] for values in read_text(text, by="Product").split.values["Price"]] == [120, 60]


def test_equal_lines_of_an_order_each_count():
    rows = "02,A#,Ann #,25 | 02,A#,Bob #,25 | 15,B#,Cy,25 | 28,C#,Di,40"
    assert get_monthly_sum(make_list("Order,Guest,Amount", rows)) == 115


def test_product_filter_is_refused_without_line_amounts():
    rows = "02,A#,Mug,10# | 02,A#,Cap,10# | 28,B#,Mug,40"
    assert (
        get_error(make_list("Order,Product,Order total", rows), filters=[("Product", "Cap")]).code == "no_line_amount"
    )


def test_split_choices_omit_order_numbers():
    dataset = read_text(make_list("Order,Product,Price,Total", REPEATED_TOTALS))
    assert (dataset.source.choices["by"], list(dataset.source.categories)) == (("Product",), ["Product"])


def test_payments_count_where_invoices_are_memos():
    rows = [f"2024-01-0{day},Invoice Sent,50,Memo / 2024-01-1{day},Website Payment,50,Credit" for day in (2, 5, 8)]
    assert get_values(read_text(" / ".join(["Date,Type,Gross,Balance Impact", *rows]), period="month")) == {
        "2024-01": 150
    }


def test_state_codes_are_not_statuses():
    rows = " / ".join(f"2024-01-{day:02},{state},10" for day, state in enumerate(["CA", "NY", "OK", "IN"] * 7, 1))
    assert read_text(f"Date,State,Amount / {rows}", period="month").values.tolist() == [[280]]


@pytest.mark.parametrize(
    ("heading", "common", "rare"),
    [
        ("Status", "A", "X"),
        ("State", "A", "X"),
        ("Status", "1", "9"),
        ("Status", "", "X"),
        ("Order status", "CMP", "CXL"),
    ],
)
def test_private_status_codes_raise_a_question(heading, common, rare):
    text = make_list(f"{heading},Amount", f"02,{common},50 | 15,{rare},70 | 28,{common},9")
    assert get_error(text).code == "ambiguous"
    assert [get_monthly_sum(text, uncertain_rows=answer) for answer in ("include", "exclude")] == [129, 59]
