"""The step on the marts of a simulated retailer, built by the real pipeline."""

import shutil
from datetime import date, timedelta

import pandas as pd
import pytest

from clv_tasks.adapters.run import Request, Run
from clv_tasks.simulation.files import write_retailer
from clv_tasks.steps.build_features import build_features
from clv_tasks.steps.fit_models import fit_models
from clv_tasks.steps.fix_dates import fix_dates
from clv_tasks.steps.load_inputs import load_inputs
from clv_tasks.steps.measure_mailings import measure_mailings
from clv_tasks.workspace import Workspace

TODAY = date(2026, 3, 1)


def add_mailings_that_prove_nothing(folder):
    orders = pd.read_csv(folder / "orders.csv").query("order_date < '2025-09-15'")
    last = orders.groupby("customer_id", as_index=False)["order_date"].max()
    leftovers = last.assign(
        mail_date="2025-09-15", campaign="leftovers", holdout=last["order_date"] < "2025-01-01"
    )
    still_open = last.assign(
        mail_date=TODAY - timedelta(44), campaign="still-open", holdout=last.index % 2 == 0
    )
    mailings = pd.read_csv(folder / "mailings.csv")
    pd.concat([mailings, leftovers, still_open])[mailings.columns].to_csv(
        folder / "mailings.csv", index=False
    )


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    config = write_retailer(tmp_path_factory.mktemp("shop"), 4000, today=TODAY)
    add_mailings_that_prove_nothing(config.parent)
    run = Run.create(Workspace.open(config), Request(run_id="built", trigger=TODAY))
    for step in (load_inputs, fix_dates, build_features, fit_models):
        step(run)
    forecast = {"expected_sales": 60.0, "expected_order_value": 70.0, "margin_rate": 0.35}
    run.folder.write_table("forecast.parquet", pd.DataFrame(forecast, index=range(4000)))
    return run


@pytest.fixture
def run(built, tmp_path):
    return Run.open(str(shutil.copytree(str(built.folder.path), tmp_path / "run")))


def measured(run, responses=None):
    if responses is not None:
        run.folder.write_table("responses.parquet", responses)
    measure_mailings(run)
    return run.folder.read_json("lift.json"), run.folder.read_findings()["lift"]


def test_only_closed_and_randomised_tests_are_evidence(run):
    lift, finding = measured(run)
    assert lift["source"] == "measured"
    assert 0 < lift["low"] < 0.11 < lift["high"]  # about what the simulator plants
    *campaigns, _ = finding.tables["earnings_by_campaign"]["Campaign"]
    assert [name.split("-")[0] for name in campaigns] == ["catalogue"] * 4
    assert any(s.startswith("leftovers is not used as evidence") for s in finding.sentences)


def test_without_a_test_lift_stays_assumed_and_the_report_says_what_it_takes(run):
    lift, finding = measured(run, run.folder.read_table("responses.parquet").iloc[:0])
    assert (lift["source"], lift["value"]) == ("assumed", 0.10)
    assert "more names mailed" in finding.sentences[-1]


def test_ledger_campaigns_are_judged_against_the_forecast_stored_with_them(run, members):
    rows = members(households=30_000, lift=0.25).assign(
        source="ledger", campaign="2025-12", mail_date=date(2025, 12, 8), customer_id="anyone"
    )
    rows.loc[:2999, "band"] = 7
    lift, finding = measured(run, rows)
    assert lift["value"] == pytest.approx(0.25, abs=0.04)
    bands = finding.tables["earnings_by_band"]
    assert bands["Band"].tolist() == ["1 (best)", "Below the cut", "All, pooled"]
    assert bands["Mailed"].iloc[-1] == (~rows["holdout"]).sum()
