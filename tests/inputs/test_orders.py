from datetime import date

HEADER = "order_id,customer_id,order_date,amount\n"


def test_every_row_is_used_or_counted(shop):
    summary = shop.load(
        orders="""customer_id,order_date,quantity,unit_price,cost,order status,category
            buyer,2026-01-05,2,25,30,paid,Garden
            buyer,2026-01-12,-1,25,15,paid,GARDEN
            buyer,2026-01-12,1,99,,Cancelled,Garden
            buyer,2031-01-01,1,99,,paid,Garden
            only a return,2026-01-06,-1,-5,,paid,Garden
            only zero,2026-01-07,1,0,,paid,Garden
            ,never,1,99,,paid,Garden
            till,2026-01-07,1,99,,paid,Garden""".replace("  ", ""),
        customers="customer_id\nbuyer",
    )
    assert summary.excluded == {"cancelled": 1, "future_date": 1, "no_customer": 1}
    summary = shop.load(orders=((shop.root / "orders.csv").read_text(), {"guest_ids": ["TILL"]}))
    assert summary.excluded == {"cancelled": 1, "future_date": 1, "no_customer": 2}
    assert (summary.rows_read, summary.rows_used) == (8, 4)
    assert (summary.customers, summary.customers_without_purchase) == (1, 2)
    assert (summary.gross_sales, summary.returns) == (50, 30)
    assert (summary.first_date, summary.last_date) == (date(2026, 1, 5), date(2026, 1, 12))
    assert shop.rows("sum(cost), list(distinct category)") == [(15, ["Garden"])]
    assert shop.rows("table_name", "duckdb_tables()") == [("orders",)]


def test_overlapping_exports(shop):
    january = "1,a,2026-01-05,10\n1,a,2026-01-05,10\n2,b,2026-01-30,50\n3,,2026-01-31,7\n"
    february = (
        "2,b,2026-01-30,45\n3,,2026-01-31,7\n"  # in both, and order 2 has been corrected
        "2,b,2026-01-30,-5\n1,a,2026-02-03,-10\n"  # refunds under their sales' ids
    )
    shop.write("export_z.csv", HEADER + january + "9,a,2062-01-01,1\n")
    shop.write("export_a.csv", HEADER + february)
    summary = shop.load(orders={"path": "export_*.csv"})
    assert shop.rows("order_id, amount") == [("1", -10), ("1", 10), ("1", 10), ("2", -5), ("2", 45)]
    assert summary.excluded == {"future_date": 1, "in_newer_export": 2, "no_customer": 1}


def test_overlapping_files_with_no_order_in_common_all_count(shop):
    shop.write("shop_web.csv", HEADER + "W1,a,2026-01-05,1\nW2,a,2026-01-09,1\n")
    shop.write("shop_till.csv", HEADER + "T1,a,2026-01-05,1\nT2,a,2026-01-07,1\n")
    summary = shop.load(orders={"path": "shop_*.csv"})
    assert summary.gross_sales == 4
    assert "overlap on 3 days but have no order in common" in summary.notes[0]


def test_without_order_ids_files_must_not_overlap(shop):
    header = "customer_id,order_date,amount\n"
    shop.write("part1.csv", header + "a,2026-01-05,1\na,2026-01-31,1\n")
    shop.write("part2.csv", header + "a,2026-02-01,1\n")
    assert shop.load(orders={"path": "part*.csv"}).gross_sales == 3
    shop.write("part2.csv", header + "a,2026-01-31,1\na,2026-02-01,1\n")
    message = shop.refusal(orders={"path": "part*.csv"})
    assert "part1.csv and part2.csv overlap from 2026-01-31" in message


def test_an_export_that_lost_its_zeros_is_refused(shop):
    shop.write("part1.csv", HEADER + "1,007,2026-01-05,1\n")
    shop.write("part2.csv", HEADER + "2,7,2026-02-05,1\n")
    assert "leading zeros" in shop.refusal(orders={"path": "part*.csv"})
    shop.write("part1.csv", HEADER + "1,007,2026-01-05,1\n3,7,2026-01-06,1\n")
    assert shop.load(orders={"path": "part*.csv"}).customers == 2


def test_two_currencies_are_never_plainly_summed(shop):
    signs = HEADER + "1,a,2026-01-05,$10\n2,a,2026-01-06,€10\n"
    column = HEADER.replace("\n", ",Currency\n") + "1,a,2026-01-05,10,usd\n2,a,2026-01-06,10,EUR\n"
    for text in (signs, column):
        assert "currency_rates: {EUR: ..., USD: ...}" in shop.refusal(orders=text)
        rates = {"currency_rates": {"USD": 1, "EUR": 1.25}}
        assert shop.load(orders=(text, rates)).gross_sales == 22.5


def test_an_order_total_repeated_on_each_line_is_refused(shop):
    header, total = HEADER.replace("amount", "Total"), {"columns": {"amount": "Total"}}
    lines = "".join(f"{n},a,2026-01-05,{n + 10}\n" * 2 for n in range(30))
    assert "the order's total" in shop.refusal(orders=(header + lines, total))
    assert shop.load(orders=(header + lines + "1,a,2026-01-05,3\n", total)).rows_used == 61


def test_a_failed_load_leaves_the_previous_tables_whole(shop):
    before = shop.load(mailings="customer_id,mail_date\n007,2026-01-01\n")
    other_orders = HEADER + "1,007,2026-03-01,99\n"
    shop.refusal(orders=other_orders, mailings="customer_id,mail_date\n007,never\n")
    assert shop.column("amount") == [10, 20]
    assert shop.rows("table_name", "duckdb_tables()") == [("mailings",), ("orders",)]
    assert shop.load(orders=other_orders).fingerprint != before.fingerprint
