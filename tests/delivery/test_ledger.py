import sqlite3
import stat
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

from clv_tasks.adapters.ledger import Ledger, Publication
from clv_tasks.adapters.ledger_schema import HEADER
from clv_tasks.errors import ClvError, TransientError
from clv_tasks.mailing.suppression import erasure_markers

FORMAT_1 = Path(__file__).with_name("ledger_format_1.sql").read_text()
MARCH = date(2026, 3, 8)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.servers)])
def any_shop(request, new_shop):
    return new_shop(ledger=request.param)


def record(ledger, rows, campaign="march", day=MARCH, revision=1):
    reserved = ledger.reserve(Publication(campaign, day, "runs/r", "rfm", 1, revision), rows, b"x")
    ledger.confirm(reserved, "outbox")
    return reserved


def schema_of(connection):
    statements = connection.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")
    return sorted("".join(statement.split()) for (statement,) in statements)


def test_a_new_ledger_has_exactly_the_schema_of_format_1(shop):
    with (
        closing(sqlite3.connect(shop.ledger.store.file)) as new,
        closing(sqlite3.connect(":memory:")) as pinned,
    ):
        pinned.executescript(FORMAT_1)
        assert schema_of(new) == schema_of(pinned)
        assert new.execute("SELECT format_version FROM clv_ledger").fetchall() == [(1,)]


def test_a_format_1_ledger_is_read(shop):
    with closing(sqlite3.connect(shop.workspace.state / "ledger.sqlite")) as connection:
        connection.executescript(FORMAT_1)
    ledger = shop.ledger
    assert ledger.secret == bytes.fromhex("00112233")
    assert (ledger.last_published().mail_date, ledger.last_published().pieces) == (MARCH, 2)
    assert ledger.assignments().to_numpy().tolist() == [
        [
            "007",
            "home",
            False,
            False,
            2,
            0.9,
            12.5,
            50,
            True,
            "A1",
            0.75,
            "2026-03",
            pd.Timestamp(MARCH),
        ]
    ]


def test_the_erasure_markers_of_format_1_do_not_change():
    """A marker cannot be computed again, so another spelling would bring erased people back."""
    contact = {"email": " Ann@Example.com", "address1": "12 Main Street #4", "postal_code": "01234"}
    assert erasure_markers(bytes.fromhex("00112233"), "007", contact) == [
        "b0e64a5bf3dd9649a4c578fa091fde22",
        "3a044c045b13a3244f2de8bf0f847b9e",
        "c1adc038244e45cff3287db36c370c62",
    ]


def test_a_newer_format_is_refused(any_shop):
    with any_shop.ledger.store.writing() as connection:
        connection.execute(HEADER.update().values(format_version=2))
        connection.exec_driver_sql("ALTER TABLE clv_ledger RENAME COLUMN secret TO moved")
    with pytest.raises(ClvError, match=r"has format 2.*Upgrade"):
        _ = any_shop.ledger


def test_rows_come_back_exactly(any_shop, assignments):
    ids = ["007", "7", "NULL", "NA", 'a,"b"', "x\ny", "\\.", "é'; --", " ", ""]
    rows = assignments(range(len(ids))).assign(customer_id=ids, expected_order_value=np.nan)
    record(any_shop.ledger, rows)
    read = any_shop.ledger.assignments()
    pd.testing.assert_frame_equal(read[rows.columns], rows, check_dtype=False, check_exact=True)
    assert read.dtypes.equals(any_shop.ledger.assignments(since=date.max).dtypes)


def test_only_confirmed_live_revisions_count(any_shop, assignments):
    ledger = any_shop.ledger
    ledger.void(record(ledger, assignments([1, 2])))
    record(ledger, assignments([2, 3]), revision=2)
    pending = Publication("may", date(2026, 5, 8), "runs/may", "rfm", 1)
    ledger.reserve(pending, assignments([4]), b"")
    assert ledger.assignments()["customer_id"].tolist() == ["c0002", "c0003"]
    assert [(p.campaign, p.revision) for p in ledger.published()] == [("march", 2)]
    assert (ledger.last_published().campaign, ledger.is_published("may")) == ("march", False)
    assert len(ledger.assignments(since=MARCH)) == 2
    assert ledger.assignments(since=MARCH + timedelta(days=1)).empty


