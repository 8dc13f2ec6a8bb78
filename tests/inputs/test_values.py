from datetime import date

import pytest

from clv_tasks.identity import email_key


def orders(dates=None, amounts=None, separator=";"):
    count = len(dates or amounts)
    rows = zip(dates or ["2026-01-05"] * count, amounts or ["1"] * count, strict=True)
    lines = [separator.join((f"c{n:02}", *row)) for n, row in enumerate(rows)]
    return "\n".join([separator.join(("customer_id", "order_date", "amount")), *lines])


@pytest.mark.parametrize(
    "amounts",
    [
        {"$1,149.00 ": 1149, "($33.62)": -33.62, "-$5": -5, "$-5": -5, "7.5-": -7.5, "−2": -2}
        | {
            "1,149": 1149,
            "USD 3": 3,
            "1.2e3": 1200,
            " $-   ": 0,
            "1,23,456.5": 123456.5,
            "'-4": -4,
        },
        {"1.149,00": 1149, "1\xa0149,5 €": 1149.5, "1.149": 1149, "-0,5": -0.5, "12": 12},
        {"0.125": 0.125, "1.149": 1.149, "CHF 1'149.50": 1149.5},
    ],
)
def test_amounts_as_books_write_them(shop, amounts):
    shop.load(orders=orders(amounts=list(amounts)))
    assert shop.column("amount") == list(amounts.values())


def test_an_ambiguous_amount_asks_for_the_decimal_mark(shop):
    text = orders(amounts=["12", "1.149"])
    message = shop.refusal(orders=text)
    assert "orders.csv, line 3, column amount: '1.149' is ambiguous" in message
    assert "decimal" in message
    shop.load(orders=(text, {"decimal": ","}))
    assert shop.column("amount") == [12, 1149]


def test_a_spelling_first_seen_late_in_the_file(shop):
    shop.load(orders=orders(amounts=["1"] * 6000 + ["1.149", "2,5"]))
    assert shop.rows("sum(amount)") == [(6000 + 1149 + 2.5,)]


def test_what_is_not_an_amount_is_never_read_as_one(shop):
    wrong = ["", "NaN", "inf", "35K", "12.00 CR", "1,5", "12 34", "1.2.3", "-", "5%", "1e99"]
    text = orders(amounts=["1.25", "2.50", "3.75", *wrong])
    assert "line 5, column amount: the cell is empty. 11 rows" in shop.refusal(orders=text)
    summary = shop.load(orders=(text, {"unreadable": "skip"}))
    assert (summary.gross_sales, summary.excluded) == (7.5, {"unreadable_amount": 11})


@pytest.mark.parametrize(
    "spellings",
    [
        [
            *("2026-01-25", "2026/1/25", "2026.01.25", "20260125", "46047", "46047.75"),
            *("25 Jan 2026", "25-JAN-26", "January 25th, 2026", "Sun, 25 Jan 2026 23:30:00 GMT"),
            *("25JAN2026", "2026-01-25T23:30:00-08:00", "1769342400", "1769342400000"),
        ],
        ["25/01/2026", "25.1.26", "25-01-2026 23:59", "2026-01-25"],
        ["1/25/2026", "01/25/26 11:30 PM", "1/25/2026, 11:30:00 PM"],
    ],
)
def test_date_spellings(shop, spellings):
    shop.load(orders=orders(spellings))
    assert shop.column("order_date") == [date(2026, 1, 25)] * len(spellings)


def test_dates_that_could_be_either_way_round_ask_for_the_format(shop):
    text = orders(["soon", "03/04/2026", "05/04/2026"])
    message = shop.refusal(orders=(text, {"unreadable": "skip"}))
    assert "line 3, column order_date: '03/04/2026' is ambiguous" in message
    assert "date_format" in message
    shop.load(orders=(text, {"unreadable": "skip", "date_format": "%d/%m/%Y %H:%M"}))
    assert shop.column("order_date") == [date(2026, 4, 3), date(2026, 4, 5)]


def test_a_two_digit_year_may_come_first(shop):
    assert "ambiguous" in shop.refusal(orders=orders(["26-01-05", "26-02-17"]))
    shop.load(orders=orders(["26-01-05", "26-01-31"]))
    assert shop.column("order_date") == [date(2026, 1, 5), date(2026, 1, 31)]


def test_mixed_and_impossible_dates_stop_the_load(shop):
    wrong = ["01/25/2026", "2026-02-30", "1900-01-01", "0000-00-00", "1970-01-01", "12"]
    message = shop.refusal(orders=orders(["25/01/2026", "26/01/2026", *wrong]))
    assert "line 4, column order_date: '01/25/2026' is not a date" in message
    assert "6 rows" in message


def test_time_zone_rule(shop):
    text = orders(["2026-05-01T03:00:00Z", "2026-04-30 23:30:00 -0700", "2026-05-01 03:00"])
    shop.con.execute("set timezone = 'Asia/Tokyo'")
    shop.load(orders=text)
    assert [day.day for day in shop.column("order_date")] == [1, 30, 1]
    shop.load(orders=(text, {"time_zone": "America/New_York"}))
    assert [day.day for day in shop.column("order_date")] == [30, 1, 1]


def test_ids_stay_text(shop):
    ids = ["007", "7", "12346.0", " 12346 ", '"=""007"""', "Ann@Example.com ", "NULL", "guest", ""]
    text = "customer_id,order_date,amount\n" + "".join(f"{id},2026-01-05,1\n" for id in ids)
    summary = shop.load(orders=text)
    expected = {"007", "7", "12346", email_key(shop.secret, "ann@example.com")}
    assert set(shop.column("customer_id")) == expected
    assert summary.excluded == {"no_customer": 3}


def test_an_id_rounded_by_a_spreadsheet_is_refused(shop):
    message = shop.refusal(orders="customer_id,order_date,amount\n1.23457E+11,2026-01-05,1")
    assert "line 2, column customer_id" in message
    assert "scientific notation" in message


@pytest.mark.parametrize(
    "text",
    [
        "customer_id,order_date,amount\n1,Ann Private,5\n",
        "customer_id,order_date,amount\n1,2026-01-05,5,Ann Private\n",
        'customer_id,order_date,amount\n1,2026-01-05,"Ann Private\n',
        "Ann Private,2026-01-05,5\n",
        "Ann Private,Elm Road,Boston\n",
    ],
)
def test_errors_quote_no_personal_data(shop, text):
    message = shop.refusal(orders=text)
    assert "orders.csv" in message
    assert "line" in message
    assert "Private" not in message
