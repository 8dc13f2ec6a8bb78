import gzip
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clv_tasks.inputs import workbook

CLEAN = "customer_id,order_date,amount,category\n007,2026-01-05,10.5,Café\n7,2026-02-20,-2,\n"
ROWS = [("007", date(2026, 1, 5), 10.5, "Café"), ("7", date(2026, 2, 20), -2, None)]
READ = "customer_id, order_date, amount, category"
FORMS = {
    "semicolons": CLEAN.replace(",", ";").replace("10.5", "10,5"),
    "excel unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": (CLEAN.encode("cp1252"), {"encoding": "windows-1252"}),
    "gzipped": gzip.compress(CLEAN.replace(",", "|").encode()),
    "title": "Sales by customer, 2026\n\n" + CLEAN.replace("customer_id", " Customer ID"),
    "empty rows": CLEAN.replace("é\n", "é\n\n,,,\n  \n") + ",,,\n",
    "short rows and mixed line ends": CLEAN.replace("-2,\n", "-2\r\n"),
    "joined, with totals": CLEAN + CLEAN.splitlines()[0] + "\nTotal,,8.5,\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_file(shop, form):
    summary = shop.load(orders=FORMS[form])
    assert shop.rows(READ) == ROWS
    assert summary.rows_read == summary.rows_used + sum(summary.excluded.values())


def test_an_undeclared_encoding_is_named_only_where_it_matters(shop):
    message = shop.refusal(orders=CLEAN.encode("cp1252"))
    assert "line 2, column category" in message
    assert "encoding: windows-1252" in message
    assert shop.load(orders=CLEAN.replace("category", "note").encode("cp1252")).rows_used == 2


def test_line_numbers_count_titles_blanks_and_quoted_line_breaks(shop):
    text = 'Sales\n\ncustomer_id,order_date,amount,note\n1,2026-01-05,1,"a\nb"\n\n2,2026-01-05,x,\n'
    assert "orders.csv, line 7, column amount" in shop.refusal(orders=text)


def test_a_missing_column_suggests_the_likely_one(shop):
    message = shop.refusal(orders=CLEAN.replace("amount", "Net Sales"))
    assert "`columns: {amount: Net Sales}`" in message


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        (CLEAN.splitlines()[0], "no purchase"),
        (CLEAN.replace("category", "Amount"), "two columns named"),
        ("1,2026-01-01,5,Home\n" + CLEAN, "line 1 looks like data"),
        (gzip.compress((CLEAN + "7,2026-02-20,1,\n" * 50_000).encode())[:-40], "cut short"),
        (b"PAR1 and no more", "cut short"),
        (b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        (b"PK\x03\x04 and no more", "not a readable xlsx"),
        (CLEAN.encode("utf-16-le"), "encoding"),
        (CLEAN + "7,2026-02-20,1,\n" * 60 + "7,2026-02-20,1," + "x" * 1_000_001, "line 64 is long"),
        (gzip.compress((CLEAN * 30).encode() + b"x" * 70_000_000, 1), "line 91 is longer"),
        ("x," * 2000 + CLEAN, "the limit is 2,000"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_files_that_cannot_be_used(shop, content, words):
    assert words in shop.refusal(orders=content)


def test_paths(shop):
    shop.write("it's [1].csv", CLEAN)
    shop.write("~$it's [1].csv", "Excel's lock")
    assert shop.load(orders={"path": "it's [1].csv"}).rows_used == 2
    assert shop.load(orders={"path": ["*it*.csv", "it's [1].csv"]}).rows_used == 2
    assert "correct inputs.orders.path" in shop.refusal(orders={"path": "absent_*.csv"})


def test_parquet_types(shop):
    late = datetime(2026, 5, 1, 3, tzinfo=UTC)
    table = {
        "Customer ID": [12346.0, float("nan")],
        "order_date": pa.array([late, late], pa.timestamp("us", "America/Chicago")),
        "amount": pa.array([Decimal("1.149")] * 2),
    }
    pq.write_table(pa.table(table), shop.root / "orders.parquet")
    summary = shop.load(orders={"path": "orders.parquet"})
    assert shop.rows(READ) == [("12346", date(2026, 4, 30), 1.149, None)]
    assert summary.excluded == {"no_customer": 1}

    pq.write_table(pa.table(table | {"amount": [None, 1.0]}), shop.root / "orders.parquet")
    assert "row 1, column amount" in shop.refusal(orders={"path": "orders.parquet"})


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.active.append(["A cover page"])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["A2"].number_format = "000"
    book.save(path)


def test_a_workbook_with_a_sheet_for_each_year(shop):
    header = ["customer_id", "order_date", "amount"]
    years = {
        "y2025": [header, [7, datetime(2025, 3, 4, 23), 1.149]],
        "y2026": [["Sales"], [], header, [12346.0, "5 Jan 2026", "$20"]],
    }
    save_workbook(shop.root / "book.xlsx", **years)
    shop.load(orders={"path": "book.xlsx"})
    assert shop.rows("customer_id, order_date, amount") == [
        ("007", date(2025, 3, 4), 1.149),
        ("12346", date(2026, 1, 5), 20),
    ]
    assert shop.load(orders={"path": "book.xlsx", "sheet": "y2026"}).rows_used == 1


def test_unlike_sheets_must_be_chosen_between(shop):
    sheets = {"buyers": [["customer_id", "city"], [7]], "stops": [["customer_id"], [7]]}
    save_workbook(shop.root / "book.xlsx", **sheets)
    assert "Set inputs.suppressions.sheet" in shop.refusal(suppressions={"path": "book.xlsx"})


def test_a_workbook_over_the_limit_is_refused_unopened(shop, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_WORKBOOK_TEXT_BYTES", 1000)
    with zipfile.ZipFile(shop.root / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 1001)
    assert "unpacks to more than the limit" in shop.refusal(orders={"path": "book.xlsx"})
