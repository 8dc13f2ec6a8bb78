from dataclasses import replace
from datetime import timedelta

import pandas as pd
import pytest

from clv_tasks.adapters.ledger import Ledger, Publication
from clv_tasks.adapters.run import Request, Run
from clv_tasks.errors import ClvError
from clv_tasks.steps.select_list import select_list
from clv_tasks.workspace import Workspace

NARROW = {"columns": ["customer_id", {"field": "last_name", "max_length": 8}]}


def prepared(shop, root, dates=None, **mailing):
    dates = dates or shop.dates
    request = Request(run_id=dates.campaign, trigger=dates.trigger)
    run = Run.create(Workspace(root, shop.settings(**mailing)), request)
    run.fix_dates(dates)
    run.folder.write_json("inputs.json", {"customers": len(shop.forecast) + 1})
    run.folder.write_json("lift.json", shop.lift.to_dict())
    run.folder.write_table("forecast.parquet", shop.forecast)
    if shop.contacts is not None:
        run.folder.write_table("contacts.parquet", shop.contacts)
    run.folder.write_table("suppressions.parquet", pd.DataFrame({"customer_id": ["c0"]}))
    long_ago = {"customer_id": ["c1"], "last_mail_date": [dates.trigger - timedelta(90)]}
    run.folder.write_table("last_mailed.parquet", pd.DataFrame(long_ago))
    return run


def reasons(run):
    select_list(run)
    return run.folder.read_table("scores.parquet")["reason"].tolist()


def test_every_scored_customer_gets_a_decision_and_no_address_reaches_the_report(shop_of, tmp_path):
    run = prepared(shop_of(range(200)), tmp_path, holdout_share=0.1)
    select_list(run)
    scores = run.folder.read_table("scores.parquet")
    assert list(scores) == [
        *("customer_id", "p_alive", "expected_purchases", "expected_order_value"),
        *("expected_sales", "clv", "npv_ecm", "score", "decision", "reason"),
    ]
    assert len(scores) == 200
    assert set(scores["decision"]) == {"mail", "holdout", "skip"}
    listed = pd.read_csv(run.folder.path / "mail_list.csv", dtype=str)
    assert set(listed["customer_id"]) == set(scores["customer_id"][scores["decision"] == "mail"])
    assert listed["postal_code"].str.startswith("0").all()
    shared = run.folder.read_bytes("waterfall/finding.json").decode()
    assert not any(private in shared for private in ("Byron", "Main St", "example.com"))


@pytest.mark.parametrize(("sales", "lines"), [([90, 90, 5], ["c1,2027-01-1"]), ([5, 5, 5], [])])
def test_without_a_customers_table_the_file_holds_ids(shop_of, tmp_path, sales, lines):
    shop = shop_of(sales)
    shop.contacts = None
    run = prepared(shop, tmp_path)
    select_list(run)
    written = run.folder.read_bytes("mail_list.csv").decode().splitlines()
    assert written == ["customer_id,key_code", *lines]


def test_a_published_campaign_rests_its_letterboxes_but_not_its_own_rerun(shop_of, tmp_path):
    shop = shop_of([90, 90, 90, 5])
    run = prepared(shop, tmp_path)
    first = reasons(run)
    ledger = Ledger.open(run.workspace)
    publication = Publication("2027-01", shop.dates.mail_date, str(run.folder.path), "rfm", 2)
    reserved = ledger.reserve(publication, run.folder.read_table("assignments.parquet"), b"")
    ledger.confirm(reserved, "outbox")
    assert reasons(run) == first

    shop.move_in(3, 2)
    shop.contacts.loc[2, "address1"] = "1 Far Away Rd"
    later = replace(shop.dates, mail_date=shop.dates.mail_date + timedelta(20), campaign="sale")
    assert reasons(prepared(shop, tmp_path, later)) == ["opted_out"] + ["resting"] * 3


def test_a_value_that_does_not_fit_stops_the_run_or_skips_the_customer(shop_of, tmp_path):
    shop = shop_of([90, 90, 90])
    shop.contacts.loc[2, "last_name"] = "Featherstonehaugh"
    reported = ["customer_id,column,problem", "c2,last_name,longer than 8"]
    run = prepared(shop, tmp_path, layout=NARROW)
    with pytest.raises(ClvError, match=r"1 in last_name \(longer than 8\).*misfits.csv"):
        select_list(run)
    assert run.folder.read_bytes("misfits.csv").decode().splitlines() == reported
    assert not run.folder.has("list.parquet")

    dates = replace(shop.dates, campaign="skipping")
    run = prepared(shop, tmp_path, dates, layout=NARROW | {"misfits": "skip"})
    assert reasons(run) == ["opted_out", "selected", "does_not_fit_layout"]
    assert run.folder.read_bytes("misfits.csv").decode().splitlines() == reported
