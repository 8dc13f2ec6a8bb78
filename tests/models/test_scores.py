"""Scores against their defining integrals and sums, worked out another way, and invariants."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from clv_tasks.models import BetaGeoNBD, GammaGamma, ParetoNBD
from clv_tasks.models.value import lifetime_value, new_customer_value

PARETO = ParetoNBD(0.55, 10.6, 0.6, 11.7)
BETA_GEO = BetaGeoNBD(0.243, 4.414, 0.793, 2.426)


def spread(low, high):
    return st.floats(np.log(low), np.log(high)).map(lambda log: float(np.exp(log)))


@st.composite
def one_history(draw):
    x, T = int(draw(spread(0.3, 10_000))), draw(spread(0.1, 500))
    return x, T * (1 - draw(spread(1e-5, 1))) if x else 0.0, T


paretos = st.builds(
    ParetoNBD, spread(0.01, 100), spread(0.01, 1e4), spread(1e-3, 1e4), spread(1e-3, 1e7)
)
beta_geos = st.builds(
    BetaGeoNBD, spread(0.01, 100), spread(0.01, 1e4), spread(1e-3, 100), spread(0.01, 1e4)
)


def adaptive_integral(function, upper):
    breaks = upper * np.logspace(-12, -1, 12)
    return integrate.quad(function, 0, upper, points=breaks, epsabs=0, epsrel=1e-11, limit=500)[0]


@given(paretos, one_history())
def test_pareto_scores_match_adaptive_integration(model, history):
    x, t_x, T = history
    r, alpha, s, beta = model.parameters.values()

    def fall(u):
        return np.exp(-(r + x) * np.log1p(u / (alpha + t_x)) - s * np.log1p(u / (beta + t_x)))

    def survival(u):
        return np.exp(-s * np.log1p(u / (beta + T)))

    left = adaptive_integral(lambda u: s * fall(u) / (beta + t_x + u), T - t_x)
    alive = fall(T - t_x) / (fall(T - t_x) + left)
    rate = alive * (r + x) / (alpha + T)
    discounted = rate * adaptive_integral(lambda u: survival(u) * np.exp(-0.003 * u), 2e4)
    close = {"rel": 1e-9, "abs": 1e-290}
    assert model.p_alive(*history) == pytest.approx(alive, **close)
    assert model.discounted_purchases(0.003, *history) == pytest.approx(discounted, **close)
    expected = rate * adaptive_integral(survival, 39)
    assert model.expected_purchases(39, *history) == pytest.approx(expected, **close)


@given(beta_geos, one_history())
def test_bg_nbd_purchases_match_a_direct_sum(model, history):
    """A (j+1)th purchase needs the wish to make it, and to have stayed j times."""
    x, _, T = history
    horizon = min(39, 20 * T)
    wishes = stats.nbinom(model.r + x, (model.alpha + T) / (model.alpha + T + horizon))
    j = np.arange(wishes.mean() + 15 * wishes.std() + 1000)
    stays = np.cumprod(np.r_[1, 1 - model.a / (model.a + model.b + x + j[:-1])])
    expected = model.p_alive(*history) * (wishes.sf(j) @ stays)
    got = model.expected_purchases(horizon, *history)
    assert got == pytest.approx(expected, rel=1e-8, abs=1e-290)


def test_bg_nbd_matches_its_closed_form_over_a_long_horizon():
    r, alpha, a, b = BETA_GEO.parameters.values()
    z = 5000 / (alpha + 5000)
    closed = (a + b - 1) / (a - 1) * (1 - (1 - z) ** r * special.hyp2f1(r, b, a + b - 1, z))
    assert BETA_GEO.expected_purchases(5000, 0, 0, 0) == pytest.approx(closed, rel=1e-9)
    odds = a / (b + 1) * ((alpha + 38) / (alpha + 30)) ** (r + 2)
    assert BETA_GEO.p_alive([2, 0], [30, 0], 38) == pytest.approx([1 / (1 + odds), 1])


@pytest.mark.parametrize("model", [PARETO, BETA_GEO, ParetoNBD(0.5329, 38.06, 64.28, 7721.5)])
def test_discounting_integrates_the_expected_purchases(model):
    u, weights = special.roots_legendre(400)
    times = (u + 1) * 2000
    so_far = model.expected_purchases(times, 3, 30, 38)
    by_parts = 0.01 * 2000 * weights @ (np.exp(-0.01 * times) * so_far)
    assert model.discounted_purchases(0.01, 3, 30, 38) == pytest.approx(by_parts, rel=1e-8)


def test_scores_are_smooth_where_s_is_one():
    below, at, above = (
        ParetoNBD(0.55, 10.6, s, 11.7).expected_purchases(39, 4, 30, 38)
        for s in (1 - 1e-12, 1, 1 + 1e-12)
    )
    assert [below, above] == pytest.approx([at, at], rel=1e-10)


@given(paretos | beta_geos, one_history())
def test_scores_move_the_right_way(model, history):
    x, t_x, T = history
    slack = 1 + 1e-9
    alive = model.p_alive(x, t_x, T)
    assert 0 <= model.p_alive(x, t_x, T * 1.5) <= alive * slack <= slack
    if x:
        assert model.p_alive(x, (t_x + T) / 2, T) * slack >= alive
    none, some, more = model.expected_purchases([0, 13, 26], x, t_x, T)
    assert 0 == none <= some <= more * slack
    patient, hasty = (model.discounted_purchases(rate, *history) for rate in (0.001, 0.002))
    assert np.exp(-0.002 * 26) * more <= hasty * slack
    assert hasty <= patient * slack < np.inf


@pytest.mark.parametrize("model", [PARETO, BETA_GEO])
def test_equal_customers_tie_exactly_wherever_they_stand(model, make_customers):
    customers = make_customers(9000, T=100.0)[["x", "t_x", "T"]].to_numpy()
    order = np.random.default_rng(0).permutation(len(customers))
    scores = model.discounted_purchases(0.003, *customers.T)
    assert (model.discounted_purchases(0.003, *customers[order].T) == scores[order]).all()
    assert len(set(scores[customers[:, 0] == 0])) == 1


@pytest.mark.parametrize("model", [PARETO, BETA_GEO])
def test_no_customers_give_no_scores(model):
    assert model.expected_purchases(13, [], [], []).shape == (0,)
    assert model.discounted_purchases(0.01, [], [], []).shape == (0,)


def test_lifetime_values():
    """CLVTools gives 160.306 for the first CDNOW customer, at these parameters."""
    purchases = ParetoNBD(0.55327001, 10.5778007, 0.60602000, 11.6639145)
    spend, rate = GammaGamma(6.2493492, 3.7442563, 15.4443067), np.log(1.15) / 52
    value = lifetime_value(purchases, spend, rate, 2, 213 / 7, 272 / 7, 2, 22.345, margin=0.5)
    assert value == pytest.approx(160.306 / 2, abs=1e-3)
    orders = 1 + purchases.discounted_purchases(rate, 0, 0, 0)
    newcomer = new_customer_value(purchases, spend, rate, margin=0.5)
    assert newcomer == pytest.approx(0.5 * 35.1705 * orders, rel=1e-5)
