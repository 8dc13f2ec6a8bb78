from datetime import date

import duckdb
import pytest

from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.warehouse import erase_customer, read_suppressions
from clv_tasks.errors import ClvError
from clv_tasks.identity import email_key
from clv_tasks.mailing.suppression import erasure_markers
from clv_tasks.steps.build_features import build_features

ORDERS = "customer_id,order_date,amount\nkept,2026-01-05,10\nZq81gone,2026-01-06,20"
CUSTOMERS = (
    "customer_id,name,email\nkept,Ann Lee,ann@example.com\nZq81gone,Xylo Quartz,xq@example.com"
)


def from_tables(shop, sql, **inputs):
    with duckdb.connect(shop.root / "shop.duckdb") as con:
        con.execute(sql)
    shop.settings["warehouse"] = {"source_database": "shop.duckdb"}
    shop.settings["inputs"] |= {"orders": {"table": "sales"}} | inputs
    return shop


def test_a_failed_load_leaves_the_previous_tables_whole(shop):
    shop.write(orders=ORDERS, customers=CUSTOMERS).load()
    # The new orders are read in full before the missing table is met.
    shop.write(orders=ORDERS + "\nnew,2026-01-07,30")
    shop.settings["inputs"]["mailings"] = {"table": "nowhere"}
    with pytest.raises(ClvError, match="Cannot read nowhere, the table of"):
        shop.load("second")
    shop.write(mailings="customer_id,mail_date\nkept,soon")
    with pytest.raises(ClvError, match=r"mailings\.csv"):
        shop.load("third")
    assert (len(shop.rows("raw_orders")), len(shop.rows("raw_customers"))) == (2, 2)
    assert list(shop.rows("raw_load").run_id) == ["run"]


def test_a_run_does_not_build_on_another_runs_inputs(shop):
    first = shop.write(orders=ORDERS).load("first")
    shop.load("second")
    with pytest.raises(ClvError, match="another run has loaded"):
        build_features(first)


def test_a_misspelt_main_group_is_refused(new_shop):
    shop = new_shop(warehouse={"main_group": ["TOYS", "gardn"]})
    shop.write(orders="customer_id,order_date,amount,category\na,2026-01-05,1,Toys")
    with pytest.raises(ClvError, match="main_group names gardn"):
        shop.build()


def test_a_schema_in_other_use_is_refused(shop):
    with duckdb.connect(shop.write(orders=ORDERS).workspace.state / "warehouse.duckdb") as con:
        con.execute("create schema clv; create table clv.features as select 1 as mine")
    with pytest.raises(ClvError, match="tables that clv did not make"):
        shop.load()


def test_an_erased_person_leaves_no_bytes_and_a_reload_does_not_bring_them_back(shop):
    shop.write(orders=ORDERS, customers=CUSTOMERS, suppressions="email\nxq@example.com").load()
    stored = shop.root / ".clv/warehouse.duckdb"
    traces = (b"Zq81gone", b"Xylo", b"xq@")
    assert all(trace in stored.read_bytes() for trace in traces)
    erase_customer(shop.workspace, "Zq81gone")
    assert not any(trace in stored.read_bytes() for trace in traces)

    ledger = Ledger.open(shop.workspace)
    ledger.add_erasures(erasure_markers(ledger.secret, "old id", {"email": "xq@example.com"}))
    folder = shop.load("second").folder
    assert not any(trace in stored.read_bytes() for trace in traces)
    assert list(shop.rows("raw_orders").customer_id) == ["kept"]
    summary = folder.read_json("inputs.json")
    assert (summary["customers"], summary["gross_sales"]) == (1, 10)
    assert (summary["rows_read"], summary["rows_used"], summary["excluded"]) == (
        2,
        1,
        {"erased": 1},
    )


