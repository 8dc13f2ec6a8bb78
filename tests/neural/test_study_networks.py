"""The networks in a run, on the simulated retailer's marts."""

import subprocess
import sys
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
import yaml

from clv_tasks.adapters.erasure_files import customer_files, remove_rows
from clv_tasks.adapters.events import read_daily_events, read_weekly_events
from clv_tasks.adapters.run import Request, Run
from clv_tasks.neural.sequences import with_weeks
from clv_tasks.simulation.files import write_retailer
from clv_tasks.steps.backtest_policies import backtest_policies
from clv_tasks.steps.build_features import build_features
from clv_tasks.steps.fit_models import fit_models
from clv_tasks.steps.fix_dates import fix_dates
from clv_tasks.steps.load_inputs import load_inputs
from clv_tasks.steps.score_customers import score_customers
from clv_tasks.steps.study_networks import study_networks
from clv_tasks.workspace import Workspace

TODAY, CUSTOMERS, SAMPLE = date(2026, 5, 12), 2500, 2000
SETTINGS = {
    "neural": {"hidden_units": 16, "max_epochs": 6, "futures": 16, "clumpiness": True},
    "models": {"covariates": ["income", "loyalty_card"]},
    "targeting": {"policy": "lstm", "backtest_dates": 1},
    "warehouse": {"sample_customers": SAMPLE},
}


def start(folder, customers):
    config = write_retailer(folder, customers, today=TODAY)
    config.write_text(yaml.safe_dump(yaml.safe_load(config.read_text()) | SETTINGS))
    return Run.create(Workspace.open(config), Request(run_id="networks", trigger=TODAY))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    run = start(tmp_path_factory.mktemp("shop"), CUSTOMERS)
    for step in (load_inputs, fix_dates, build_features, fit_models):
        step(run)
    return run


@pytest.fixture(scope="module")
def findings(run):
    study_networks(run)
    return run.folder.read_findings()


@pytest.fixture(scope="module")
def study(run):
    from clv_tasks.adapters.networks import read_network_study

    return read_network_study(run)


def saved_files(run):
    return {file.name: file.read_bytes() for file in run.folder.path.glob("networks_forecast/*")}


def test_without_the_extra_the_study_and_the_policy_say_how_to_install_it(tmp_path):
    run = start(tmp_path, 200)
    script = (
        "import sys; sys.modules['jax'] = None\n"  # Python's mark of a module that cannot be had
        "from clv_tasks.adapters.run import Run\n"
        "from clv_tasks.neural.policy import LstmSales\n"
        "from clv_tasks.steps.study_networks import study_networks\n"
        "study_networks(Run.open(sys.argv[1]))\n"
        "LstmSales({}, 13).predict(None)"
    )
    command = [sys.executable, "-c", script, str(run.folder.path)]
    failure = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    assert "'.[neural]'" in run.folder.read_findings()["networks"].sentences[0]
    assert "ClvError: The policy `lstm` cannot run" in failure
    assert "'.[neural]'" in failure


@pytest.mark.servers
def test_the_weekly_mart_and_the_daily_ones_give_the_same_weeks(run):
    daily = read_daily_events(run)
    ids = daily[["customer_id"]].drop_duplicates()
    pd.testing.assert_frame_equal(
        with_weeks(ids, daily, TODAY), with_weeks(ids, read_weekly_events(run), TODAY)
    )


@pytest.mark.servers
def test_the_rfm_network_beats_next_step_equals_this_step(findings):
    errors = findings["networks"].tables["rfm_next_month"]
    assert len(errors) == 4
    assert (errors["RMSE of the RFM network"] < errors["RMSE of assuming no change"])[:3].all()


@pytest.mark.servers
def test_the_study_compares_four_models_and_keeps_the_training_curves(findings):
    errors = findings["networks"].tables["network_errors"].set_index("Model")
    assert list(errors.index) == ["Pareto/NBD", "Seasonal forecast", "LSTM", "RFM network"]
    by_customer = errors["RMSE of a customer's purchases"]
    assert (by_customer < 1.15 * by_customer["Pareto/NBD"]).all()
    for name in ("networks", "networks_forecast"):
        for network in ("lstm", "rfm_network"):
            curve = findings[name].curves[f"{network}.validation_loss"]
            assert min(curve) < curve[0]


@pytest.mark.servers
def test_the_customers_weeks_add_up_to_the_bases(run, findings):
    each = pd.read_csv(run.folder.path / "networks_forecast/lstm_by_customer.csv", index_col=0)
    base = findings["networks_forecast"].tables["lstm_by_week"].set_index("Week from")["Purchases"]
    assert len(each) == SAMPLE
    np.testing.assert_allclose(each.sum()[base.index], base, rtol=1e-3)


@pytest.mark.servers
def test_later_orders_do_not_reach_the_test_forecasts(study):
    from clv_tasks.neural import comparison

    snapshot = study.timeline.closed_by(TODAY)[-1]
    day, events, history = pd.Timestamp(snapshot.as_of), study.timeline.events, study.history.copy()
    brief = study.timeline.settings.neural.model_copy(update={"max_epochs": 1})
    settings = study.timeline.settings.model_copy(update={"neural": brief})
    history.loc[history["as_of_date"] > day, ["purchases", "gross_sales"]] *= 2

    def forecasts(events, history):
        known = replace(study.timeline, events=events, settings=settings).known_at(snapshot)
        both = comparison.by_lstm(known), comparison.by_rfm_network(known, history)
        return [each.net_sales for each in both]

    altered = forecasts(events[events["date"] < day], history)
    np.testing.assert_array_equal(forecasts(events, study.history), altered)


@pytest.mark.servers
@pytest.mark.usefixtures("findings")
def test_a_saved_rfm_network_forecasts_strangers_and_forgets_a_customer(run, study):
    from clv_tasks.neural.rfm import RfmNetwork

    saved = pd.read_csv(run.folder.path / "networks_forecast/rfm_by_customer.csv", dtype=str)
    network = RfmNetwork.from_files(saved_files(run))
    again = network.forecast(study.history)["purchases"]
    np.testing.assert_allclose(again, saved["purchases"].astype(float), atol=1e-4)

    person = study.history.loc[study.history["purchases"].idxmax(), "customer_id"]
    theirs = study.history[study.history["customer_id"] == person]
    as_known = network.forecast(theirs)["purchases"]
    as_stranger = network.forecast(theirs.assign(customer_id="new"))["purchases"]
    assert (as_stranger > theirs["purchases"].max()).all()
    assert not as_known.equals(as_stranger)

    for name in customer_files(run.folder):
        if name.startswith("networks"):
            remove_rows(run.folder, name, [person])
    forgetful = RfmNetwork.from_files(saved_files(run))
    assert person not in forgetful.known_ids
    np.testing.assert_allclose(forgetful.forecast(theirs)["purchases"], as_stranger, rtol=1e-6)


@pytest.mark.servers
def test_the_lstm_policy_is_backtested_and_scores_customers_outside_the_sample(run):
    backtest_policies(run)
    score_customers(run)
    backtest = pd.read_csv(run.folder.path / "backtest.csv").query("depth == 0.3")
    revenue = backtest.set_index("policy")["revenue"]
    assert revenue["lstm"] > 1.3 * revenue["random"]
    assert run.folder.read_json("champion.json")["champion"] == "lstm"

    scores = run.folder.read_table("forecast.parquet")
    outside = scores[~scores["customer_id"].isin(read_daily_events(run)["customer_id"])]
    assert len(outside) == CUSTOMERS - SAMPLE
    assert outside["expected_sales"].corr(outside["expected_purchases"], "spearman") > 0.6
