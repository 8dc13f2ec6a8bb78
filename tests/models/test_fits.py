import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lifetimes import ParetoNBDFitter

from clv_tasks.errors import NotEnoughData
from clv_tasks.models import BetaGeoNBD, GammaGamma, ParetoNBD, newton
from clv_tasks.models.arguments import InvalidArgument
from clv_tasks.models.estimation import DidNotConverge
from clv_tasks.models.synthetic import gamma_spend

PURCHASE_MODELS = pytest.mark.parametrize("kind", [ParetoNBD, BetaGeoNBD])


def history(customers):
    return customers["x"], customers["t_x"], customers["T"]


def assert_recovers(model, **truth):
    for name, value in truth.items():
        assert abs(model.parameters[name] - value) < 4 * model.standard_errors[name], name
        assert model.standard_errors[name] < value / 2, name


@settings(max_examples=8)
@given(st.floats(0.4, 2), st.floats(3, 15), st.floats(0.4, 1), st.floats(8, 30), st.integers(0, 99))
def test_simulated_parameters_are_recovered(make_customers, r, alpha, s, beta, seed):
    customers = make_customers(20_000, r, alpha, s, beta, seed)
    assert_recovers(ParetoNBD.fit(*history(customers)), r=r, alpha=alpha, s=s, beta=beta)
    spend = GammaGamma.fit(customers["n"], customers["value"])
    assert_recovers(spend, p=6.25, q=3.74, gamma=15.44)


def test_bg_nbd_parameters_are_recovered():
    rng, size = np.random.default_rng(0), 20_000
    wishes = rng.poisson(rng.gamma(0.5, 1 / 6, size) * 80)
    x = np.minimum(wishes, rng.geometric(rng.beta(0.8, 2.4, size)))
    t_x = np.where(x > 0, 80 * rng.beta(np.maximum(x, 1), wishes - x + 1), 0)
    assert_recovers(BetaGeoNBD.fit(x, t_x, 80), r=0.5, alpha=6, a=0.8, b=2.4)


def test_the_likelihood_is_that_of_the_hypergeometric_form(make_customers):
    x, t_x, T = (column.to_numpy() for column in history(make_customers(300)))
    for parameters in ([0.5, 8.0, 0.7, 30.0], [1.5, 40.0, 0.3, 5.0]):
        theirs = ParetoNBDFitter._conditional_log_likelihood(parameters, x, t_x, T).sum()
        ours = ParetoNBD(*parameters).log_likelihood_of(x, t_x, T)
        assert ours == pytest.approx(theirs, abs=1e-7)


@PURCHASE_MODELS
@settings(max_examples=6)
@given(st.sampled_from([7, 1 / 52, 604_800]), st.integers(0, 99))
def test_the_unit_of_time_changes_no_score(make_customers, kind, unit, seed):
    x, t_x, T = history(make_customers(500, seed=seed))
    weeks = kind.fit(x, t_x, T).customers(x, t_x, T)
    other = kind.fit(x, t_x * unit, T * unit).customers(x, t_x * unit, T * unit)
    assert other.p_alive == pytest.approx(weeks.p_alive, rel=1e-6)
    assert other.expected_purchases(13 * unit) == pytest.approx(weeks.expected_purchases(13))
    assert other.discounted_purchases(0.01 / unit) == pytest.approx(
        weeks.discounted_purchases(0.01)
    )


@given(st.floats(-6, 9))
def test_the_currency_changes_no_score(make_customers, power):
    customers, unit = make_customers(300), 10**power
    n, value = customers["n"], customers["value"]
    other = GammaGamma.fit(n, value * unit).expected_value(n, value * unit)
    assert other / unit == pytest.approx(GammaGamma.fit(n, value).expected_value(n, value))


@PURCHASE_MODELS
def test_order_index_and_grouping_change_nothing(make_customers, kind):
    customers = make_customers(9000)
    model = kind.fit(*(column.to_numpy() for column in history(customers)))
    x, t_x, T = history(customers.sample(frac=1, random_state=0))
    assert kind.fit(x, t_x.reset_index(drop=True), T) == model
    grouped = customers.groupby(["x", "t_x", "T"], as_index=False).size()
    assert kind.fit(*history(grouped), weights=grouped["size"]) == model
    assert kind.from_dict(json.loads(json.dumps(model.to_dict()))) == model


@PURCHASE_MODELS
def test_a_start_saves_passes_and_cannot_mislead(make_customers, kind):
    data = history(make_customers(3000))
    cold = kind.fit(*data)
    warm = kind.fit(*data, start=kind.fit(*(column[:2900] for column in data)))
    assert warm.report.passes < cold.report.passes
    on_a_plateau = kind.fit(*data, start=kind(1.0, 10.0, 1e4, 1e15))
    assert warm.parameters == pytest.approx(cold.parameters, rel=1e-5)
    assert on_a_plateau.parameters == pytest.approx(cold.parameters, rel=1e-5)


ODD_BASES = {
    "no dropout": {"beta": 1e30},
    "one cohort": {"T": 39.0},
    "a young cohort": {"T": 3.0},
    "rare buyers": {"alpha": 600.0, "size": 3000},
    "few customers": {"size": 120},
    "all alike": {"r": 1e6, "alpha": 1e7, "s": 1e6, "beta": 5e7},
    "heavy buyers": {"r": 0.3, "alpha": 0.02, "beta": 400.0},
    "half leave at once": {"s": 0.03, "beta": 1e-9},
}


