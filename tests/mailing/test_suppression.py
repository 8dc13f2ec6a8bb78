import pandas as pd
import pytest

from clv_tasks.identity import email_key
from clv_tasks.mailing.suppression import (
    erased_people,
    erasure_markers,
    profiling_objectors,
    suppressed,
)

SECRET = b"test secret"
CONTACTS = pd.DataFrame(
    [
        ("old", "ada@example.com", "12 Main St Apt 4", "Springfield", "01234"),
        ("new", "other@example.com", "12 MAIN STREET #4", "Springfield", "01234-0001"),
        ("moved", "ADA@example.com", "7 Elm Rd", "Shelbyville", "55555"),
        ("next door", "bo@example.com", "12 Main St Apt 5", "Springfield", "01234"),
        ("far", None, "12 Main St Apt 4", "Ogdenville", "99999"),
    ],
    columns=["customer_id", "email", "address1", "city", "postal_code"],
    index=[9, 7, 5, 3, 1],
)


def barred(rows, contacts=CONTACTS, erasures=()):
    reasons = suppressed(contacts, pd.DataFrame(rows), set(erasures), SECRET).dropna()
    return dict(zip(contacts["customer_id"][reasons.index], reasons, strict=True))


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"customer_id": "old"}, {"old", "new", "moved"}),
        ({"email": " Ada@Example.com"}, {"old", "new", "moved"}),
        ({"address1": "12 main st", "address2": "unit 4", "postal_code": "1234"}, {"old", "new"}),
        ({"address1": "12 Main St #4", "city": "SPRINGFIELD"}, {"old", "new"}),
        ({"address1": "12 Main St #4"}, {"old", "new", "far"}),
        ({"customer_id": "stranger", "email": None, "address1": ""}, set()),
        ({"postal_code": "01234"}, set()),
        ({"address1": "12 Main St #4, Springfield, MA 01234"}, {"old", "new"}),
        ({"address1": "7 Elm Road, 55555 Shelbyville"}, {"moved"}),
    ],
)
def test_an_opt_out_follows_the_person_and_covers_their_address(row, expected):
    assert barred([row]) == dict.fromkeys(expected, "opted_out")


def test_the_gravest_reason_is_reported():
    rows = [
        {"customer_id": "far", "reason": "Returned mail"},
        {"customer_id": "next door", "reason": "DECEASED"},
        {"customer_id": "next door", "reason": "asked by phone"},
    ]
    assert barred(rows) == {"far": "undeliverable", "next door": "deceased"}


def test_an_email_suppresses_the_customer_whose_key_it_is():
    key = email_key(SECRET, "ada@example.com")
    contacts = pd.DataFrame({"customer_id": [key, "another"]})
    assert barred([{"email": "Ada@example.com"}], contacts) == {key: "opted_out"}


def test_a_placeholder_email_does_not_spread_one_opt_out_to_everyone():
    contacts = pd.DataFrame({"customer_id": list("abcdefghijklm"), "email": "none@example.com"})
    assert barred([{"customer_id": "a"}], contacts) == {"a": "opted_out"}


def test_a_forgotten_person_is_known_again_by_id_email_or_address():
    markers = erasure_markers(SECRET, "old", CONTACTS.loc[9])
    assert barred([], erasures=markers) == dict.fromkeys(["old", "new", "moved"], "erased")
    assert barred([], CONTACTS.loc[[7, 3]], markers) == {"new": "erased"}
    assert barred([], CONTACTS[["customer_id"]], markers) == {"old": "erased"}
    assert erased_people(CONTACTS, set(markers), SECRET).tolist() == [1, 0, 1, 0, 0]


def test_an_objection_to_profiling_covers_the_persons_accounts_but_not_a_housemates():
    rows = [
        {"customer_id": "old", "reason": "Objects to PROFILING"},
        {"customer_id": "far", "reason": "asked by phone"},
        {"address1": "12 Main St #5", "postal_code": "01234", "reason": "no profiling"},
    ]
    assert profiling_objectors(CONTACTS, pd.DataFrame(rows), SECRET) == {
        "old",
        "moved",
        "next door",
    }
