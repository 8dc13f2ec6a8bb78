from datetime import date

import numpy as np
import pandas as pd
import pytest

from clv_tasks.targeting.lift.campaign import Campaign
from clv_tasks.targeting.lift.effect import measure_lift, plain_difference
from clv_tasks.targeting.lift.matchback import match_back


def households(rows):
    return Campaign.from_ledger("test", date(2026, 1, 8), rows).households


def test_the_plain_difference_is_welchs(campaign):
    rows = campaign().households
    mailed, held = rows.query("not holdout")["sales"], rows.query("holdout")["sales"]
    effect = plain_difference(rows)
    assert effect.value == pytest.approx(mailed.mean() - held.mean())
    assert effect.standard_error == pytest.approx(np.hypot(mailed.sem(), held.sem()))


@pytest.mark.parametrize("lift", [0, 0.1])
def test_intervals_cover_the_truth_at_their_stated_rate(campaign, lift):
    effects = [measure_lift([campaign(households=1500, lift=lift).households]) for _ in range(200)]
    assert 0.91 <= np.mean([e.low < lift < e.high for e in effects]) <= 0.985
    assert np.mean([e.value for e in effects]) == pytest.approx(lift, abs=0.01)


def test_the_forecast_narrows_the_interval(campaign):
    rows = campaign(households=20_000).households
    plain = plain_difference(rows).half_width / rows["forecast"].mean()
    assert measure_lift([rows]).half_width < 0.8 * plain


@pytest.mark.parametrize("amount", [1e6, -1e6])
def test_one_huge_order_or_refund_in_the_holdout_barely_matters(campaign, amount):
    rows = campaign().households
    spoilt = rows.copy()
    spoilt.loc[rows["holdout"].idxmax(), "sales"] = amount
    assert measure_lift([spoilt]).value == pytest.approx(measure_lift([rows]).value, abs=0.02)


def test_unequal_chances_are_not_mistaken_for_an_effect(members):
    keen = members(households=20_000, lift=0, probability=0.9, season=3)
    lapsed = members(households=20_000, lift=0, probability=0.5, season=0.3)
    rows = households(pd.concat([keen, lapsed.assign(household=lapsed["household"] + 20_000)]))
    assert abs(measure_lift([rows]).value) < 0.04
    assert measure_lift([rows.assign(probability=0.7)]).value > 0.4


def test_seasons_cancel_when_campaigns_are_pooled(campaign):
    busy = campaign(households=20_000, probability=0.9, season=3)
    quiet = campaign(households=20_000, probability=0.5, season=0.3)
    assert measure_lift([busy.households, quiet.households]).value == pytest.approx(0.1, abs=0.03)


def test_the_same_draw_counted_twice_is_no_more_evidence(campaign):
    rows = campaign().households
    once = measure_lift([rows]).standard_error
    assert measure_lift([rows, rows]).standard_error == pytest.approx(once)
    strangers = rows.assign(key=rows["key"] + 1)
    assert measure_lift([rows, strangers]).standard_error == pytest.approx(once / np.sqrt(2))


def test_the_unit_of_money_and_the_order_of_rows_change_nothing(members):
    rows = members()
    money = ["expected_sales", "expected_order_value", "response_net_sales"]
    cents = rows.assign(**{name: 100 * rows[name] for name in money}).iloc[::-1]
    assert vars(measure_lift([households(cents)])) == pytest.approx(
        vars(measure_lift([households(rows)]))
    )


def test_campaigns_too_small_alone_can_still_be_pooled(campaign):
    small = [campaign(households=35).households for _ in range(12)]
    assert measure_lift(small[:1]) is None
    assert measure_lift(small) is not None


def test_no_interval_without_buyers_or_without_a_holdout(campaign):
    assert measure_lift([campaign().households.assign(sales=0.0)]) is None
    assert measure_lift([campaign(probability=1).households]) is None


def test_a_household_is_one_row_with_all_its_sales_and_one_piece(members):
    rows = members(households=2).assign(
        household="same", holdout=False, cost=[0, 0.75], response_net_sales=[30, 12]
    )
    assert households(rows)[["sales", "cost"]].to_numpy().tolist() == [[42, 0.75]]


def test_matchback_finds_the_true_profit_where_the_naive_figure_is_far_out(campaign):
    rows = campaign(households=40_000).households
    mailed = rows.query("not holdout")
    cost = 0.75 * len(mailed)
    truth = 0.3 * 0.1 * mailed["forecast"].sum() - cost
    result = match_back([rows], margin=0.3)
    assert result.cost == pytest.approx(cost)
    assert result.profit.low < truth < result.profit.high < (0.3 * result.naive_sales - cost) / 3
    assert result.return_on_cost.value == pytest.approx(result.profit.value / cost)
