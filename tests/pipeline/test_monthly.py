"""The monthly DAG from end to end, through `clv run`."""

import hashlib
import json
import shutil
from pathlib import Path

import mlflow
import pandas as pd
import pytest

from clv_tasks.adapters.tracking import Tracker
from clv_tasks.workspace import Workspace


@pytest.fixture(scope="module")
def shop(new_shop):
    return new_shop()


@pytest.fixture(scope="module")
def result(shop):
    return shop.clv("run")


@pytest.fixture(scope="module")
def tracker(shop, result):
    return Tracker.open(Workspace.open(shop.config))


def test_the_vendor_gets_the_customers_marked_mail(shop, result):
    assert result["status"] == "published"
    sent = shop.root / "outbox" / result["campaign"]
    pieces = pd.read_csv(sent / "mail_list.csv", dtype=str)
    scores = pd.read_parquet(Path(result["run_dir"]) / "scores.parquet")

    assert set(pieces["customer_id"]) == set(scores.query("decision == 'mail'")["customer_id"])
    assert len(pieces) == result["pieces"] > 0
    assert set(pieces) & set(scores) == {"customer_id"}
    checksum = hashlib.sha256((sent / "mail_list.csv").read_bytes()).hexdigest()
    assert checksum in (sent / "manifest.json").read_text()


def test_the_registered_model_loads_by_alias_and_gives_the_same_scores(shop, result, tracker):
    run_dir = Path(result["run_dir"])
    model = mlflow.pyfunc.load_model("models:/clv@champion")
    scores = model.predict(pd.read_parquet(run_dir / "features.parquet"))

    columns = ["p_alive", "expected_sales", "clv", "score"]
    forecast = pd.read_parquet(run_dir / "forecast.parquet")
    pd.testing.assert_frame_equal(scores[columns], forecast[columns])
    assert not list((shop.root / ".clv" / "mlflow").rglob("*.pkl"))


def test_mlflow_has_the_settings_the_fingerprint_and_the_results(result, tracker):
    name = Path(result["run_dir"]).name
    [run] = tracker.client.search_runs([tracker.experiment_id], f"run_name = '{name}'")
    inputs = json.loads((Path(result["run_dir"]) / "inputs.json").read_text())

    assert run.info.status == "FINISHED"
    assert run.data.params["economics.piece_cost"] == "0.75"
    assert run.data.tags["input_fingerprint"] == inputs["fingerprint"]
    assert run.data.metrics["pieces"] == result["pieces"]
    assert "report.html" in [file.path for file in tracker.client.list_artifacts(run.info.run_id)]


def test_no_address_or_email_reaches_a_log_or_a_report(shop, result):
    customers = pd.read_csv(shop.root / "customers.csv", dtype=str)
    private = [*customers["address1"].dropna()[::20], *customers["email"].dropna()[::20]]
    patterns = [".clv/logs/*", ".clv/airflow*/**/*", ".clv/mlflow*", ".clv/mlflow/**/*"]
    patterns += ["runs/*/checks/*", "runs/*/report.html"]
    files = [file for pattern in patterns for file in shop.root.glob(pattern) if file.is_file()]

    assert len(files) > 10
    for file in files:
        content = file.read_bytes()
        assert not [value for value in private if value.encode() in content], file


def test_a_second_run_sends_nothing_and_leaves_the_alias(shop, result, tracker):
    before = shop.outbox()
    again = shop.clv("run")

    assert again["status"] == "already_published"
    assert shop.outbox() == before
    assert int(tracker.client.get_model_version_by_alias("clv", "champion").version) == 1


@pytest.mark.parametrize(
    ("name", "extra_line", "cause"),
    [("orders.csv", "1,2\n", "orders.csv"), ("do_not_mail.csv", None, "do_not_mail.csv")],
    ids=["corrupt", "missing"],
)
def test_a_bad_input_leaves_the_outbox_alone_and_says_why(
    shop, result, tracker, name, extra_line, cause
):
    before, file = shop.outbox(), shop.root / name
    original = file.read_text()
    file.write_text(original + extra_line) if extra_line else file.unlink()
    failed = shop.attempt("run", "--campaign", "other")
    file.write_text(original)

    assert (failed.returncode, failed.stdout) == (1, "")
    assert cause in failed.stderr and "Traceback" not in failed.stderr
    assert shop.outbox() == before
    latest = tracker.client.search_runs([tracker.experiment_id])[0]
    assert (latest.info.status, latest.data.tags["failed_task"]) == ("FAILED", "load_inputs")


def test_a_copied_workspace_keeps_its_artifacts_to_itself(shop, result, tracker, tmp_path):
    same_place = Tracker.open(Workspace.open(shop.config))
    assert same_place.experiment_id == tracker.experiment_id

    shutil.copytree(shop.root, tmp_path / "copy")
    copied = Tracker.open(Workspace.open(tmp_path / "copy" / "clv.yml"))
    location = copied.client.get_experiment(copied.experiment_id).artifact_location
    assert location.startswith((tmp_path / "copy").as_uri())


def test_a_command_that_ends_on_a_parquet_read_exits_cleanly(shop, result, monkeypatch):
    """With threads, Arrow aborted about half of such processes when it was given a Python file."""
    monkeypatch.delenv("OMP_NUM_THREADS")
    scores = pd.read_parquet(Path(result["run_dir"]) / "scores.parquet")
    for row in scores.groupby("decision").head(2).itertuples():
        explained = shop.clv("explain", row.customer_id, "--run", Path(result["run_dir"]).name)
        assert (explained["decision"], explained["reason"]) == (row.decision, row.reason)
