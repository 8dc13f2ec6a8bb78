"""Tell dbt about a run, and copy what it builds into the run folder."""

import shutil
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.run import Run
from clv_tasks.adapters.warehouse.base import Warehouse
from clv_tasks.adapters.warehouse.loading import RAW, named_covariates
from clv_tasks.errors import ClvError
from clv_tasks.inputs.columns import CONTACT
from clv_tasks.windows import history_dates

# Each mart's key, by which its file is sorted.
MARTS = {
    "features": ["customer_id"],
    "history": ["customer_id", "as_of_date"],
    "test_features": ["customer_id", "as_of_date"],
    "fit_input": ["x", "t_x", "tenure_weeks"],
    "attributes": ["customer_id"],
    "purchases": ["customer_id", "order_date"],
    "sample_mailings": ["customer_id", "mail_date", "holdout", "cost"],
    "weekly_counts": ["customer_id", "week_start"],
    "daily_sales": ["order_date"],
    "responses": ["campaign", "source", "customer_id"],
    "last_mailed": ["customer_id"],
}

LEDGER_COLUMNS = pa.schema(
    {
        **dict.fromkeys(["customer_id", "campaign", "household"], pa.string()),
        "mail_date": pa.date32(),
        **dict.fromkeys(["holdout", "below_cut", "is_addressee"], pa.bool_()),
        "band": pa.int64(),
        **dict.fromkeys(
            ["probability", "expected_sales", "expected_order_value", "cost"], pa.float64()
        ),
    }
)


def unneeded_marts(run: Run) -> list[str]:
    """Only the sequence models read weekly counts."""
    return [] if run.request.dag == "study" or _uses_lstm(run) else ["weekly_counts"]


def _uses_lstm(run: Run) -> bool:
    targeting = run.settings.targeting
    return "lstm" in {targeting.policy, *targeting.extra_policies}


def dbt_variables(run: Run) -> dict[str, Any]:
    settings, given = run.settings, run.folder.read_json("inputs.json")["columns"]
    return {
        "margin": settings.economics.margin,
        "piece_cost": settings.economics.piece_cost,
        "horizon_months": settings.horizon_months,
        "response_days": settings.lift.response_days,
        "sample_customers": settings.warehouse.sample_customers,
        "seed": settings.seed,
        "has_categories": "category" in given["orders"],
        "has_mailings": "mailings" in given,
        "weeks_for_everyone": _uses_lstm(run),
        "covariates": named_covariates(settings),
    }


def put_run_tables(warehouse: Warehouse, run: Run) -> None:
    dates, settings = run.dates, run.settings
    rest_end = dates.mail_date + timedelta(days=settings.mailing.rest_days)
    assignments = Ledger.open(run.workspace).assignments()[LEDGER_COLUMNS.names]
    tables = {
        "run": {"as_of_date": [dates.as_of], "campaign": [dates.campaign], "rest_end": [rest_end]},
        "history_dates": {"as_of_date": history_dates(dates.as_of, run.first_order_date)},
        "main_group": {"category": pa.array(_main_group(warehouse), pa.string())},
        "ledger": pa.Table.from_pandas(assignments, preserve_index=False).cast(LEDGER_COLUMNS),
    }
    for name, rows in tables.items():
        warehouse.put(RAW + name, pa.table(rows))


def _main_group(warehouse: Warehouse) -> list[str]:
    """The categories of `warehouse.main_group`, as the orders spell them."""
    wanted = {name.casefold() for name in warehouse.workspace.settings.warehouse.main_group}
    if not wanted:
        return []
    sold = warehouse.fetch(f"select distinct category from {warehouse.ours(RAW + 'orders')}")
    found = [name for name in sold[0].drop_null().to_pylist() if name.casefold() in wanted]
    if unknown := sorted(wanted - {name.casefold() for name in found}):
        raise ClvError(
            f"warehouse.main_group names {unknown[0]}, and no order has that category. "
            "Correct or remove it."
        )
    return found


def export_marts(warehouse: Warehouse, run: Run) -> None:
    exports = {
        name: (f"select * from {warehouse.ours(name)}", key)
        for name, key in MARTS.items()
        if name not in unneeded_marts(run)
    }
    # Names and addresses go around dbt, so that no model, test or log of its can show one.
    suppressions = warehouse.ours(RAW + "suppressions")
    exports["suppressions"] = f"select * from {suppressions}", warehouse.columns(suppressions).names
    if "customers" in run.folder.read_json("inputs.json")["columns"]:
        contacts = (
            f"select customer_id, {', '.join(CONTACT)} from {warehouse.ours(RAW + 'customers')}"
        )
        exports["contacts"] = contacts, ["customer_id"]
    with TemporaryDirectory(dir=warehouse.scratch) as folder:
        path = Path(folder) / "mart.parquet"
        for name, (query, key) in exports.items():
            warehouse.export(query, key, path)
            with path.open("rb") as local, run.folder.writing(f"{name}.parquet") as file:
                shutil.copyfileobj(local, file)
