"""The promises that hold for any customers, checked against homes whose identity is known."""

import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from clv_tasks.config.layout import Layout
from clv_tasks.mailing import waterfall
from clv_tasks.mailing.layout import render
from clv_tasks.mailing.suppression import erasure_markers

SPELLINGS = ["{} Main St Apt {}", "{} MAIN STREET #{}", "Unit {1}, {0} Main St."]
WAYS_OUT = ["id", "email", "address", "erasure", "recent mailing"]
customers = st.fixed_dictionaries(
    {
        "home": st.tuples(st.integers(1, 6), st.integers(1, 4)),
        "spelling": st.sampled_from(SPELLINGS),
        "postal_code": st.sampled_from(["01234", "1234", "01234-5678"]),
        "sales": st.sampled_from([0, 10, 30, 30, 90, 500]),
        "is_scored": st.sampled_from([True] * 5 + [False]),
        "way_out": st.sampled_from([None] * 20 + WAYS_OUT),
    }
)


def restrictions(shop, people):
    found = {"suppressions": [], "erasures": [], "mailings": []}
    for person, (_, row) in zip(people, shop.contacts.iterrows(), strict=True):
        respelled = "{} main street, suite {}".format(*person["home"])
        match person["way_out"]:
            case "id":
                found["suppressions"].append({"customer_id": row["customer_id"]})
            case "email":
                found["suppressions"].append({"email": row["email"].upper(), "reason": "died"})
            case "address":
                found["suppressions"].append({"address1": respelled, "postal_code": "01234"})
            case "erasure":
                found["erasures"] += erasure_markers(shop.secret, row["customer_id"], row)
            case "recent mailing":
                mailing = {"customer_id": row["customer_id"], "mail_date": shop.dates.trigger}
                found["mailings"].append(mailing)
    return found


@given(
    people=st.lists(customers, min_size=12, max_size=40),
    holdout_share=st.sampled_from([0, 0.1, 0.5]),
    max_pieces=st.none() | st.integers(0, 10),
)
def test_no_barred_person_or_second_housemate_is_in_a_file_and_the_waterfall_adds_up(
    shop_of, people, holdout_share, max_pieces
):
    shop = shop_of([person["sales"] for person in people])
    shop.contacts["address1"] = [person["spelling"].format(*person["home"]) for person in people]
    shop.contacts["postal_code"] = [person["postal_code"] for person in people]
    shop.forecast = shop.forecast[[person["is_scored"] for person in people]]
    options = {"holdout_share": holdout_share, "max_pieces": max_pieces}
    selection, summary = shop.select(**restrictions(shop, people), **options)

    file = csv.DictReader(io.StringIO(render(selection.pieces, Layout()).decode()))
    ids = [row["customer_id"] for row in file]
    homes = [people[int(id_[1:])]["home"] for id_ in ids]
    barred = {person["home"] for person in people if person["way_out"]}
    assert len(set(homes)) == len(homes)
    assert not barred & set(homes)
    assert max_pieces is None or len(ids) <= max_pieces
    if max_pieces is None and holdout_share == 0:
        paying = {p["home"] for p in people if p["is_scored"] and p["sales"] > 20}
        assert set(homes) == paying - barred

    is_mailed = waterfall.decisions(selection.reasons).eq("mail").to_numpy()
    assert set(shop.forecast["customer_id"][is_mailed]) == set(ids)
    ledger = selection.assignments
    assert set(ledger["customer_id"][ledger["is_addressee"] & ~ledger["holdout"]]) == set(ids)
    assert sum(row["customers"] for row in summary["waterfall"]) == len(shop.forecast)
    finding = waterfall.describe(selection, summary, len(people), shop.settings(**options))
    remaining = finding.tables["gross_to_net"]["Remaining"]
    assert (remaining.iloc[0], remaining.iloc[-1]) == (len(people), len(ids))
