import json
import shutil
from datetime import date, timedelta

import pandas as pd
import pytest

from clv_tasks.commands import publish, void
from clv_tasks.errors import ClvError, TransientError
from clv_tasks.steps.publish_list import publish_list

MAILED = [f"c{n:04}" for n in (1, 2, 3, 4, 6, 7, 8, 9)]


def assert_untouched(shop):
    assert not (shop.root / "outbox").exists()
    assert shop.ledger.publications() == []


def interrupt(shop, run):
    """Fails after the reservation: a folder stands where the list should go."""
    obstacle = shop.vendor / "spring" / "mail_list.csv"
    obstacle.mkdir(parents=True)
    with pytest.raises(TransientError, match="Cannot write to"):
        shop.publish(run)
    obstacle.rmdir()
    assert shop.ledger.live("spring").state == "reserved"


def test_the_vendor_gets_the_printed_columns_and_a_manifest(shop):
    run = shop.run()
    outcome = shop.publish(run)
    manifest = shop.assert_one_delivery()
    assert (outcome["status"], outcome["pieces"], shop.mailed_ids()) == ("published", 8, MAILED)
    assert (manifest["revision"], manifest["replaces"], manifest["pieces"]) == (1, None, 8)
    assert manifest["mail_date"] == str(run.dates.mail_date)
    assert b"example.com" not in shop.delivered()["mail_list.csv"]
    assert b"Orchard" not in shop.ledger.store.file.read_bytes()


def test_a_campaign_is_not_sent_again_after_the_vendor_has_emptied_the_folder(shop):
    first = shop.run()
    shop.publish(first)
    shutil.rmtree(shop.vendor)
    assert shop.publish(first)["status"] == "published"
    assert publish.publish(shop.workspace, "r1")["status"] == "already_published"
    outcome = shop.publish(shop.run("r2", numbers=range(11, 20)))
    assert outcome["status"] == "already_published"
    assert "clv void spring" in outcome["reasons"][0]
    assert shop.delivered() == {}
    assert len(shop.ledger.assignments()) == 10


@pytest.mark.parametrize(
    ("block", "key", "reason"),
    [
        ("mailing", "publish", "mailing.publish"),
        ("economics", "margin", "economics.margin"),
        ("economics", "piece_cost", "economics.piece_cost"),
        ("inputs", "suppressions", "inputs.suppressions"),
    ],
)
def test_a_run_is_a_draft_until_clv_yml_says_enough(shop, block, key, reason):
    del shop.values[block][key]
    outcome = shop.publish(shop.run())
    assert outcome["status"] == "draft"
    assert reason in outcome["reasons"][0]
    if key != "publish":
        with pytest.raises(ClvError, match=reason):
            publish.publish(shop.workspace, "r1")
    assert_untouched(shop)


def test_a_list_of_ids_needs_no_suppressions_unless_it_prints_emails(shop):
    del shop.values["inputs"]["suppressions"]
    statuses = []
    for columns in (["customer_id", "email"], ["customer_id"]):
        shop.values["mailing"]["layout"] = {"columns": columns}
        run = shop.run()
        run.folder.write_json("selection.json", {"pieces": 8, "has_addresses": False})
        statuses.append(shop.publish(run)["status"])
    assert statuses == ["draft", "published"]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"origin": "backfill"}, "backfill"),
        ({"dag": "study"}, "study"),
        ({"days_ago": 15}, "15 days"),
    ],
)
def test_some_runs_can_never_be_released(shop, asked, message):
    shop.run(**asked)
    with pytest.raises(ClvError, match=message):
        publish.publish(shop.workspace, "r1")
    assert_untouched(shop)


def test_a_list_approved_too_late_is_refused(shop):
    with pytest.raises(ClvError, match="now 15 days old"):
        publish_list(shop.run(days_ago=15))
    assert_untouched(shop)


@pytest.mark.parametrize("suite", ["inputs", "features", "scores", "list"])
def test_a_failed_or_missing_check_stops_publishing(shop, suite):
    run = shop.run()
    run.folder.write_json(f"checks/{suite}.json", {"success": False})
    with pytest.raises(ClvError, match=f"check of its {suite}"):
        shop.publish(run)
    (run.folder.path / f"checks/{suite}.json").unlink()
    with pytest.raises(ClvError, match=f"check of its {suite}"):
        publish.publish(shop.workspace, "r1")
    assert_untouched(shop)


def test_a_draft_is_released_less_anyone_suppressed_since(shop):
    run = shop.run(draft=True, days_ago=14)
    assert shop.publish(run)["status"] == "draft"
    assert_untouched(shop)
    shop.opt_out(
        "customer_id,email,address1,postal_code\n"
        "c0001,,,\n,PERSON0002@example.com,,\n,,3 ORCHARD RD,01234\nc0005,,,\n"
    )
    result = publish.publish(shop.workspace, str(run.folder.path))
    assert (result["status"], result["suppressed_since"]) == ("published", 3)
    assert "since the draft: 3" in publish.describe(result)
    assert shop.assert_one_delivery()["mail_date"] == str(date.today())
    assert shop.mailed_ids() == MAILED[3:]
    assert shop.ledger.assignments().query("holdout")["customer_id"].tolist() == ["c0010"]
    assert shop.publish(run)["status"] == "published"


