"""What benchmarks/pipeline.py runs beside the DAG, each in a process of its own."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import clv_tasks  # noqa: F401  (turns the libraries' telemetry off)


def lifetimes() -> None:
    """The quickstart: summarise the log, fit Pareto/NBD and Gamma/Gamma, and score once."""
    import pandas as pd
    from lifetimes import GammaGammaFitter, ParetoNBDFitter
    from lifetimes.utils import summary_data_from_transaction_data

    orders = pd.read_csv("orders.csv", usecols=["customer_id", "order_date", "amount"])
    summary = summary_data_from_transaction_data(
        orders[orders["amount"] > 0], "customer_id", "order_date", "amount"
    )
    history = summary["frequency"], summary["recency"], summary["T"]
    purchases = ParetoNBDFitter().fit(*history)
    repeaters = summary[summary["frequency"] > 0]
    spend = GammaGammaFitter().fit(repeaters["frequency"], repeaters["monetary_value"])
    spend.customer_lifetime_value(purchases, *history, summary["monetary_value"], time=3)


def startup() -> None:
    """Each tool doing nothing, in a new workspace: one empty task, model, rule and MLflow run."""
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        _empty_dag(Path(scratch))
        _empty_dbt_project()

        import great_expectations as gx
        import mlflow
        import pandas as pd

        source = gx.get_context(mode="ephemeral").data_sources.pandas_default
        batch = source.read_dataframe(pd.DataFrame({"a": [1]}))
        assert batch.validate(gx.expectations.ExpectColumnValuesToNotBeNull(column="a")).success
        mlflow.set_tracking_uri("sqlite:///mlflow.db")
        with mlflow.start_run():
            mlflow.log_metric("one", 1)


def _empty_dag(home: Path) -> None:
    os.environ.update(AIRFLOW_HOME=str(home), AIRFLOW__CORE__LOAD_EXAMPLES="false")
    file = home / "dags" / "empty.py"
    file.parent.mkdir()
    file.write_text(
        "from airflow.sdk import DAG, task\n"
        "with DAG('empty') as dag:\n"
        "    task(lambda: None, task_id='nothing')()\n"
    )
    import runpy

    from airflow.utils.db import initdb

    initdb()
    assert runpy.run_path(str(file))["dag"].test().state == "success"


def _empty_dbt_project() -> None:
    Path("models").mkdir()
    Path("models/one.sql").write_text("select 1 as one")
    Path("dbt_project.yml").write_text("{name: empty, profile: empty}")
    Path("profiles.yml").write_text("empty: {target: a, outputs: {a: {type: duckdb, path: a.db}}}")
    subprocess.run([Path(sys.executable).with_name("dbt"), "build"], check=True)


def simulate(folder: str, customers: str, seed: str) -> None:
    from clv_tasks.simulation.files import write_retailer

    write_retailer(Path(folder), int(customers), int(seed))


if __name__ == "__main__":
    {job.__name__: job for job in (lifetimes, startup, simulate)}[sys.argv[1]](*sys.argv[2:])
