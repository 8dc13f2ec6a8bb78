import hashlib
import json
import shutil

import pandas as pd
import pytest

from clv_tasks.adapters.erasure_files import remove_rows
from clv_tasks.commands import forget, prune, publish, void
from clv_tasks.errors import ClvError, TransientError
from clv_tasks.mailing.suppression import suppressed

TRACES = ("c0003", "person0003", ",3 orchard")


def files_naming(root, traces=TRACES):
    found = []
    for path in (path for path in root.rglob("*") if path.is_file()):
        is_table = path.suffix == ".parquet"
        content = pd.read_parquet(path).to_csv().encode() if is_table else path.read_bytes()
        if any(trace.encode() in content.lower() for trace in traces):
            found.append(str(path.relative_to(root)))
    return found


@pytest.mark.parametrize("key", ["c0003", " Person0003@Example.com"])
def test_nothing_that_names_the_person_is_left(shop, key):
    shop.publish(shop.run("old", "winter", days_ago=60))
    void.void(shop.workspace, "winter")
    run = shop.run()
    shop.publish(run)
    run.folder.write_csv("study/each.csv", run.folder.read_table("scores.parquet"))
    run.folder.write_bytes(".contacts.parquet.partial", b"PAR1 c0003")
    listed = {"customer_id": None, "email": ["person0003@example.com", "else@example.com"]}
    run.folder.write_table("suppressions.parquet", pd.DataFrame(listed))
    before = shop.delivered()["mail_list.csv"]
    assert {".clv/ledger.sqlite", "outbox/spring/mail_list.csv"} < set(files_naming(shop.root))

    result = forget.forget(shop.workspace, key)

    assert files_naming(shop.root) == []
    assert [sent["campaign"] for sent in result["campaigns"]] == ["winter", "spring"]
    assert "spring, revision 1" in forget.describe(result)
    others = b"".join(line for line in before.splitlines(True) if b"c0003" not in line)
    assert shop.delivered()["mail_list.csv"] == run.folder.read_bytes("mail_list.csv") == others
    manifest = json.loads(shop.delivered()["manifest.json"])
    assert (manifest["pieces"], manifest["erased_pieces"]) == (7, 1)
    assert manifest["sha256"] == hashlib.sha256(others).hexdigest()
    assert manifest["sent_sha256"] == hashlib.sha256(before).hexdigest()
    assert (len(shop.ledger.assignments()), shop.ledger.last_published().pieces) == (9, 8)
    assert len(run.folder.read_table("suppressions.parquet")) == 1
    assert forget.forget(shop.workspace, key)["found"] is False


def test_they_are_known_again_by_id_email_or_any_of_their_addresses(shop):
    contacts = shop.run("old").folder.read_table("contacts.parquet")
    moved = contacts.replace("3 Orchard Road", "9 Mill Lane")
    shop.run("new").folder.write_table("contacts.parquet", moved)
    forget.forget(shop.workspace, "c0003")
    reloaded = pd.DataFrame(
        {
            "customer_id": ["c0003", "n1", "n2", "n3", "n4"],
            "email": [None, "PERSON0003@example.com", None, None, None],
            "address1": [None, None, "3 ORCHARD RD", "9 Mill Ln", "4 Orchard Road"],
            "postal_code": "01234",
        }
    )
    reasons = suppressed(reloaded, pd.DataFrame(), shop.ledger.erasures(), shop.ledger.secret)
    assert reasons.eq("erased").tolist() == [True, True, True, True, False]


@pytest.mark.parametrize(("accounts", "left"), [(2, 10), (12, 11)])
def test_their_other_accounts_go_too_unless_the_email_is_a_placeholder(shop, accounts, left):
    folder = shop.run().folder
    contacts = folder.read_table("contacts.parquet")
    contacts.loc[: accounts - 1, "email"] = "shared@example.com"
    folder.write_table("contacts.parquet", contacts)
    forget.forget(shop.workspace, "c0001")
    assert len(folder.read_table("contacts.parquet")) == left


def test_a_draft_is_released_without_them_or_their_household(shop):
    folder = shop.run().folder
    rows = folder.read_table("assignments.parquet")
    housemate = rows[2:3].assign(customer_id="mate", is_addressee=False)
    folder.write_table("assignments.parquet", pd.concat([rows, housemate]))
    forget.forget(shop.workspace, "c0003")
    assert publish.publish(shop.workspace, "r1")["suppressed_since"] == 1
    shop.assert_one_delivery()
    assert "h3" not in set(shop.ledger.assignments()["household"])


