"""Intervals and diagnostics, on customers whose futures are known."""

import numpy as np
import pandas as pd
import pytest

from clv_tasks.models import BetaGeoNBD, GammaGamma, ParetoNBD, diagnostics
from clv_tasks.models.intervals import forecast
from clv_tasks.models.synthetic import gamma_spend

PURCHASES, SPEND = ParetoNBD(0.55, 10.6, 0.6, 11.7), GammaGamma(6.25, 3.74, 15.44)


def data(customers):
    return [customers[name] for name in ("x", "t_x", "T", "n", "value")]


def test_customers_intervals_cover_and_are_not_too_wide(make_customers):
    customers = make_customers(3000, r=2, alpha=4, beta=200)
    ahead = forecast(ParetoNBD(2, 4, 0.6, 200), SPEND, 26, *data(customers))
    limits = ahead.per_customer(0.8, futures=400)
    assert (
        0.8 < customers["later"].between(limits.purchases_low, limits.purchases_high).mean() < 0.92
    )
    # Spend is continuous above 0, so there each tail holds a tenth.
    spend, buys = customers["later_spend"], limits["spend_low"] > 0
    assert (spend < limits["spend_low"])[buys].mean() == pytest.approx(0.1, abs=0.02)
    assert (spend > limits["spend_high"])[buys].mean() == pytest.approx(0.1, abs=0.02)


def test_the_totals_intervals_cover_with_fitted_parameters(make_customers, monkeypatch):
    monkeypatch.setattr("clv_tasks.models.intervals.TOTAL_CELLS", 10_000)  # as for a large base
    hits = []
    for seed in range(100):
        customers = make_customers(500, beta=30, seed=seed)
        columns = data(customers)
        models = ParetoNBD.fit(*columns[:3]), GammaGamma.fit(*columns[3:])
        count, spend = forecast(*models, 26, *columns).total(0.8).values()
        hits.append(
            (
                count.low <= customers["later"].sum() <= count.high,
                spend.low <= customers["later_spend"].sum() <= spend.high,
            )
        )
    assert np.mean(hits, axis=0) == pytest.approx([0.8, 0.8], abs=0.09)


def test_the_error_of_the_parameters_widens_the_total(make_customers):
    columns = data(make_customers(300))
    fitted = ParetoNBD.fit(*columns[:3])
    unsure, sure = (
        forecast(model, SPEND, 156, *columns).total()["purchases"]
        for model in (fitted, ParetoNBD(**fitted.parameters))
    )
    assert unsure.expected == sure.expected
    assert unsure.high - unsure.low > 1.2 * (sure.high - sure.low)


@pytest.mark.parametrize("model", [PURCHASES, BetaGeoNBD(0.243, 4.414, 0.793, 2.426)])
def test_simulated_futures_average_to_the_forecast(model):
    customer = model.customers(5, 30, 38)
    drawn = customer.simulate(52, np.zeros(200_000, dtype=int), np.random.default_rng(0))
    assert customer.p_alive * drawn.mean() == pytest.approx(
        customer.expected_purchases(52), rel=0.01
    )


def test_intervals_do_not_depend_on_the_order_of_rows(make_customers):
    customers = make_customers(200)
    shuffled = customers.sample(frac=1, random_state=0)
    first, second = (forecast(PURCHASES, SPEND, 26, *data(c)) for c in (customers, shuffled))
    assert first.total() == second.total()
    reordered = second.per_customer().set_axis(shuffled.index).sort_index()
    pd.testing.assert_frame_equal(reordered, first.per_customer())


def test_frequency_counts_match_the_truth_and_show_a_wrong_model(make_customers):
    customers = make_customers(20_000)
    misfits = []
    for model in (PURCHASES, ParetoNBD(0.55, 10.6, 0.6, 20)):
        table = diagnostics.frequency_counts(model, customers["x"], customers["T"])
        assert table[["observed", "expected"]].sum().tolist() == pytest.approx([20_000, 20_000])
        misfits.append(((table["observed"] - table["expected"]) ** 2 / table["expected"]).sum())
    assert misfits[0] < 25 and misfits[1] > 100


def test_tracking_adds_up_before_and_after_the_end_of_observation(make_customers):
    customers = make_customers(20_000)
    table = diagnostics.tracking(PURCHASES, customers["T"], np.zeros(200), periods_ahead=26)
    before, after = (table["expected"][rows].sum() for rows in (table.time <= 0, table.time > 0))
    assert before == pytest.approx(PURCHASES.expected_purchases(customers["T"], 0, 0, 0).sum())
    assert after == pytest.approx(customers["later"].sum(), rel=0.05)
    assert table["time"].iloc[-1] == 26 and table["expected"].iloc[0] == 0


def test_holdout_is_averaged_by_earlier_frequency():
    table = diagnostics.holdout_by_frequency([0, 0, 2, 9], [0.1, 0.3, 1, 4], [0, 1, 3, 2], top=2)
    assert table.to_dict("list") == {
        "repeat_purchases": ["0", "2+"],
        "customers": [2, 2],
        "actual": [0.5, 2.5],
        "expected": [0.2, 2.5],
    }


def test_the_independence_check_fires_only_on_dependence(make_customers):
    n = make_customers(20_000)["n"]
    value = gamma_spend(np.random.default_rng(0), n, 0.8, 3, 50) / n  # skewed, to mislead ranks
    free, tied = (
        diagnostics.spend_independence(GammaGamma.fit(n, v), n, v) for v in (value, value * n**0.3)
    )
    assert not free.is_doubtful and abs(free.correlation) < 0.02
    assert tied.is_doubtful and tied.correlation > 0