@PURCHASE_MODELS
@pytest.mark.parametrize("name", ODD_BASES)
def test_odd_bases_fit_at_least_as_well_as_the_truth(make_customers, kind, name):
    base = {"size": 600, "r": 0.55, "alpha": 10.6, "s": 0.6, "beta": 11.7} | ODD_BASES[name]
    data = history(make_customers(**base))
    model = kind.fit(*data)
    scored = model.customers(*data)
    scores = np.array([scored.expected_purchases(26), scored.discounted_purchases(0.003)])
    assert np.isfinite(scores).all() and (scores >= 0).all()
    if kind is ParetoNBD:
        truth = ParetoNBD(*(base[key] for key in model.parameters))
        assert model.log_likelihood > truth.log_likelihood_of(*data) - 0.05  # it may be off the box
        assert model.log_likelihood == pytest.approx(model.log_likelihood_of(*data), abs=1e-6)


def test_a_base_without_dropout_is_reported(make_customers):
    data = history(make_customers(2000, beta=1e30))
    model = ParetoNBD.fit(*data)
    assert "beta" in model.report.not_identified
    assert np.isnan(model.standard_errors["beta"])
    assert_recovers(model, r=0.55, alpha=10.6)
    assert model.p_alive(*data).mean() > 0.95  # by chance, a few may seem to have left at once


def test_heavy_tailed_spend_stops_at_the_bound_and_stays_positive(make_customers):
    n = make_customers(2000)["n"]
    value = gamma_spend(np.random.default_rng(0), n, 3, 0.8, 20) / n
    model = GammaGamma.fit(n, value)
    assert model.report.at_bound == ("q",) and model.is_heavy_tailed
    assert model.expected_value(n, value).min() > 0 and model.expected_value(0, 0) > 0


def test_one_price_for_everyone_is_forecast_as_that_price(make_customers):
    n = make_customers(300)["n"]
    model = GammaGamma.fit(n, 9.99)
    assert model.expected_value(n, 9.99) == pytest.approx(9.99, rel=1e-3)
    assert model.report.at_bound == ("p", "q") and not model.is_heavy_tailed


def test_a_search_that_runs_out_gives_no_model(make_customers, monkeypatch):
    monkeypatch.setattr(newton, "MAX_PASSES", 2)
    with pytest.raises(DidNotConverge, match="had not converged") as refusal:
        ParetoNBD.fit(*history(make_customers()))
    assert not refusal.value.report.converged and refusal.value.report.remaining_gain > 0.01


@PURCHASE_MODELS
def test_thin_data_is_told_what_it_lacks(make_customers, kind):
    with pytest.raises(NotEnoughData, match=r"40 customers.*at least 100"):
        kind.fit(*history(make_customers(40)))
    with pytest.raises(NotEnoughData, match="0 of 500 customers have made a repeat purchase"):
        kind.fit(np.zeros(500), 0, 52)


def test_thin_spend_is_told_what_it_lacks():
    with pytest.raises(NotEnoughData, match="36 customers have an order"):
        GammaGamma.fit(np.full(36, 3), 20)
    with pytest.raises(NotEnoughData, match="0 customers have a repeat order"):
        GammaGamma.fit(np.ones(500), np.arange(1, 501))


@PURCHASE_MODELS
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1], [9], [8]), "t_x is greater than T"),
        (([0], [2], [8]), "t_x is above 0 although x is 0"),
        (([1], [2], [np.nan]), "T is missing"),
        ((pd.Series([None], dtype="Int64"), [2], [8]), "^x "),
        (([1], [-2], [8]), "t_x is negative"),
        (([1.5], [2], [8]), "x is not a whole number"),
        (([1e9], [2], [8]), "x is above the limit"),
        (([1, 2], [2, 3], [8]), "x has 2, t_x has 2, T has 1"),
        (([[1]], [2], [8]), "x must be one column"),
        (([1], [2], pd.to_timedelta([8], "D")), "T must hold plain numbers"),
    ],
)
def test_impossible_customers_are_refused_by_argument(kind, arguments, message):
    with pytest.raises(InvalidArgument, match=message):
        kind.fit(*arguments)
    with pytest.raises(InvalidArgument, match=message):
        kind(1, 1, 1, 1).p_alive(*arguments)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ParetoNBD(1, -1, 1, 1), "alpha must be a positive"),
        (lambda: ParetoNBD(1, 1, 1, 1).expected_purchases(-1, 1, 2, 3), "horizon is negative"),
        (lambda: ParetoNBD(1, 1, 1, 1).discounted_purchases(0, 1, 2, 3), "rate must be a positive"),
        (lambda: ParetoNBD.fit([1], [2], [3], weights=[0.5]), "weights is not a count"),
        (lambda: ParetoNBD.fit([1], [2], [3], ridge=-1), "ridge must be a positive"),
        (lambda: GammaGamma(2, 0.9, 10), "q must be above 1"),
        (lambda: GammaGamma.fit([2], [0]), "mean_value is 0"),
        (lambda: GammaGamma(2, 3, 10).expected_value(2, -5), "mean_value is negative"),
    ],
)
def test_impossible_settings_are_refused_by_name(call, message):
    with pytest.raises(InvalidArgument, match=message):
        call()
