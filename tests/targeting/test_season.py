from datetime import date

import numpy as np
import pandas as pd
import pytest

from clv_tasks.adapters.timeline import read_repeat_sales
from clv_tasks.targeting.level import forecast_level, total_at
from clv_tasks.targeting.season import RepeatSales, forecast_cohorts

MONTHS = pd.date_range("2023-01-01", periods=40, freq="MS")


def business(months, busy=(), rate=0.2, cohorts=40, fading=0.3, customers=6000, seed=0):
    """The repeat sales after `months`, and the true expected sales of the next three."""
    rng = np.random.default_rng(seed)
    born = rng.integers(min(cohorts, months), size=customers)
    age = np.arange(months + 3) - born[:, None]
    season = np.where(MONTHS[: months + 3].month.isin(busy), 2.5, 1.0)
    mean = rate * rng.gamma(1, 1, (customers, 1)) * season * age.clip(1) ** -fading * (age > 0)
    counts = (rng.poisson(mean) + (age == 0))[:, :months]
    who, when = (np.repeat(axis, counts[counts > 0]) for axis in np.nonzero(counts))
    purchases = pd.DataFrame(
        {"customer_id": who, "order_date": MONTHS[when], "gross_sales": rng.gamma(2, 25, len(who))}
    ).assign(returns=0.0)
    return purchases, MONTHS[months].date(), 50 * mean[:, months:].sum()


def forecast(purchases, as_of):
    return forecast_cohorts(RepeatSales.of(purchases, as_of), 3)


@pytest.mark.parametrize("busy", [(4, 5, 6), (11, 12), (7,)])
@pytest.mark.parametrize("months", [15, 21, 30])
def test_any_season_is_found_from_little_more_than_a_year(busy, months):
    purchases, as_of, truth = business(months, busy)
    assert forecast(purchases, as_of).total == pytest.approx(truth, rel=0.15)


def test_rare_buyers_show_their_season_too():
    purchases, as_of, truth = business(27, busy=(4, 5, 6), rate=0.02)
    found = forecast(purchases, as_of)
    spread = np.sqrt(found.level_variance + found.season_variance)
    assert found.season > 1.5
    assert abs(np.log(found.total / truth)) < 2 * spread < 0.3


@pytest.mark.parametrize("months", [14, 15, 18])
def test_one_fading_cohort_is_not_a_season(months):
    purchases, as_of, truth = business(months, cohorts=2, fading=0.8, rate=0.5)
    found = forecast(purchases, as_of)
    assert found.season == pytest.approx(1, abs=0.05)
    assert found.total == pytest.approx(truth, rel=0.15)


def test_one_huge_order_is_not_a_season():
    purchases, as_of, _ = business(20)
    is_repeat = purchases.duplicated("customer_id")
    row = purchases.index[is_repeat & (purchases["order_date"] == "2023-10-01")][0]
    purchases.loc[row, "gross_sales"] = purchases["gross_sales"].sum() / 5
    assert forecast(purchases, as_of).season == pytest.approx(1, abs=0.05)


def test_a_few_repeat_purchases_give_no_season():
    purchases, as_of, _ = business(20, customers=200, rate=0.01)
    assert forecast(purchases, as_of) is None


def test_no_season_is_claimed_until_a_month_has_come_round_again():
    assert forecast(*business(13, busy=(11, 12))[:2]) is None
    assert forecast(*business(14, busy=(11, 12))[:2]).season < 0.9


def test_an_earlier_date_sees_only_earlier_orders():
    purchases, as_of, _ = business(24, busy=(11, 12))
    day = date(2024, 7, 1)
    then = forecast(purchases[purchases["order_date"] < str(day)], day)
    assert forecast_cohorts(RepeatSales.of(purchases, as_of).known_on(day), 3) == then


def test_the_first_year_has_no_season(scored, timeline):
    young = [s for s in timeline.snapshots if s.history_months < 11.5]
    total = total_at(young[-1], read_repeat_sales(scored))
    assert (total.factor, total.knows_season) == (1.0, False)


def test_the_season_improves_on_the_base_model_and_the_range_is_for_the_total(scored, timeline):
    level = forecast_level(timeline, read_repeat_sales(scored))
    record = [total for total in level.record if total.knows_season]
    ours = sum(abs(total.forecast - total.actual) for total in record)
    assert ours < sum(abs(total.modelled - total.actual) for total in record)
    saved = scored.folder.read_json("forecast.json")
    assert saved["total"] == pytest.approx(level.today.forecast)
    assert saved["low"] < saved["total"] < saved["high"]
