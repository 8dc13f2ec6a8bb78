"""The CDNOW figures of Fader and Hardie, and standard errors as CLVTools 0.12.1 gives them."""

import pytest

from clv_tasks.models import BetaGeoNBD, GammaGamma, ParetoNBD
from clv_tasks.models.diagnostics import spend_independence

ROUNDED = ParetoNBD(r=0.553, alpha=10.578, s=0.606, beta=11.669)


def test_pareto_nbd(cdnow):
    model = ParetoNBD.fit(cdnow["x"], cdnow["t_x"], cdnow["T"])
    assert model.parameters == pytest.approx(ROUNDED.parameters, abs=5e-4)
    assert model.log_likelihood == pytest.approx(-9594.976, abs=5e-4)
    errors = {"r": 0.04763, "alpha": 0.8427, "s": 0.1873, "beta": 6.211}
    assert model.standard_errors == pytest.approx(errors, rel=5e-4)
    assert model.report.not_identified == ()


def test_bg_nbd(cdnow):
    model = BetaGeoNBD.fit(cdnow["x"], cdnow["t_x"], cdnow["T"])
    published = {"r": 0.243, "alpha": 4.414, "a": 0.793, "b": 2.426}
    assert model.parameters == pytest.approx(published, abs=5e-4)
    assert model.log_likelihood == pytest.approx(-9582.429, abs=5e-4)
    errors = {"r": 0.012557, "alpha": 0.3782, "a": 0.1857, "b": 0.7054}
    assert model.standard_errors == pytest.approx(errors, rel=5e-4)


def test_gamma_gamma(cdnow):
    model = GammaGamma.fit(cdnow["x"], cdnow["repeat_value"])
    assert model.parameters == pytest.approx({"p": 6.25, "q": 3.74, "gamma": 15.44}, abs=5e-3)
    assert model.log_likelihood == pytest.approx(-4055.918, abs=5e-4)
    errors = {"p": 1.190, "q": 0.2901, "gamma": 4.160}
    assert model.standard_errors == pytest.approx(errors, rel=5e-4)
    assert model.expected_value(2, 22.345) == pytest.approx(24.654, abs=1e-3)
    assert model.expected_value(0, 0) == pytest.approx(35.170, abs=1e-3)
    check = spend_independence(model, cdnow["x"], cdnow["repeat_value"])
    assert (check.customers, round(check.pearson, 2)) == (946, 0.11)


def test_a_heavy_buyer_does_not_overflow():
    assert ROUNDED.p_alive(221, 103.42857, 103.57143) == pytest.approx(0.99913, abs=5e-6)


def test_a_one_time_buyer_may_have_left():
    assert ROUNDED.p_alive(0, 0, 38.86) == pytest.approx(0.29529, abs=5e-6)
