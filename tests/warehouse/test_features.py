"""One small shop, worked out by hand, as of 1 July 2026."""

from datetime import date

import pandas as pd
import pytest

ORDERS = """
    customer_id,order_date,amount,quantity,category,cost
    twice,2026-04-01,500,2,garden,
    twice,2026-04-01,700,3,kitchen,
    twice,2026-04-15,50,1,garden,
    later,2025-07-10,10,1,garden,
    later,2026-04-02,500,1,garden,
    later,2026-04-02,700,1,garden,
    later,2026-06-30,50,1,garden,
    later,2026-07-01,999,1,toys,
    returner,2026-04-24,50,1,toys,20
    returner,2026-05-01,-50,-1,toys,20
    paper,2025-12-10,100,1,toys,
    paper,2025-12-20,-20,-1,toys,
    paper,2026-02-10,60,1,kitchen,
    paper,2026-03-10,40,1,toys,
    paper,2026-03-20,-20,-1,toys,
    refund,2026-02-01,-30,-1,toys,
    free,2026-02-01,0,1,toys,
    new,2026-07-01,80,1,toys,
    objector,2026-01-01,5,1,toys,
    007,2026-01-05,7,1,toys,
    7,2026-01-06,8,1,toys,
"""
CUSTOMERS = """
    customer_id,name,email,loyalty_card,tier
    twice,Ann Lee,ann@example.com,2026-06-01,gold
    later,Bo Chan,bo@example.com,,silver
    objector,Cy Diaz,cy@example.com,,gold
"""
MAILINGS = """
    customer_id,mail_date,campaign,cost,holdout
    twice,2026-05-12,Vendor's May drop,0.5,false
    twice,2026-05-16,Postcard,0.25,false
    twice,2026-12-01,Planned,1,false
    paper,2026-03-01,Spring test,1,false
    7,2026-03-01,Spring test,0,true
    paper,2026-06-20,Open test,1,false
    7,2026-06-20,Open test,0,true
"""


@pytest.fixture(scope="module")
def built(new_shop):
    shop = new_shop(economics={"margin": 0.4}, models={"covariates": ["tier"]})
    shop.write(orders=ORDERS, customers=CUSTOMERS, mailings=MAILINGS)
    shop.write(suppressions="email,reason\nCY@example.com,Objects to profiling")
    shop.publish("2026-05", date(2026, 5, 10), mailed=["twice"], held_out=["later"])
    shop.publish("2026-07", date(2026, 7, 8), mailed=["later"])
    return shop, shop.build(dag="study")


@pytest.fixture(scope="module")
def mart(built):
    return lambda name, *key: (
        built[1].folder.read_table(f"{name}.parquet").set_index(list(key or ["customer_id"]))
    )


@pytest.fixture(scope="module")
def history(mart):
    return mart("history", "customer_id", "as_of_date")


def test_the_models_pass_their_own_data_tests_and_unit_tests(built):
    shop, run = built
    shop.dbt_test(run)
    log = (shop.root / ".clv/dbt/logs/dbt.log").read_text()
    assert "PASS purchase_features::an_event_on_the_as_of_date_is_not_seen" in log


def test_two_orders_on_one_day_are_one_purchase_in_the_fit_and_in_the_outcome(mart, history):
    row = mart("features").loc["twice"]
    assert (row.purchases, row.x, row.mean_order_value, row.units) == (2, 1, 625, 6)
    assert (row.t_x, row.tenure_weeks, row.days_since_last_purchase) == (2, 90 / 7, 77)
    assert row.mean_interpurchase_days == 14
    outcome = history.loc["later", "2026-04-01"]
    assert (outcome.outcome_purchases, outcome.outcome_gross_sales) == (2, 1250)
    assert pd.isna(history.loc["later", "2026-05-01"].outcome_net_sales)


def test_a_return_counts_from_its_own_date(history):
    before, after = history.loc["returner", "2026-05-01"], history.loc["returner", "2026-06-01"]
    assert (before.purchases, before.return_share, before.gross_margin) == (1, 0, 30)
    assert (after.purchases, after.return_share, after.gross_margin) == (1, 1, 0)
    assert pd.isna(after.mean_interpurchase_days)
    assert list(history.loc["paper"].return_share[:4]) == [0.2, 0.2, 0.125, 0.2]


