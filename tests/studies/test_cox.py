import numpy as np
import pandas as pd
import pytest
from lifelines import CoxTimeVaryingFitter

from clv_tasks.errors import NotEnoughData
from clv_tasks.studies.lifetimes import proportionality
from clv_tasks.studies.lifetimes.cox import fit_nested
from clv_tasks.studies.lifetimes.hypotheses import peak_interpurchase_days, verdicts
from clv_tasks.studies.lifetimes.panel import Panel, months_at_risk, profitable_lifetimes
from clv_tasks.studies.lifetimes.tables import coefficient_table, lifetime_summary
from clv_tasks.studies.lifetimes.variables import VARIABLES, numbers_or_bands

EFFECTS = {"spend": 0.04, "ait": 0.02, "ait_squared": -1e-4, "loyalty": 0.7, "mailings": -0.3}
BANDS = ["Under 15K", "15-24K", "25-99K", "100K+"]


def simulate(customers=2000, lifetime_effect=None, seed=0):
    """Twelve months of a proportional hazard, in which spend, timing and mailings vary."""
    rng, rows = np.random.default_rng(seed), 12 * customers
    spells = pd.DataFrame({"customer_id": np.arange(rows) // 12, "month": 3 + np.arange(rows) % 12})
    values = pd.DataFrame(np.nan, spells.index, list(VARIABLES)).assign(
        spend=rng.exponential(15, rows) * (rng.random(rows) < 0.6),
        ait=rng.uniform(10, 200, rows),
        ait_squared=lambda v: v["ait"] ** 2,
        loyalty=rng.integers(2, size=customers).repeat(12).astype(float),
        mailings=rng.uniform(0, 2, rows),
        income=numbers_or_bands(pd.Series(rng.choice(BANDS, customers).repeat(12))),
    )
    effect = values[list(EFFECTS)] @ pd.Series(EFFECTS) + 0.2 * values["income"].cat.codes
    if lifetime_effect:
        effect += lifetime_effect(values, spells["month"])
    spells["ended"] = rng.random(rows) < -np.expm1(-0.25 * np.exp(-effect))
    at_risk = spells.groupby("customer_id")["ended"].cumsum() - spells["ended"] == 0
    return spells[at_risk], values[at_risk]


@pytest.fixture(scope="module")
def cox():
    return fit_nested(*simulate())


def test_known_coefficients_are_recovered_as_effects_on_lifetime(cox):
    planted = np.array([*EFFECTS.values(), 0.2, 0.4, 0.6])
    assert [term.band for term in cox.plan.terms][-3:] == BANDS[1:]
    assert (np.abs(cox.full.effects - planted) < 3 * cox.full.standard_errors).all()
    assert (np.abs(planted) > 2 * cox.full.standard_errors).all()  # so the line above can fail
    assert peak_interpurchase_days(cox) == pytest.approx(100, abs=8)
    card = coefficient_table(cox).set_index("Variable").loc["Loyalty card"]
    assert card["Change in risk per unit (%)"] == pytest.approx(-50, abs=6)


def test_verdicts_follow_the_planted_effects(cox):
    results = {name: verdict.result for name, verdict in verdicts(cox).items()}
    assert {results[name] for name in ("H1", "H4", "H6", "H9")} == {"Supported"}
    assert results["H7"] == "Contradicted"
    assert verdicts(cox)["H2"].words == "Left out, because it needs orders.category."


def test_r_squared_uses_the_likelihood_ratio_of_lifelines_and_counts_customers(cox):
    spells = cox.plan.spells
    table = cox.plan.values[["spend", "ait", "ait_squared"]].assign(
        start=spells["month"], stop=spells["month"] + 1, ended=spells["ended"]
    )
    g_squared = (
        CoxTimeVaryingFitter().fit(table, "ended").log_likelihood_ratio_test().test_statistic
    )
    assert cox.r_squared(1) == pytest.approx(1 - np.exp(-g_squared / 2000))
    assert cox.r_squared(1) < cox.r_squared(2) < cox.r_squared(3)


def test_every_step_is_fitted_on_the_customers_with_no_gap():
    spells, values = simulate(600)
    known = spells["customer_id"] >= 200
    gappy = fit_nested(spells, values.assign(income=values["income"].where(known)))
    assert gappy.plan.customers_lost == 200
    alone = fit_nested(spells[known], values[known])
    assert gappy.steps[1].log_likelihood == pytest.approx(alone.steps[1].log_likelihood)


def test_a_rarely_known_constant_or_repeated_variable_is_left_out():
    spells, values = simulate(600)
    rare = values["income"].where(spells["customer_id"] < 30)
    cox = fit_nested(spells, values.assign(income=rare, focus=1.0, product_group=values["loyalty"]))
    assert "too few" in cox.plan.left_out["income"]
    assert "varies too little" in cox.plan.left_out["focus"]
    assert "in step with" in cox.plan.left_out["product_group"]
    assert cox.plan.customers_lost == 0


def test_a_variable_that_rules_out_ending_is_reported_and_the_rest_are_still_fitted():
    cox = fit_nested(*simulate(lifetime_effect=lambda v, _: 99 * (v["spend"] > 0)))
    assert verdicts(cox)["H1"].result == "Supported"
    assert "too strong to measure" in verdicts(cox)["H1"].words
    assert cox.full.effects[cox.plan.positions("loyalty")] == pytest.approx(0.7, abs=0.2)


def test_too_few_endings_are_refused():
    with pytest.raises(NotEnoughData, match="needs 50 lifetimes that have ended"):
        fit_nested(*simulate(40))


def test_the_proportional_hazards_check_finds_only_a_planted_drift(cox):
    assert proportionality.check(cox).metrics["proportional_hazards_p"] > 0.05
    fading = fit_nested(*simulate(lifetime_effect=lambda v, t: -v["loyalty"] * np.log(t / 6)))
    finding = proportionality.check(fading)
    assert finding.sentences[0].endswith("These clearly change: loyalty card.")
    table = finding.tables["proportional_hazards"].set_index("Variable")
    assert table.loc["Loyalty card", "With age, its effect on lifetime"] == "falls"


def test_bands_without_numbers_have_no_order_and_a_stray_word_is_a_gap():
    assert not numbers_or_bands(pd.Series(["low", "high"])).cat.ordered
    assert numbers_or_bands(pd.Series(["40"] * 19 + ["unknown"])).iloc[-2:].isna().tolist() == [
        False,
        True,
    ]


def test_a_lifetime_ends_at_the_first_fall_from_month_four():
    days = pd.date_range("2020-02-01", periods=6, freq="MS")
    values = {
        "early dip": [0, 0, 0, 9, 9, 9],
        "back": [9, 9, 9, 9, 0.5, 9],
        "gone": [9, 0, 0, 0, 0, 0],
    }
    months = pd.concat(
        pd.DataFrame(
            {"customer_id": name, "as_of_date": days, "month": range(1, 7), "npv_ecm": npv}
        )
        for name, npv in values.items()
    ).reset_index(drop=True)
    months["first_purchase_date"] = months["last_purchase_date"] = pd.Timestamp("2020-01-15")
    months.loc[11, "last_purchase_date"] = days[4]  # on the very day that the lifetime ended
    lifetimes = profitable_lifetimes(months, piece_cost=0.75)
    assert lifetimes[["month", "ended", "bought_later"]].to_numpy().tolist() == [
        [6, False, False],
        [5, True, True],
        [4, True, False],
    ]
    assert lifetime_summary(lifetimes)["Correctly classified (%)"] == pytest.approx(200 / 3)
    # The month that ends a lifetime is explained by the snapshot before it.
    spells = months_at_risk(Panel(months, lifetimes))
    assert spells["month"].tolist() == [3, 4, 5, 3, 4, 3]
    assert spells["ended"].tolist() == [False, False, False, False, True, True]
