from tests.support.reading import get_error, get_values, read_text


def test_date_order_applies_to_whole_column():
    dataset = read_text("Date,Sales / 05/03/2024,10 / 18/03/2024,20 / 02/04/2024,40", period="month")
    assert get_values(dataset) == {"2024-03": 30, "2024-04": 40}


def test_month_starts_take_precedence_unless_date_order_is_set():
    text = "Date,Sales / " + " / ".join(f"01/{month:02}/2024,5" for month in range(1, 13))
    assert (read_text(text).timeline.unit, read_text(text).source.guesses["date_order"]) == ("month", "dmy")
    assert read_text(text, date_order="mdy").timeline.unit == "day"


def test_ambiguous_date_order_is_a_question_that_names_its_flag():
    text = "Date,Sales / 01/02/2024,1 / 03/04/2024,2 / 05/06/2024,3"
    error = get_error(text)
    assert (error.field, set(error.answers)) == ("date_order", {"dmy", "mdy"})
    assert "--date-order" in error.hint
    assert get_values(read_text(text, date_order="dmy")) != get_values(read_text(text, date_order="mdy"))