@pytest.mark.parametrize("days", [-20, 20])
@pytest.mark.parametrize("changed", ["customer_id", "household"])
def test_no_household_is_reserved_twice_within_21_days(any_shop, assignments, days, changed):
    ledger = any_shop.ledger
    record(ledger, assignments([5]))  # held out
    again = assignments([5, 6]).assign(**{changed: ["new", "other"]})
    with pytest.raises(ClvError, match="in campaign march"):
        record(ledger, again, "extra", MARCH + timedelta(days=days))
    assert len(ledger.publications()) == 1
    record(ledger, again, "extra", MARCH + timedelta(days=days * 21 // 20))


def test_a_campaign_is_reserved_once_whatever_its_case(any_shop, assignments):
    record(any_shop.ledger, assignments([1]))
    with pytest.raises(ClvError, match="march is already published"):
        record(any_shop.ledger, assignments([2]), "March")


def test_first_use_by_several_processes_agrees_on_one_key(any_shop, in_processes):
    workspace = any_shop.workspace
    assert in_processes(*[lambda: Ledger.open(workspace)] * 4) == [0] * 4
    with any_shop.ledger.store.reading() as connection:
        assert connection.scalar(sa.select(sa.func.count()).select_from(HEADER)) == 1


def test_a_lost_ledger_is_not_replaced_by_an_empty_one(shop):
    file = shop.ledger.store.file
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    file.unlink()
    with pytest.raises(ClvError, match="Restore it"):
        _ = shop.ledger


def test_a_damaged_ledger_says_so(shop):
    shop.ledger.store.file.write_bytes(b"not a database" * 100)
    with pytest.raises(ClvError, match="restore it from a backup"):
        _ = shop.ledger


@pytest.mark.parametrize(
    ("value", "message"), [("", "is empty"), ("hunter2", "must hold a URL"), ("sqlite://", "a URL")]
)
def test_a_wrong_url_is_explained_and_not_repeated(shop, monkeypatch, value, message):
    monkeypatch.setenv("LEDGER", value)
    shop.values["delivery"]["ledger_url_env"] = "LEDGER"
    with pytest.raises(ClvError, match=message) as failure:
        _ = shop.ledger
    assert "hunter2" not in str(failure.value)


@pytest.mark.servers
def test_a_wrong_password_is_not_repeated(new_shop, monkeypatch):
    shop = new_shop(ledger="postgres")
    url = shop.ledger.store.engine.url.set(password="hunter2")
    monkeypatch.setenv("CLV_LEDGER_URL", url.render_as_string(hide_password=False))
    with pytest.raises(TransientError, match="password authentication failed") as failure:
        _ = shop.ledger
    assert "hunter2" not in str(failure.value)


@pytest.mark.servers
def test_turning_to_postgres_takes_the_history_along(shop, new_postgres_ledger, assignments):
    old = shop.ledger
    record(old, assignments(range(1, 30)))
    old.add_erasures(["marker"])
    old.anonymise(["c0003"])
    pending = old.reserve(
        Publication("may", date(2026, 5, 8), "r", "rfm", 1), assignments([4]), b"\0x"
    )
    rows, publications = old.assignments(), old.publications()

    shop.values["delivery"] = new_postgres_ledger()
    new = shop.ledger
    assert new.store.file is None
    assert (new.secret, new.erasures(), new.publications()) == (
        old.secret,
        {"marker"},
        publications,
    )
    assert new.frozen_content(pending) == b"\0x"
    pd.testing.assert_frame_equal(new.assignments(), rows)

    for elsewhere in ({}, new_postgres_ledger()):
        shop.values["delivery"] = elsewhere
        with pytest.raises(ClvError, match="Restore it"):
            _ = shop.ledger
