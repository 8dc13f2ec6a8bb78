import re
from datetime import timedelta

import pandas as pd
import pytest

from clv_tasks.errors import ClvError

SEED = {"first_name": "Sam", "last_name": "Post", "address1": "5 Oak Ln", "city": "Springfield"}
SEEDS = [SEED | {"postal_code": "01003"}, SEED | {"postal_code": "01004"}]


def test_the_list_stops_where_a_piece_costs_more_than_it_adds(shop_of):
    selection, summary = shop_of([100, 19, 40, 20]).select()
    assert selection.reasons.tolist() == ["selected", "unprofitable", "selected", "unprofitable"]
    assert (summary["cut_by"], summary["cost"]) == ("profit", 2)
    profits = [summary[f"expected_profit{end}"] for end in ("_low", "", "_high")]
    assert profits == pytest.approx([1.5, 5, 12])


def test_a_high_rank_with_a_thin_margin_is_not_mailed(shop_of):
    shop = shop_of([100, 90, 80])
    shop.forecast.loc[0, "margin_rate"] = 0.05
    assert shop.reasons() == ["unprofitable", "selected", "selected"]


@pytest.mark.parametrize(
    ("limits", "pieces", "cut_by"),
    [
        ({"budget": 0.70}, 7, "budget"),
        ({"budget": 30, "max_pieces": 100}, 100, "max_pieces"),
        ({"budget": 0}, 0, "budget"),
    ],
)
def test_a_limit_covers_seeds_and_test_pieces_and_is_used_up(shop_of, limits, pieces, cut_by):
    shop = shop_of(range(1000))
    selection, summary = shop.select(piece_cost=0.1, holdout_share=0.1, seeds=SEEDS, **limits)
    assert (len(selection.pieces), summary["cut_by"]) == (pieces, cut_by)
    sales = shop.forecast["expected_sales"].groupby(selection.reasons)
    assert not pieces or sales.min()["selected"] > sales.max()["over_limit"]


def test_the_best_eligible_customer_stands_for_the_household(shop_of):
    shop = shop_of([50, 90, 99, 30])
    shop.move_in(0, 1)
    shop.move_in(2, 1)
    shop.contacts.loc[2, ["first_name", "last_name"]] = None
    selection, _ = shop.select()
    assert list(selection.reasons) == [
        "same_household",
        "selected",
        "incomplete_address",
        "selected",
    ]
    rows = selection.assignments
    assert rows["household"].factorize()[0].tolist() == [0, 0, 0, 1]
    assert rows["is_addressee"].tolist() == [False, True, False, True]
    assert rows["cost"].tolist() == [0, 1, 0, 1]


def test_an_unscored_accounts_opt_out_covers_a_new_id_at_its_address(shop_of):
    shop = shop_of([90, 80, 70])
    shop.move_in(2, 0)
    shop.forecast = shop.forecast[:2]
    assert shop.reasons(suppressions=[{"customer_id": "c2"}]) == ["opted_out", "selected"]


def test_addresses_must_be_complete_and_in_an_allowed_country(shop_of):
    shop = shop_of([90] * 7)
    shop.contacts["country"] = ["US", "U.S.A.", "united states", None, "Canada", "US", "US"]
    shop.contacts.loc[5, "postal_code"] = " "
    shop.contacts = shop.contacts[:6]
    expected = ["selected"] * 4 + ["country_not_allowed"] + ["incomplete_address"] * 2
    assert shop.reasons(countries=["USA"]) == expected
    assert shop.reasons(required_fields=["name"])[4:6] == ["selected"] * 2
    with pytest.raises(ClvError, match="has Untied States, which is not a country"):
        shop.select(countries=["Untied States"])


def test_a_household_rests_for_21_days_on_either_side_of_a_mailing(shop_of):
    shop = shop_of([90] * 5)
    shop.move_in(4, 0)
    mailings = [
        {"customer_id": f"c{i}", "mail_date": shop.dates.mail_date + timedelta(days)}
        for i, days in enumerate([-20, -21, 20, 21])
    ]
    assert shop.reasons(mailings=mailings) == ["resting", "selected"] * 2 + ["resting"]


def test_ties_do_not_break_by_id_or_row_order(shop_of):
    shop = shop_of([90] * 200)
    first, _ = shop.select(max_pieces=20, holdout_share=0.1)
    assert first.reasons[:40].eq("selected").sum() < 15
    shop.forecast, shop.contacts = shop.forecast[::-1], shop.contacts.sample(frac=1, random_state=0)
    second, _ = shop.select(max_pieces=20, holdout_share=0.1)
    pd.testing.assert_frame_equal(first.pieces, second.pieces)


def test_key_codes_name_the_campaign_and_segment(shop_of):
    shop = shop_of(range(1000))
    codes = shop.select(holdout_share=0.1)[0].pieces.set_index("customer_id")["key_code"]
    assert set(codes) >= {f"2027-01-{band}" for band in range(1, 6)}
    assert set(codes[codes.index.isin(["c999", "c998", "c997"])]) == {"2027-01-1"}
    assert set(shop.select(key_code="C{yy}{mm}{segment}")[0].pieces["key_code"]) == {"C27011"}


def test_seeds_look_like_other_rows_and_stay_out_of_the_ledger(shop_of):
    shop = shop_of([90] * 50)
    shop.forecast["customer_id"] = shop.contacts["customer_id"] = [f"A{i}" for i in range(500, 550)]
    selection, summary = shop.select(seeds=SEEDS)
    pieces = selection.pieces
    seeds = pieces[pieces["is_seed"]]
    assert (summary["seeds"], summary["cost"], len(selection.assignments)) == (2, 52, 50)
    assert pieces["customer_id"].is_unique
    assert all(re.fullmatch(r"A\d{3}", id_) for id_ in seeds["customer_id"])
    assert len(pieces.drop(columns="email").notna().drop_duplicates()) == 1
    assert pieces["key_code"].nunique() == 1
    assert 0 < seeds.index.min() < seeds.index.max() < 50


def test_seeds_obey_suppression_and_take_their_households_piece(shop_of):
    shop = shop_of([90, 80])
    seeds = [SEEDS[0], SEED | {"address1": "1 Main Street", "postal_code": "01000"}]
    selection, summary = shop.select(seeds=seeds, suppressions=[{"address1": "5 Oak Lane"}])
    assert selection.reasons.tolist() == ["same_household", "selected"]
    assert (summary["pieces"], summary["seeds"]) == (2, 1)
    with pytest.raises(ClvError, match="the seeds alone take 2"):
        shop.select(seeds=SEEDS, max_pieces=2)


def test_without_addresses_the_list_holds_ids(shop_of):
    shop = shop_of([90, 80, 70])
    shop.contacts = shop.contacts[["customer_id", "email"]]
    selection, summary = shop.select(suppressions=[{"email": "c1@example.com"}])
    assert selection.pieces["customer_id"].tolist() == ["c0", "c2"]
    assert not summary["has_addresses"]
    with pytest.raises(ClvError, match="the vendor could not address"):
        shop.select(seeds=SEEDS)
    own_account = [SEED | {"customer_id": "c0"}]
    assert shop.select(seeds=own_account)[0].pieces["is_seed"].tolist() == [True, False, False]
