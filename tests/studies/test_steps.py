"""The study's steps on the simulated retailer, through the real marts."""

from dataclasses import replace
from datetime import date

import pandas as pd
import pytest
import yaml

from clv_tasks.adapters.run import Request, Run
from clv_tasks.adapters.study_sample import read_sample
from clv_tasks.classifiers.registry import CLASSIFIERS
from clv_tasks.simulation.files import write_retailer
from clv_tasks.steps.build_features import build_features
from clv_tasks.steps.fit_lifetimes import fit_lifetimes
from clv_tasks.steps.fit_models import fit_models
from clv_tasks.steps.fix_dates import fix_dates
from clv_tasks.steps.load_inputs import load_inputs
from clv_tasks.steps.study_classifiers import study_classifiers
from clv_tasks.steps.study_clv import study_clv
from clv_tasks.steps.study_cold_start import study_cold_start
from clv_tasks.steps.study_lifetimes import study_lifetimes
from clv_tasks.studies.cold_start.by_cohort import cohort_classifier
from clv_tasks.studies.cold_start.trial import Trial
from clv_tasks.studies.lifetimes.variables import measure
from clv_tasks.workspace import Workspace

TODAY = date(2026, 7, 1)
STUDIES = (study_lifetimes, study_cold_start, study_clv, study_classifiers)
RETURNS_EXAMPLE = [("03-05", 100), ("03-20", -20), ("05-05", 60), ("06-05", 40), ("06-20", -20)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    config = write_retailer(tmp_path_factory.mktemp("retailer"), 5000, seed=0, today=TODAY)
    orders = pd.read_csv(config.with_name("orders.csv"), dtype=str)
    example = pd.DataFrame(
        {
            "order_id": f"R{day}",
            "customer_id": "returner",
            "order_date": f"2026-{day}",
            "amount": amount,
        }
        for day, amount in RETURNS_EXAMPLE
    )
    pd.concat([orders, example]).to_csv(config.with_name("orders.csv"), index=False)
    quicker = {"targeting": {"backtest_dates": 1}, "study": {"cohort_months": 12}}
    config.write_text(config.read_text() + yaml.safe_dump(quicker))
    run = Run.create(Workspace.open(config), Request(run_id="study", trigger=TODAY, dag="study"))
    for step in (load_inputs, fix_dates, build_features, fit_models, *STUDIES):
        step(run)
    return run


@pytest.fixture(scope="module")
def findings(run):
    return run.folder.read_findings()


def read_csv(run, name):
    return pd.read_csv(str(run.folder.path / name), index_col="customer_id")


def test_every_analysis_is_estimated_and_none_names_a_customer(run, findings):
    ours = {name: f for name, f in findings.items() if name not in ("fit", "inputs", "customers")}
    assert len(ours) == 12
    for name, finding in ours.items():
        assert not finding.sentences[0].startswith("Not estimated"), name
        assert b"C000" not in run.folder.read_bytes(f"{name}/finding.json")


def test_the_planted_loyalty_effect_is_found(findings):
    lifetimes = findings["lifetimes"]
    assert lifetimes.tables["hypotheses"]["Verdict"][5].startswith("Supported")
    assert lifetimes.metrics["profile_effect_loyalty"] > 0.2
    assert len(lifetimes.tables["cox_coefficients"]) == 13


def test_the_returns_example_of_the_paper_reaches_the_cox_model(run):
    sample = read_sample(run, 10_000)
    months = sample.history.query("customer_id == 'returner'")
    assert months["month"].tolist() == [1, 2, 3, 4]
    assert measure(months, sample.attributes)["returns"].tolist() == [0.2, 0.2, 0.125, 0.2]


def test_ended_and_risky_lifetimes_buy_less_afterwards(findings):
    later = findings["lifetimes_later_orders"].tables["later_orders"]
    ended, running, high, middling, low = later["Bought again (%)"]
    assert ended < running and high < middling < low


def test_table_three_charges_every_later_mailing(findings, run):
    table = findings["lifetimes_selection"].tables["selection_profit"]
    first = table[table["Cohort"] == table["Cohort"].iloc[3]]
    assert first["Month"].unique().tolist() == ["18", "30"]
    row = first.iloc[0]
    history = run.folder.read_table("history.parquet").set_index("customer_id")
    cohort = history[history["first_purchase_date"] < "2024-07-01"]
    then, today = (cohort[cohort["as_of_date"] == day] for day in ("2025-01-01", "2026-07-01"))
    top = then["gross_margin"].nlargest(round(0.3 * len(then))).index
    totals = ["net_sales", "mailing_cost"]
    sales, postage = today.loc[top, totals].sum() - then.loc[top, totals].sum()
    assert postage > 0
    assert row["Past value: net sales"] == pytest.approx(sales)
    assert row["Past value: profit"] == pytest.approx(0.35 * sales - postage)


def test_customers_at_risk_are_valuable_and_silent(run):
    at_risk = read_csv(run, "lifetimes_at_risk/customers_at_risk.csv")
    features = run.folder.read_table("features.parquet")
    assert len(at_risk) > 50
    assert at_risk["past_margin"].min() > features["gross_margin"].median()
    assert at_risk["days_since_last_purchase"].min() > 60
    assert at_risk["cox_relative_risk"].notna().all()


def test_a_high_share_of_wallet_goes_with_higher_sales(findings):
    high_long, high_short, low_long, low_short = findings["lifetimes_wallet"].tables[
        "share_of_wallet"
    ]["Net sales per customer"]
    assert high_long > low_long > low_short < high_short


def test_every_newcomer_gets_a_class_and_a_probability(run, findings):
    classes = read_csv(run, "cold_start_newcomers/new_customers.csv")
    features = run.folder.read_table("features.parquet")
    assert set(classes.index) == set(
        features.query("first_purchase_date >= '2025-07-01'")["customer_id"]
    )
    chance = classes.groupby("predicted_class")["probability_good"].mean()
    assert 0 < chance["other"] < 0.2 < 0.4 < chance["good"] < 1
    assert findings["cold_start_newcomers"].metrics["auc"] > 0.75


def test_the_first_order_value_is_found_to_matter(findings):
    tests = findings["cold_start_first_orders"].tables["covariate_tests"].set_index("Left out")
    assert (
        tests.loc["Doublings of value", "p-value"] < 0.001 < tests.loc["Main department", "p-value"]
    )


def test_the_cutoff_does_not_see_the_window_that_judges_it(run):
    sample = read_sample(run, 1500)
    trial, changed = Trial.plan(sample), sample.history.copy()
    late = changed["as_of_date"] > trial.judged_on
    changed.loc[late, "net_sales"] += 100
    changed.loc[late, "purchases"] += 1
    before, after = (
        cohort_classifier(t).tables["confusion_matrix"]
        for t in (trial, Trial.plan(replace(sample, history=changed)))
    )
    assert before["P(alive) cut-off"].equals(after["P(alive) cut-off"])
    assert not before["Good, missed"].equals(after["Good, missed"])


def test_the_nine_classifiers_are_ranked_both_ways_and_the_trees_print(findings):
    finding = findings["response_models"]
    assert all(finding.metrics[f"auc_{name}"] > 0.7 for name in CLASSIFIERS)
    assert set(CLASSIFIERS) < set(finding.tables["later_profit"]["Policy name"])
    assert [rules[:3] for rules in finding.listings.values()] == ["if "] * 3


def test_a_short_log_gets_reasons_and_no_failure(run):
    """The same marts, cut to their first three months."""
    short = Run.create(run.workspace, Request(run_id="short", trigger=TODAY, dag="study"))
    short.fix_dates(replace(run.dates, as_of=date(2023, 10, 1)))
    history = run.folder.read_table("history.parquet").query("as_of_date <= '2023-10-01'")
    short.folder.write_table("history.parquet", history)
    short.folder.write_table("features.parquet", history.query("as_of_date >= '2023-10-01'"))
    for name in ("inputs.json", "attributes.parquet", "base_model.json"):
        short.folder.write_bytes(name, run.folder.read_bytes(name))
    for step in (*STUDIES, fit_lifetimes):
        step(short)
    opening = {name: f.sentences[0] for name, f in short.folder.read_findings().items()}
    assert "followed for 4 months" in opening["lifetimes"]
    assert "needs 6 months of newly acquired customers" in opening["cold_start"]
    assert "a 3-month window of orders after it" in opening["response_models"]
    assert not opening["three_ways"].startswith("Not estimated")
