import json

import numpy as np
import pandas as pd
import pytest

from clv_tasks.models import GammaGamma, ParetoNBD
from clv_tasks.models.attributes import learn_attributes, read_attributes
from clv_tasks.models.customer_base import CustomerBaseModel, monthly_rate
from clv_tasks.models.returns import ReturnRates


def messy_attributes(size):
    number = pd.Series(range(size))
    return pd.DataFrame(
        {
            "age": (20 + number % 50).astype(str).where(number % 9 > 0),
            "card": (number % 2 == 0).astype(object).where(number % 9 > 0),
            "town": (number % 3).map({0: "Ayr", 1: "Ely", 2: "Rye"}).where(number > 4, "Tiny"),
            "zone": (number % 4).map("0{}".format),
            "empty": None,
            "same": 7,
            "card_again": (number % 2 == 0).astype(object).where(number % 9 > 0),
        }
    )


def test_ten_percent_a_year_is_0_797_a_month():
    assert monthly_rate(0.10) == pytest.approx(0.00797, abs=5e-6)


def test_scores_of_one_customer_by_hand():
    model = CustomerBaseModel(ParetoNBD(1, 10, 1, 30), GammaGamma(2, 3, 50), ReturnRates(0.1, 2))
    T = 365.25 / 7  # twelve months, and a purchase on the last day: surely alive
    row = {"x": 1, "t_x": T, "tenure_weeks": T, "purchases": 2, "mean_order_value": 110}
    row |= {"gross_sales": 220, "returns": 66, "gross_margin": 66, "mailing_cost": 6}
    features = pd.DataFrame(row, index=["a"])
    scores = model.score(features, 13, 0.10).loc["a"]
    purchases = 2 / (10 + T) * (30 + T) * np.log(1 + 13 / (30 + T))
    assert scores["expected_order_value"] == pytest.approx(2 * (50 + 220) / (4 + 2))
    assert scores["return_rate"] == pytest.approx(0.2)
    assert scores["expected_net_sales"] == pytest.approx(purchases * 90 * 0.8)
    months = np.arange(1, 19)
    npv = ((30 + T) / (30 + T + months * T / 12) * (66 - 6) / 12 / 1.1 ** (months / 12)).sum()
    assert [scores["npv_ecm"], *model.npv_ecm(features, 0.10)] == pytest.approx([npv, npv])


def test_a_saved_model_scores_any_batch_alike(make_features):
    features, attributes = make_features(), messy_attributes(1500)
    model = CustomerBaseModel.fit(features, attributes)
    loaded = CustomerBaseModel.from_dict(json.loads(json.dumps(model.to_dict(), allow_nan=False)))
    assert loaded == model
    scores = model.score(features, 13, 0.15, attributes)
    assert np.isfinite(scores).all(axis=None)
    batch = loaded.score(features[::-7], 13, 0.15, attributes[::-7])
    pd.testing.assert_frame_equal(batch, scores[::-7], rtol=1e-12)


def test_the_order_of_rows_changes_nothing(make_features):
    features = make_features()
    shuffled = features.sample(frac=1, random_state=0)
    assert CustomerBaseModel.fit(shuffled) == CustomerBaseModel.fit(features)


def test_messy_attributes_become_covariates():
    attributes = learn_attributes(messy_attributes(1500))
    assert [each.name for each in attributes] == ["age", "card", "town", "zone"]
    assert set(attributes[2].levels) == {"Ayr", "Ely", "Rye"} and len(attributes[3].levels) == 4
    unseen = pd.DataFrame({"age": ["950", None], "card": None, "town": "New", "zone": "01"})
    read = read_attributes(attributes, unseen)
    assert list(read) == ["age", "age (unknown)", "card", "town", "zone"]
    assert read["age"].tolist() == [69, attributes[0].fill]
    assert read["age (unknown)"].tolist() == [False, True]
    assert set(read["town"]) == {attributes[2].levels[0]}


def test_return_rates_are_shrunk_as_far_as_the_data_warrant():
    """With Beta(1, 4) habits, the best weight for the overall rate is 1 + 4 purchases."""
    rng = np.random.default_rng(0)
    n = rng.integers(1, 20, 50_000)
    habits = ReturnRates.fit(n, 10 * n, 10 * rng.binomial(n, rng.beta(1, 4, len(n))))
    assert (habits.overall, habits.prior_purchases) == pytest.approx((0.2, 5), rel=0.1)
    chance = ReturnRates.fit(n, 10 * n, 10 * rng.binomial(n, 0.2))
    assert chance.prior_purchases > 100
    assert ReturnRates.fit(n, 10 * n, 0).expected(1, 10, 0) == 0
    assert habits.expected(1, 10, 500) == habits.expected(1, 10, 10) < 0.5