def test_an_opt_out_under_another_id_reaches_the_list_by_its_address(shop):
    run = shop.run()
    contacts = run.folder.read_table("contacts.parquet")
    old_account = contacts[:1].assign(customer_id="old", email="old@example.com")
    run.folder.write_table("contacts.parquet", pd.concat([contacts, old_account]))
    shop.opt_out("customer_id\nold\n")
    publish.publish(shop.workspace, "r1")
    assert shop.mailed_ids() == MAILED[1:]


def test_suppressions_that_cannot_be_read_stop_publishing(shop):
    shop.opt_out("customer_id\nc0001\n")
    run = shop.run()
    (shop.root / "do_not_mail.csv").unlink()
    with pytest.raises(ClvError, match="do_not_mail"):
        shop.publish(run)
    assert_untouched(shop)


def test_seeds_alone_are_not_a_mailing(shop):
    shop.opt_out("customer_id\nc0001\n")
    run = shop.run(numbers=[1, 2])
    pieces = run.folder.read_table("list.parquet")
    run.folder.write_table("list.parquet", pieces.assign(is_seed=[False, True]))
    assert shop.publish(run)["status"] == "nothing_to_mail"
    assert_untouched(shop)


def test_two_drafts_for_the_same_households_cannot_both_be_released(shop):
    shop.run("r1", "spring")
    shop.run("r2", "extra", numbers=range(9, 20))
    publish.publish(shop.workspace, "r1")
    with pytest.raises(ClvError, match=r"campaign spring.*rest_days"):
        publish.publish(shop.workspace, "r2")
    assert shop.delivered("extra") == {}


def test_only_this_workspace_s_runs_are_released(shop, new_shop):
    shop.run()
    for name in (str(new_shop().run().folder.path), "absent", "", ".."):
        with pytest.raises(ClvError, match="has no run"):
            publish.publish(shop.workspace, name)
    assert publish.publish(shop.workspace, "runs/r1/")["status"] == "published"


def test_a_retry_sends_the_frozen_bytes_whatever_has_changed(shop):
    interrupt(shop, shop.run())
    frozen = shop.ledger.frozen_content(shop.ledger.live("spring"))
    shop.values["mailing"]["layout"] = {"format": "xlsx"}
    assert publish.publish(shop.workspace, "r1")["status"] == "published"
    assert shop.delivered()["mail_list.csv"] == frozen


@pytest.mark.parametrize(("last", "status"), [(10, "published"), (20, "already_published")])
def test_a_new_run_finishes_an_interrupted_delivery(shop, last, status):
    interrupt(shop, shop.run())
    outcome = shop.publish(shop.run("r2", numbers=range(1, last + 1)))
    assert (outcome["status"], shop.mailed_ids()) == (status, MAILED)
    assert "interrupted delivery" in outcome["reasons"][0]
    shop.assert_one_delivery()


def test_an_interrupted_delivery_must_be_settled_before_the_next_campaign(shop):
    interrupt(shop, shop.run())
    later = shop.run("r2", "summer", days_ago=-30)
    with pytest.raises(ClvError, match=r"clv publish r1.*clv void spring"):
        shop.publish(later)
    void.void(shop.workspace, "spring")
    assert b"Orchard" not in shop.ledger.store.file.read_bytes()
    assert shop.publish(later)["status"] == "published"


def test_a_list_that_the_ledger_does_not_know_is_not_overwritten(shop):
    shop.publish(shop.run())
    sent = shop.delivered()
    shutil.rmtree(shop.root / ".clv")
    with pytest.raises(ClvError, match="this ledger does not know"):
        shop.publish(shop.run("r2", numbers=[1]))
    assert shop.delivered() == sent


def test_a_voided_list_is_replaced_by_a_revision_that_names_it(new_shop):
    shop = new_shop("folder")
    shop.values["mailing"]["layout"] = {"name": "wrong.csv"}
    wrong = shop.run()
    shop.publish(wrong)
    first = json.loads(shop.delivered()["manifest.json"])
    assert "revision 2" in void.describe(void.void(shop.workspace, "spring"))
    assert list((shop.root / "outbox/spring").iterdir()) == []
    assert shop.ledger.assignments().empty
    assert shop.publish(wrong)["reasons"] == ["its list was voided"]

    del shop.values["mailing"]["layout"]
    shop.publish(shop.run("r2", numbers=range(3, 15)))
    manifest = shop.assert_one_delivery()
    assert manifest["revision"] == 2
    assert manifest["replaces"] == {"revision": 1, "file": "wrong.csv", "sha256": first["sha256"]}
    assert shop.ledger.last_published().mail_date == date.today() + timedelta(days=7)


def test_voiding_an_unknown_campaign_names_the_known_ones(shop):
    shop.publish(shop.run())
    with pytest.raises(ClvError, match=r"sprung has no published list.*spring"):
        void.void(shop.workspace, "sprung")
