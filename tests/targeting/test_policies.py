from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from clv_tasks.config.targeting import PolicyName
from clv_tasks.targeting.backtest import backtest_snapshots, try_policies
from clv_tasks.targeting.blend import PRIOR_WEIGHTS, Blend
from clv_tasks.targeting.calibration import Calibration
from clv_tasks.targeting.margins import margin_rates
from clv_tasks.targeting.policies import POLICIES, contenders
from clv_tasks.targeting.ranking import rank_order
from clv_tasks.targeting.rules import RfmCells, band_start
from clv_tasks.targeting.scorer import Scorer
from clv_tasks.targeting.timeline import OUTCOME_COLUMNS


def with_customers(timeline, change):
    snapshots = (replace(s, customers=change(s)) for s in timeline.snapshots)
    return replace(timeline, snapshots=tuple(snapshots))


def test_the_settings_name_exactly_the_registered_policies():
    assert set(get_args(PolicyName)) == set(POLICIES)


@pytest.mark.parametrize("name", [name for name in POLICIES if name != "lstm"])
def test_a_saved_policy_scores_row_by_row_and_adds_up_to_the_seasonal_total(timeline, name):
    trial = try_policies(timeline, backtest_snapshots(timeline)[-1], [name])
    top, by_chance = (trial.totals(trial.top(p, 0.3))["revenue"] for p in (name, "random"))
    assert top > 1.3 * by_chance

    known = timeline.today
    scorer = Scorer.fit(name, known, [trial], season_factor=1.2)
    customers = known.today.customers[scorer.input_columns]
    scores = scorer.score(customers)
    base_total = known.today.customers["expected_net_sales"].sum()
    assert scores["expected_sales"].sum() == pytest.approx(1.2 * base_total)
    assert scores.sort_values("score")["expected_sales"].diff().min() > -1e-9
    few = customers.sample(40, random_state=0)
    loaded = Scorer.from_files(scorer.to_files())
    pd.testing.assert_frame_equal(loaded.score(few), scores.loc[few.index], rtol=1e-9)


def test_a_backtest_date_sees_no_window_that_was_still_open(timeline):
    snapshot = backtest_snapshots(timeline)[-2]
    names = contenders(timeline.settings.targeting)

    def reverse_open_outcomes(s):
        outcomes = {name: s.customers[name].array[::-1] for name in OUTCOME_COLUMNS}
        return s.customers.assign(**outcomes) if s.window_end > snapshot.as_of else s.customers

    other = with_customers(timeline, reverse_open_outcomes)
    before, after = (try_policies(t, backtest_snapshots(t)[-2], names) for t in (timeline, other))
    assert not before.outcomes.equals(after.outcomes)
    for name in names:
        np.testing.assert_array_equal(before.scores[name], after.scores[name])


def test_every_default_policy_can_be_trained_after_a_dead_season(timeline):
    def closed_for_half_a_year(s):
        is_shut = s.window_end > timeline.snapshots[-7].as_of
        return s.customers.assign(**dict.fromkeys(OUTCOME_COLUMNS, 0.0)) if is_shut else s.customers

    known = with_customers(timeline, closed_for_half_a_year).today
    customers = known.today.base.add_to(known.today.customers, lifetime=True)
    for name in contenders(timeline.settings.targeting):
        assert POLICIES[name].fit(known).predict(customers).std() > 0


def test_the_blend_learns_that_customers_come_back_in_their_own_season(timeline):
    def same_as_last_year(s):
        return s.customers.assign(outcome_net_sales=s.customers["net_sales_year_ago"])

    def share_of_last_years_buyers(timeline):
        customers = timeline.today.today.customers
        sales = Blend.fit(timeline.today).predict(customers)
        return sales[customers["net_sales_year_ago"] > 0].sum() / sales.sum()

    gift_shop = with_customers(timeline, same_as_last_year)
    assert share_of_last_years_buyers(gift_shop) > share_of_last_years_buyers(timeline) + 0.2


def test_a_hundred_customers_hardly_move_the_blend_from_its_prior(timeline):
    blend = Blend.fit(with_customers(timeline, lambda s: s.customers.head(100)).today)
    np.testing.assert_allclose(blend.weights, list(PRIOR_WEIGHTS.values()), atol=0.15)
    assert np.abs(blend.slopes).max() < 0.1


def test_the_blend_is_the_same_in_cents(timeline):
    def in_cents(s):
        money = s.customers.filter(regex="sales|order_value")
        return s.customers.assign(**100 * money.astype(float))

    known = [timeline.today, with_customers(timeline, in_cents).today]
    dollars, cents = (Blend.fit(k).predict(k.today.customers) for k in known)
    np.testing.assert_allclose(cents / cents.sum(), dollars / dollars.sum(), rtol=1e-3)


def test_equal_values_share_an_rfm_cell(timeline):
    def mostly_alike(s):
        rows = s.customers.copy()
        rows.loc[rows.index % 10 < 8, ["days_since_last_purchase", "purchases", "net_sales"]] = 1
        return rows

    known = with_customers(timeline, mostly_alike).today
    scores = RfmCells.fit(known).predict(known.today.customers)
    assert len(set(scores[known.today.customers.index % 10 < 8])) == 1
    assert len(set(scores)) > 1


def test_ties_break_by_the_seed_and_not_by_id_or_row_order():
    ids = np.array([f"{i:03}" for i in range(100)], dtype=object)
    score = np.r_[np.zeros(99), 1.0]
    ranked = list(ids[rank_order(score, ids, 0)])
    assert ranked[0] == "099"
    assert ranked[1:] not in (sorted(ranked[1:]), sorted(ranked[1:], reverse=True))
    assert ranked == list(ids[::-1][rank_order(score[::-1], ids[::-1], 0)])
    assert ranked != list(ids[rank_order(score, ids, 1)])


def test_calibration_recovers_sales_from_ranks_although_the_scores_drift():
    rng = np.random.default_rng(0)
    rate = rng.gamma(2, 0.5, 50_000)
    today = 10 + rate**2
    calibration = Calibration.fit([(np.log(rate), 40.0 * rng.poisson(rate))], today)
    assert np.abs(calibration.predict(today) - rate).mean() < 0.03


def test_a_customers_margin_is_their_own_steadied_by_one_order():
    customers = pd.DataFrame(
        {"net_sales": [300, 100, 0], "gross_margin": [150, 30, -5], "mean_order_value": 100}
    )
    assert list(margin_rates(customers, 0.3)) == [0.45, 0.3, 0.3]


def test_bands_count_by_their_first_number():
    bands = pd.Series(["Under 15K", "35-49K", "$25,000+", "high", None])
    np.testing.assert_array_equal(band_start(bands), [15, 35, 25_000, np.nan, np.nan])