def test_a_table_is_cleaned_like_a_file_and_never_written(shop):
    from_tables(
        shop,
        """create table sales as from (values
            (12346.0::double, timestamptz '2026-01-06 03:00Z', 2, 5.5, 'usd'),
            (12346.0, timestamptz '2026-01-09 12:00Z', -1, 5.5, 'EUR'),
            (0, timestamptz '2026-01-09 12:00Z', 1, 1, 'USD'),
            (null, timestamptz '2026-01-09 12:00Z', 1, 1, 'USD'),
            (5, timestamptz '2030-01-01 12:00Z', 1, 1, 'USD')
        ) as t("Customer ID", created_at, qty, price, currency);
        create table stop as select 12346.0::double as customer_id""",
        orders={
            "table": "sales",
            "columns": {"order_date": "created_at", "unit_price": "price"},
            "time_zone": "America/Chicago",
            "guest_ids": ["0"],
            "currency_rates": {"USD": 1, "EUR": 2},
        },
        suppressions={"table": "stop"},
    )
    source = (shop.root / "shop.duckdb").read_bytes()
    summary = shop.load().folder.read_json("inputs.json")
    orders = shop.rows("raw_orders").sort_values("order_date")
    assert orders[["customer_id", "order_date", "amount"]].to_numpy().tolist() == [
        ["12346", date(2026, 1, 5), 11],
        ["12346", date(2026, 1, 9), -11],
    ]
    assert (summary["rows_read"], summary["gross_sales"], summary["returns"]) == (5, 11, 11)
    assert summary["excluded"] == {"no_customer": 2, "future_date": 1}
    assert list(read_suppressions(shop.workspace).customer_id) == ["12346"]
    assert (shop.root / "shop.duckdb").read_bytes() == source


def test_a_tables_cancelled_lines_and_returns_follow_the_rules_for_files(shop):
    sql = """create table sales as select 'a' customer_id, date '2026-01-05' order_date, 8 amount,
        unnest([1, -1, 1]) quantity, unnest(['paid', 'paid', 'Cancelled']) order_status"""
    summary = from_tables(shop, sql).load().folder.read_json("inputs.json")
    assert (summary["gross_sales"], summary["returns"]) == (8, 8)
    assert summary["excluded"] == {"cancelled": 1}


def test_an_email_as_a_tables_key_is_hashed(shop):
    sql = (
        "create table sales as select 'A@x.org' customer_id, date '2026-01-05' order_date, 1 amount"
    )
    from_tables(shop, sql).load()
    key = email_key(Ledger.open(shop.workspace).secret, "a@x.org")
    assert list(shop.rows("raw_orders").customer_id) == [key]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("'03/04/2026' as order_date, 1 as amount", "order_date, must have the type date"),
        ("current_date - 9999 as order_date, '1,5' as amount", "must have the type of a number"),
        ("null::date as order_date, 1 as amount", "1 rows of sales have no usable order_date"),
        ("date '1900-01-01' as order_date, 1 as amount", "no usable order_date"),
        ("date '2026-01-05' as order_date, 'nan'::double as amount", "no usable amount"),
        ("date '2026-01-05' as order_date, 1 as total", "no column for amount"),
        ("date '2026-01-05' as order_date, -1 as amount", "no purchase to use"),
        (
            "date '2026-01-05' as order_date, 1 as amount, unnest(['USD', 'EUR']) as currency",
            "has orders in EUR, USD",
        ),
    ],
)
def test_a_table_that_could_be_misread_is_refused(shop, columns, message):
    with pytest.raises(ClvError, match=message):
        from_tables(shop, f"create table sales as select 7 as customer_id, {columns}").load()


def test_ids_that_a_table_has_stripped_of_zeros_are_refused(shop):
    sql = "create table sales as select 7 customer_id, date '2026-01-05' order_date, 1 amount"
    from_tables(shop, sql).write(suppressions="customer_id\n007")
    with pytest.raises(ClvError, match="1 customer ids in the suppressions nearly match"):
        shop.load()


@pytest.mark.parametrize(
    ("warehouse", "message"),
    [
        ({"url_env": "URL"}, "url_env does not apply to type duckdb"),
        ({"type": "postgres"}, "type postgres needs `url_env`"),
        pytest.param(
            {"type": "postgres", "url_env": "CLV_UNSET"},
            "CLV_UNSET, which is empty",
            marks=pytest.mark.servers,  # needs the postgres extra
        ),
    ],
)
def test_a_half_stated_warehouse_is_refused(new_shop, warehouse, message):
    with pytest.raises(ClvError, match=message):
        new_shop(warehouse=warehouse).write(orders=ORDERS).load()
