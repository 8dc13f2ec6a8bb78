"""Build the marts with dbt, and copy them into the run folder."""

import pandas as pd

from clv_tasks.adapters.dbt import run_dbt
from clv_tasks.adapters.lock import workspace_lock
from clv_tasks.adapters.run import Run
from clv_tasks.adapters.warehouse.base import Warehouse
from clv_tasks.adapters.warehouse.connect import open_warehouse
from clv_tasks.adapters.warehouse.loading import require_loaded_by
from clv_tasks.adapters.warehouse.marts import (
    dbt_variables,
    export_marts,
    put_run_tables,
    unneeded_marts,
)
from clv_tasks.findings import Finding


def build_features(run: Run) -> None:
    workspace = run.workspace
    # Unit tests and the thorough data tests check the SQL, which does not change between runs.
    command = ["build", "--exclude", "test_type:unit", "tag:thorough", *unneeded_marts(run)]
    with workspace_lock(workspace):
        with open_warehouse(workspace) as warehouse:
            require_loaded_by(warehouse, run)
            put_run_tables(warehouse, run)
            target = warehouse.dbt_target()
        run_dbt(command, target, dbt_variables(run), workspace.state / "dbt")
        with open_warehouse(workspace) as warehouse:
            export_marts(warehouse, run)
            run.folder.write_finding("customers", _who_is_scored(warehouse, run))


def _who_is_scored(warehouse: Warehouse, run: Run) -> Finding:
    rows = warehouse.fetch(
        f"select status, count(*) as customers from {warehouse.ours('buyers')} group by status"
    ).to_pylist()
    counts = pd.Series({row["status"]: row["customers"] for row in rows}, dtype=int).sort_index()
    scored, sample = int(counts.get("scored", 0)), run.settings.warehouse.sample_customers
    sentences = [
        f"Of {counts.sum():,} customers in the orders, {scored:,} are scored "
        f"as of {run.dates.as_of}."
    ]
    if scored > sample:
        sentences.append(f"Backtests and lifetime analyses use a random sample of {sample:,}.")
    table = pd.DataFrame({"Status": counts.index, "Customers": counts.to_numpy()})
    return Finding(
        "Who is scored", sentences, {"customer_status": table}, metrics={"scored_customers": scored}
    )