def test_everyone_is_scored_or_counted_under_a_reason(built, mart):
    assert list(mart("features").index) == ["007", "7", "later", "paper", "returner", "twice"]
    counts = built[1].folder.read_findings()["customers"].tables["customer_status"]
    assert dict(counts.to_numpy()) == {
        "scored": 6,
        "only returns or zero amounts": 2,
        "first order on or after the as-of date": 1,
        "objects to profiling": 1,
    }
    assert "objector" in mart("contacts").index
    assert "objector" not in mart("purchases").index


def test_windows(mart):
    row = mart("features").loc["later"]
    assert (row.purchases_3m, row.purchases_12m, row.net_sales_6m) == (2, 3, 1250)
    assert (row.purchases_year_ago, row.net_sales_year_ago) == (1, 10)
    assert (row.net_sales_two_years_ago, row.gross_margin) == (0, 504)


def test_categories_and_the_main_group_are_as_they_stood(mart, history):
    features = mart("features")
    assert list(features.loc["later", ["categories", "is_focused", "in_main_group"]]) == [1, 1, 1]
    assert list(features.loc["twice", ["categories", "is_focused", "in_main_group"]]) == [2, 0, 0]
    # Toys led until April, and garden after.
    assert history.loc["paper", "2026-04-01"].in_main_group
    assert not history.loc["paper", "2026-05-01"].in_main_group
    lapsed = history.loc["later", "2026-02-01"]
    assert (lapsed.categories, lapsed.categories_6m) == (1, 0)


def test_attributes(mart, history):
    row = mart("attributes").loc["twice"]
    assert (row.first_order_value, row.first_order_lines) == (1200, 2)
    assert (row.first_category, row.tier, row.loyalty_card) == ("kitchen", "gold", True)
    assert list(history.loc["twice"].has_loyalty_card) == [False, False, True]


def test_a_campaign_in_both_the_ledger_and_the_file_counts_once(mart):
    mailings = mart("sample_mailings").loc["twice"]
    assert list(mailings.mail_date.astype(str)) == ["2026-05-10", "2026-05-16"]
    row = mart("features").loc["twice"]
    assert (row.mailing_cost, row.mailings_decayed) == (0.75, 1)


def test_held_out_counts_as_mailed(mart, history):
    row = mart("features").loc["later"]
    assert (row.mailing_cost, row.mailings_decayed) == (0.5, 0.5)
    assert list(history.loc["later"].was_mailed[-4:]) == [False, True, False, None]


def test_the_rest_period_ignores_this_campaign_and_distant_plans(mart):
    last = mart("last_mailed").last_mail_date.astype(str)
    assert (last["later"], last["twice"]) == ("2026-05-10", "2026-05-16")


def test_responses_hold_randomised_campaigns_whose_window_has_closed(mart):
    responses = mart("responses")[["campaign", "source", "holdout", "response_net_sales"]]
    assert {key: tuple(row) for key, row in responses.iterrows()} == {
        "twice": ("2026-05", "ledger", False, 0),
        "later": ("2026-05", "ledger", True, 0),
        "paper": ("Spring test", "mailings", False, 20),
        "7": ("Spring test", "mailings", True, 0),
    }
    assert mart("test_features").net_sales.to_dict() == {"7": 8, "paper": 140}


def test_the_other_marts_add_up_to_the_features(built, mart):
    features, weeks = mart("features"), mart("weekly_counts")
    daily, grouped = mart("daily_sales", "order_date"), mart("fit_input", "x").reset_index()
    assert daily.net_sales.sum() == weeks.net_sales.sum() == features.net_sales.sum() == 2685
    assert daily.repeat_purchases.sum() == (grouped.x * grouped.customers).sum() == 5
    assert daily.new_customers.sum() == grouped.customers.sum() == 6
    assert weeks.week_start.max() == pd.Timestamp("2026-06-24")