def test_a_copy_that_prints_no_id_loses_their_line(shop):
    columns = [{"field": "name", "max_length": 20}]
    shop.values["mailing"]["layout"] = {"format": "fixed", "columns": columns}
    shop.publish(shop.run(numbers=[2, 3]))
    del shop.values["mailing"]["layout"]
    forget.forget(shop.workspace, "c0003")
    assert shop.delivered()["mail_list.txt"] == b"Person0002 Quill    \r\n"


def test_a_collected_file_is_not_put_back_and_a_holdout_needs_no_notice(shop):
    shop.publish(shop.run())
    shutil.rmtree(shop.vendor)
    assert len(forget.forget(shop.workspace, "c0003")["campaigns"]) == 1
    assert shop.delivered() == {}
    held_out = forget.forget(shop.workspace, "c0005")
    assert (held_out["campaigns"], held_out["ledger_rows"]) == ([], 1)


def test_a_copy_that_cannot_be_packed_again_is_deleted(shop):
    shop.publish(shop.run())
    shutil.rmtree(shop.root / "runs")
    assert "No run holds their address" in forget.describe(forget.forget(shop.workspace, "c0003"))
    assert (shop.delivered(), files_naming(shop.root)) == ({}, [])


def test_an_interrupted_erasure_by_email_is_finished_by_repeating_it(shop):
    shop.publish(shop.run())
    obstacle = shop.vendor / "spring/.manifest.json.partial"
    obstacle.mkdir()
    with pytest.raises(TransientError):
        forget.forget(shop.workspace, "person0003@example.com")
    obstacle.rmdir()
    assert len(forget.forget(shop.workspace, "person0003@example.com")["campaigns"]) == 1
    assert files_naming(shop.root) == []


def test_a_frozen_list_must_be_settled_first(shop):
    (shop.vendor / "spring/mail_list.csv").mkdir(parents=True)
    with pytest.raises(TransientError):
        shop.publish(shop.run())
    with pytest.raises(ClvError, match=r"frozen list.*clv void spring"):
        forget.forget(shop.workspace, "c0003")
    assert shop.ledger.erasures() == set()


def test_only_the_exact_id_leaves_a_csv_file(shop):
    folder = shop.run().folder
    kept = b'note,customer_id\r\n"7\r\n7",007\r\n\xe9,17\r\n'
    folder.write_bytes("t.csv", kept + b'"a\r\nb",7\r\nx,\'=7\r\n')
    assert remove_rows(folder, "t.csv", ["7", "=7"])
    assert folder.read_bytes("t.csv") == kept


def test_pruning_keeps_reports_matchback_and_the_means_to_erase(shop):
    runs = [shop.run(f"r{days}", f"d{days}", days_ago=days) for days in (500, 450, 400, 380)]
    for run in runs[1:3]:
        shop.publish(run)
    runs[0].folder.write_csv("backtest.csv", pd.DataFrame({"policy": ["rfm"]}))
    assignments, sent = shop.ledger.assignments(), shop.delivered("d450")
    assert prune.prune(shop.workspace, 500)["runs"] == []

    result = prune.prune(shop.workspace)

    assert result["runs"] == ["r450", "r500"]  # not the last published, nor the newest
    assert "Runs pruned: 2" in prune.describe(result)
    assert files_naming(shop.root / "runs/r500") == []
    assert files_naming(shop.root / "runs/r450") == ["sent.parquet"]
    assert runs[0].folder.has("backtest.csv")
    assert shop.ledger.assignments().equals(assignments)
    assert shop.delivered("d450") == sent
    forget.forget(shop.workspace, "c0003")
    assert len(shop.mailed_ids("d450")) == 7


def test_a_forecast_is_not_pruned_before_it_can_be_compared_with_sales(shop):
    for days in (160, 110, 30):
        shop.publish(shop.run(f"r{days}", f"d{days}", days_ago=days))
    assert prune.prune(shop.workspace, 0)["runs"] == ["r160"]


@pytest.mark.servers
def test_run_folders_on_s3_and_a_postgres_ledger(new_shop, bucket):
    shop = new_shop("outbox", "postgres")
    shop.values["runs"] = f"s3://{bucket}/{shop.root.name}"
    old, run = shop.run("old", days_ago=400), shop.run()
    assert publish.publish(shop.workspace, str(run.folder.path))["status"] == "published"
    assert forget.forget(shop.workspace, "c0003")["ledger_rows"] == 1
    assert "c0003" not in set(run.folder.read_table("contacts.parquet")["customer_id"])
    assert (
        b"c0003" not in run.folder.read_bytes("mail_list.csv") + shop.delivered()["mail_list.csv"]
    )
    assert prune.prune(shop.workspace)["runs"] == ["old"]
    assert not old.folder.has("contacts.parquet")
