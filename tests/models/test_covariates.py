import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from clv_tasks.errors import NotEnoughData
from clv_tasks.models import ParetoNBD
from clv_tasks.models.arguments import InvalidArgument
from clv_tasks.models.likelihood_ratio import covariate_tests, likelihood_ratio_test

SIZE = 5000


@pytest.fixture(scope="module")
def covariates():
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "income": rng.normal(50_000, 20_000, SIZE),
            "region": rng.choice(["east", "north", "west"], SIZE, p=[0.2, 0.5, 0.3]),
            "noise": rng.random(SIZE) < 0.5,
        }
    )


@pytest.fixture(scope="module")
def data(make_customers, covariates):
    """Income raises the purchase rate, and customers in the west leave sooner."""
    alpha = 20 * np.exp(-2e-5 * covariates["income"].to_numpy())
    beta = 30 * np.exp(-0.8 * (covariates["region"] == "west").to_numpy())
    customers = make_customers(SIZE, 1.0, alpha, 0.7, beta)
    return customers["x"], customers["t_x"], customers["T"]


@pytest.fixture(scope="module")
def model(data, covariates):
    return ParetoNBD.fit(*data, covariates)


def test_effects_are_recovered_with_their_signs(model):
    truth = {"r": 1, "alpha": 20, "s": 0.7, "beta": 30}
    truth |= {"purchase:income": 2e-5, "dropout:region=west": 0.8}
    for name, estimate in model.parameters.items():
        assert abs(estimate - truth.get(name, 0)) < 3.5 * model.standard_errors[name], name
    assert model.standard_errors["dropout:region=west"] < 0.15
    assert model.terms[1].reference == "north"
    assert ParetoNBD.from_dict(json.loads(json.dumps(model.to_dict()))) == model


def test_the_covariance_inverts_the_likelihoods_curvature(model, data, covariates):
    """One standard deviation along any direction costs half a unit of log-likelihood."""
    root = np.linalg.cholesky(np.array(model.report.covariance))
    for direction in np.random.default_rng(0).standard_normal((5, len(root))):
        step = 0.05 * root @ direction / np.linalg.norm(direction)
        up, down = (model.moved(s).log_likelihood_of(*data, covariates) for s in (step, -step))
        assert 2 * model.log_likelihood - up - down == pytest.approx(0.05**2, rel=2e-3)


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e6, 0), (1, 2e9)])
def test_a_covariates_scale_and_origin_change_no_score(model, data, covariates, scale, shift):
    other = covariates.assign(income=covariates["income"] * scale + shift)
    scores = ParetoNBD.fit(*data, other).expected_purchases(13, *data, other)
    assert scores == pytest.approx(model.expected_purchases(13, *data, covariates), rel=1e-6)


def test_columns_match_by_name_and_rows_by_position(model, data, covariates):
    scores = model.p_alive(*data, covariates)
    shuffled = {name: covariates[name] for name in ["noise", "region", "income"]}
    shuffled["income"] = shuffled["income"].set_axis(range(SIZE, 0, -1))
    assert (model.p_alive(*data, shuffled) == scores).all()
    one = model.p_alive(*(column[7] for column in data), covariates.iloc[[7]])
    assert one == pytest.approx([scores[7]], rel=1e-12)


def test_zero_effects_give_the_plain_model(model, data, covariates):
    flat = replace(model, terms=tuple(replace(t, purchase=0, dropout=0) for t in model.terms))
    plain = ParetoNBD(model.r, model.alpha, model.s, model.beta)
    scores = flat.discounted_purchases(0.003, *data, covariates)
    assert scores == pytest.approx(plain.discounted_purchases(0.003, *data), rel=1e-10)


def test_likelihood_ratios_find_the_real_effects(model, data, covariates):
    tests = covariate_tests(model, *data, covariates).set_index("covariate")
    assert tests["degrees_of_freedom"].to_dict() == {
        "income": 2,
        "region": 4,
        "noise": 2,
        "(all)": 8,
    }
    assert (tests["p_value"].drop("noise") < 1e-6).all() and tests.loc["noise", "p_value"] > 0.01
    with pytest.raises(InvalidArgument, match="full must have every covariate"):
        likelihood_ratio_test(model, ParetoNBD.fit(*data))


def test_ridge_shrinks_effects_and_allows_redundant_columns(model, data, covariates):
    shrunk = ParetoNBD.fit(*data, covariates, ridge=500)
    name = "dropout:region=west"
    assert 0 < shrunk.parameters[name] < 0.7 * model.parameters[name]
    assert shrunk.log_likelihood == pytest.approx(shrunk.log_likelihood_of(*data, covariates))
    with pytest.raises(InvalidArgument, match="ridge"):
        likelihood_ratio_test(ParetoNBD.fit(*data), shrunk)
    twice = covariates[["income"]].assign(cents=covariates["income"] * 100)
    with pytest.raises(NotEnoughData, match="cents follows from the covariates before it"):
        ParetoNBD.fit(*data, twice)
    income, cents = ParetoNBD.fit(*data, twice, ridge=1).terms
    assert income.purchase == pytest.approx(100 * cents.purchase, rel=1e-4)


def test_a_group_that_never_buys_again_is_flagged(data):
    x = data[0]
    silent = pd.DataFrame({"silent": (x == 0) & (x.index % 10 == 0)})
    model = ParetoNBD.fit(*data, silent)
    assert {"purchase:silent", "dropout:silent"} <= set(model.report.not_identified)
    assert model.expected_purchases(52, *data, silent)[silent["silent"]].max() < 0.01


def test_unusable_covariates_are_refused(model, data, covariates):
    with pytest.raises(InvalidArgument, match="income is missing"):
        ParetoNBD.fit(*data, covariates.assign(income=covariates["income"].shift()))
    with pytest.raises(NotEnoughData, match="noise is the same for everyone"):
        ParetoNBD.fit(*data, covariates.assign(noise=1))
    with pytest.raises(InvalidArgument, match="the limit is 100"):
        ParetoNBD.fit(*data, {"id": covariates.index.astype(str)})
    with pytest.raises(InvalidArgument, match="has 10 rows"):
        ParetoNBD.fit(*data, covariates.head(10))
    with pytest.raises(InvalidArgument, match="level that the fit never saw"):
        model.p_alive(*data, covariates.assign(region="south"))
    with pytest.raises(InvalidArgument, match="lacks noise"):
        model.p_alive(*data, covariates.drop(columns="noise"))
    with pytest.raises(InvalidArgument, match="fitted with covariates"):
        model.p_alive(*data)
    with pytest.raises(InvalidArgument, match="fitted without covariates"):
        ParetoNBD(1, 1, 1, 1).p_alive(*data, covariates)
