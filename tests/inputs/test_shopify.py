from datetime import date

from clv_tasks.identity import email_key

HEADER = (
    "Name,Email,Financial Status,Currency,Subtotal,Shipping,Taxes,Total,Created at,"
    "Lineitem quantity,Lineitem price,Billing Name,Billing Address1,Billing Zip,Notes,"
    "Cancelled at,Refunded Amount\n"
)
NEWER = """\
#16,ida@example.com,paid,USD,20.00,4.00,2.00,26.00,2026-06-30 23:45:00 -0700,1,20.00,Ida,8 New Rd,'02134,,,0.00
#15,,paid,USD,9.00,0.00,0.00,9.00,2026-05-02 10:00:00 -0700,1,9.00,,,,,,0.00
#14,max@example.com,voided,USD,30.00,0.00,0.00,30.00,2026-04-01 09:00:00 -0700,1,10.00,Max,3 Hill St,'02135,,2026-04-02 09:00:00 -0700,0.00
#14,,,,,,,,2026-04-01 09:00:00 -0700,1,20.00,,,,,,
#13,MAX@example.com,partially_refunded,USD,60.00,4.00,0.00,64.00,2026-02-01 09:00:00 -0800,2,30.00,Max,3 Hill St,'02135,"Ring,
then wait",,30.00
"""  # noqa: E501
OLDER = """\
#13,max@example.com,paid,USD,60.00,4.00,0.00,64.00,2026-02-01 09:00:00 -0800,2,30.00,Max,3 Hill St,'02135,,,0.00
#12,ida@example.com,paid,USD,45.00,4.00,0.00,49.00,2026-01-10 08:00:00 -0800,2,15.00,Ida,1 Old Rd,'02134,,,0.00
#12,,,,,,,,2026-01-10 08:00:00 -0800,1,20.00,,,,,,
"""  # noqa: E501


def test_overlapping_orders_exports(shop):
    shop.write("export_1.csv", HEADER + NEWER)
    shop.write("export_2.csv", HEADER + OLDER)
    summary = shop.load(orders={"path": "export_*.csv"})
    ida, max_ = (email_key(shop.secret, f"{name}@example.com") for name in ("ida", "max"))
    assert shop.rows("order_date, round(amount, 2), customer_id") == [
        (date(2026, 1, 10), 18, ida),  # a discount of 5, shared between the lines
        (date(2026, 1, 10), 27, ida),
        (date(2026, 2, 1), 60, max_),
        (date(2026, 4, 2), -30, max_),  # 60 days after its order
        (date(2026, 6, 30), 20, ida),  # the shop's day, though July in UTC
    ]
    assert summary.excluded == {"cancelled": 2, "in_newer_export": 1, "no_customer": 1}
    assert (summary.rows_read, summary.rows_used, summary.customers) == (8, 4, 2)
    assert any("Refunds of 30.00 are dated 60 days" in note for note in summary.notes)
    assert shop.rows("address1, postal_code, customer_id", "customers") == [
        ("3 Hill St", "02135", max_),
        ("8 New Rd", "02134", ida),
    ]


def test_a_full_refund_of_prices_that_include_tax(shop):
    line = "#1,a@example.com,refunded,GBP,120.00,6.00,21.00,126.00,2026-01-10,1,120.00,,,,,,126.00"
    summary = shop.load(orders=HEADER + line)
    assert (summary.gross_sales, summary.returns) == (100, 100)
    assert summary.last_date == date(2026, 1, 10)


def test_an_order_without_a_subtotal_stops_the_load(shop):
    message = shop.refusal(orders=HEADER + OLDER.replace("USD,45.00", "USD,"))
    assert "line 3, column Subtotal: the cell is empty" in message
    assert "columns" not in message  # Shopify's own columns cannot be left unread


def test_the_customers_export_joins_by_email(shop):
    customers = (
        "Customer ID,First Name,Email,Accepts Email Marketing,Default Address Address1,"
        "Default Address Zip,Total Spent,Total Orders\n"
        "'7001,Ida,Ida@example.com,no,5 Home Ln,'02134,65.00,2\n'7002,Pat,,no,,,0.00,0\n"
    )
    summary = shop.load(orders=HEADER + OLDER, customers=customers)
    assert shop.rows("customer_id, first_name, address1, postal_code", "customers") == [
        (email_key(shop.secret, "ida@example.com"), "Ida", "5 Home Ln", "02134")
    ]
    assert summary.other_inputs["customers"]["excluded"] == {"no_customer": 1}
