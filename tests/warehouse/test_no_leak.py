"""What happens on or after a date, and the order of rows, change nothing at that date."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

CUT = pd.Timestamp("2026-03-01")


def random_orders(seed, first_day, days, rows):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "customer_id": rng.integers(0, 300, rows),
            "order_date": pd.Timestamp(first_day)
            + pd.to_timedelta(rng.integers(0, days, rows), "D"),
            "amount": rng.normal(40, 30, rows).round(2),
            "category": rng.choice(list("abc"), rows),
        }
    )


@pytest.fixture(scope="module")
def runs(new_shop):
    shop = new_shop(warehouse={"sample_customers": 200})
    past = random_orders(1, "2024-01-01", (CUT - pd.Timestamp("2024-01-01")).days, 6000)
    shop.write(orders=pd.concat([past, random_orders(2, CUT, 122, 900)]).to_csv(index=False))
    shop.publish("2026-01", date(2026, 1, 10), mailed=["1", "2"])
    first = shop.build("first")
    # A different future, starting on the day itself, in which a new category outsells the rest.
    future = random_orders(3, CUT, 3, 900).assign(category="d", amount=9999.0)
    changed = pd.concat([past, future]).sample(frac=1, random_state=4)
    second = shop.write(orders=changed.to_csv(index=False)).build("second", as_of=CUT.date())
    return shop, first.folder, second.folder


def test_later_orders_and_row_order_change_no_feature(runs):
    _, first, second = runs
    features = second.read_table("features.parquet")
    before = first.read_table("history.parquet").query("as_of_date <= @CUT")[features.columns]
    after = second.read_table("history.parquet")[features.columns]
    assert (before.customer_id.nunique(), len(features)) == (200, 300)
    pd.testing.assert_frame_equal(before.reset_index(drop=True), after, check_exact=True)


def test_a_backtest_row_is_what_a_run_on_that_date_scores(runs):
    _, first, second = runs
    features = second.read_table("features.parquet").set_index("customer_id")
    then = first.read_table("history.parquet").query("as_of_date == @CUT").set_index("customer_id")
    pd.testing.assert_frame_equal(
        then[features.columns], features.loc[then.index], check_exact=True, check_dtype=False
    )


def test_what_is_not_known_is_null_and_not_zero(runs):
    history = runs[1].read_table("history.parquet")
    knows_mailings = history.as_of_date > "2026-01-10"
    assert (history.mailing_cost.notna() == knows_mailings).all()
    assert (history.mailings_decayed.notna() == knows_mailings).all()
    assert history.has_loyalty_card.isna().all()
    assert not runs[1].has("contacts.parquet")


def test_a_later_run_does_not_parse_the_project_again(runs):
    log = (runs[0].root / ".clv/dbt/logs/dbt.log").read_text()
    assert log.count("Running with dbt") == 2
    assert log.count("Unable to do partial parsing") == 1
