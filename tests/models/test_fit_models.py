"""The task, on a run folder that holds simulated marts."""

from datetime import date

import pandas as pd
import pytest

from clv_tasks.adapters.run import Request, Run
from clv_tasks.config.settings import Settings
from clv_tasks.errors import ClvError, NotEnoughData
from clv_tasks.models.customer_base import CustomerBaseModel
from clv_tasks.steps.fit_models import fit_models
from clv_tasks.windows import RunDates
from clv_tasks.workspace import Workspace

AS_OF = date(2024, 4, 1)


def make_run(root, features, snapshot=date(2024, 1, 1), **models):
    given = {"inputs": {"orders": {"path": "orders.csv"}}, "models": models}
    workspace = Workspace(root, Settings.model_validate(given))
    run = Run.create(workspace, Request(run_id="test", trigger=AS_OF))
    run.fix_dates(RunDates(AS_OF, AS_OF, AS_OF, "2024-04"))
    grouped = features.groupby(["x", "t_x", "tenure_weeks"]).size().rename("customers")
    days = pd.date_range(end="2024-03-31", periods=17).date
    marts = {
        "features": features,
        "fit_input": grouped.reset_index(),
        "history": features.assign(as_of_date=snapshot, outcome_purchases=features["later"]),
        "daily_sales": pd.DataFrame({"order_date": days, "repeat_purchases": range(17)}),
        # In another order than the features, and with knowledge of who buys again.
        "attributes": features[["customer_id"]].assign(keen=features["later"] > 0, age=None)[::-1],
    }
    for name, table in marts.items():
        run.folder.write_table(f"{name}.parquet", table)
    return run


def test_the_model_is_saved_and_its_fit_described(tmp_path, make_features):
    features = make_features(size=600)
    run = make_run(tmp_path, features)
    fit_models(run)
    saved = CustomerBaseModel.from_dict(run.folder.read_json("base_model.json"))
    assert saved == CustomerBaseModel.fit(features)
    finding = run.folder.read_findings()["fit"]
    assert [chart.table for chart in finding.charts] == [
        "frequency_counts",
        "weekly_tracking",
        "holdout",
    ]
    weeks = finding.tables["weekly_tracking"]
    assert weeks["Week ending"].tolist() == ["2024-03-17", "2024-03-24", "2024-03-31"]
    assert weeks["Actual"].tolist() == [0 + 1 + 2, sum(range(3, 10)), sum(range(10, 17))]
    expected = saved.score(features, 13)["expected_purchases"].sum()
    assert finding.metrics["model_purchases"] == pytest.approx(expected)
    assert not run.folder.has("fit/customer_intervals.csv")


def test_covariates_and_customer_intervals_come_from_the_settings(tmp_path, make_features):
    features = make_features(size=600)
    models = {"covariates": ["keen", "age"], "ridge": 2, "customer_intervals": True}
    run = make_run(tmp_path, features, compare_bg_nbd=False, **models)
    fit_models(run)
    finding = run.folder.read_findings()["fit"]
    assert run.folder.read_json("base_model.json")["purchases"]["report"]["ridge"] == 2
    assert any("Left out of the model: age" in sentence for sentence in finding.sentences)
    buying, leaving = finding.tables["covariate_effects"]["Multiplies it by"]
    assert buying > 1 > leaving and finding.metrics["covariates_p_value"] < 1e-6
    assert "BG/NBD" not in finding.tables["holdout"]
    intervals = pd.read_csv(run.folder.path / "fit/customer_intervals.csv")
    assert intervals["customer_id"].tolist() == features["customer_id"].tolist()


def test_what_the_orders_cannot_show_is_said(tmp_path, make_features):
    run = make_run(tmp_path, make_features(size=600, beta=1e30), snapshot=AS_OF)
    fit_models(run)
    said = " ".join(run.folder.read_findings()["fit"].sentences)
    assert "do not settle how soon customers stop buying" in said
    assert "past window is left out. It needs more than 3 months" in said


def test_thin_data_and_unknown_covariates_stop_the_run(tmp_path, make_features):
    run = make_run(tmp_path, make_features(size=40))
    with pytest.raises(NotEnoughData, match="40 customers"):
        fit_models(run)
    assert not run.folder.has("base_model.json")
    with pytest.raises(ClvError, match=r"names shoe_size.*Choose from: keen, age"):
        fit_models(make_run(tmp_path, make_features(), covariates=["shoe_size"]))
