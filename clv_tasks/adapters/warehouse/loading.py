"""Bring the inputs into the warehouse: all of them, or none."""

import hashlib
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa

from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.run import Run
from clv_tasks.adapters.warehouse.base import Warehouse, arrow_type
from clv_tasks.adapters.warehouse.erasing import STAMP, leave_out_erased
from clv_tasks.adapters.warehouse.event_tables import load_event_table
from clv_tasks.adapters.warehouse.sources import as_files
from clv_tasks.config.settings import Settings
from clv_tasks.errors import ClvError
from clv_tasks.inputs.agreement import LOOSE_ID
from clv_tasks.inputs.columns import TABLES
from clv_tasks.inputs.load import load_files
from clv_tasks.inputs.summary import InputSummary
from clv_tasks.mailing.suppression import profiling_objectors

RAW, INCOMING = "raw_", "incoming_"

# What the attributes mart holds without being asked.
_ATTRIBUTES = {
    *("customer_id", "loyalty_card", "income", "age", "population_density", "share_of_wallet"),
    *("first_order_value", "first_order_lines", "first_order_categories", "first_category"),
}


@dataclass(frozen=True)
class Loaded:
    summary: InputSummary
    order_days: pd.DataFrame
    objectors: int


def named_covariates(settings: Settings) -> list[str]:
    return sorted(set(settings.models.covariates) - _ATTRIBUTES)


def load(warehouse: Warehouse, run: Run) -> Loaded:
    """The new tables are built beside the old, and take their place only when all are whole."""
    _claim_schema(warehouse)
    ledger, names = Ledger.open(run.workspace), [*TABLES, "objectors", "load"]
    try:
        summary = _load_sources(warehouse, run, ledger.secret)
        erased = leave_out_erased(warehouse, INCOMING, ledger.erasures(), ledger.secret)
        order_days = _order_days(warehouse)
        if erased or run.settings.inputs.orders.table:
            summary = _with_totals(summary, warehouse, order_days)
        objectors = _objectors(warehouse, ledger.secret)
        warehouse.put(INCOMING + "objectors", objectors)
        warehouse.put(INCOMING + "load", pa.table({"run_id": [run.request.run_id]}))
        with warehouse.transaction():
            # Spark has no transactions. A swap cut short there leaves no run's stamp to trust.
            warehouse.put(STAMP, pa.table({"run_id": [""]}))
            for name in names:
                warehouse.replace(RAW + name, INCOMING + name)
    except ClvError:
        for name in names:
            warehouse.drop(INCOMING + name)
        raise
    return Loaded(summary, order_days, objectors.num_rows)


def require_loaded_by(warehouse: Warehouse, run: Run) -> None:
    stamp = f"select run_id from {warehouse.ours(STAMP)}"
    loaded_by = warehouse.fetch(stamp)[0].to_pylist() if STAMP in warehouse.tables() else []
    if loaded_by != [run.request.run_id]:
        raise ClvError(
            "The warehouse no longer holds this run's inputs, because another run has loaded its "
            "own. Start this run again from its first task."
        )


def _claim_schema(warehouse: Warehouse) -> None:
    """Names such as `features` are common, so a schema in someone else's use is refused."""
    warehouse.create_schema()
    tables = warehouse.tables()
    if STAMP in tables or INCOMING + "load" in tables:
        return
    if tables:
        raise ClvError(
            f"The schema {warehouse.schema} holds tables that clv did not make. "
            "Give clv a schema of its own in warehouse.schema_name, or in the dbt profile."
        )
    warehouse.put(STAMP, pa.table({"run_id": [""]}))


def _load_sources(warehouse: Warehouse, run: Run, secret: bytes) -> InputSummary:
    workspace, today = run.workspace, run.request.trigger
    with TemporaryDirectory(dir=warehouse.scratch) as folder:
        inputs = as_files(warehouse, Path(folder))
        loader = partial(
            load_files,
            inputs=inputs,
            root=workspace.root,
            secret=secret,
            today=today,
            extra_columns=named_covariates(run.settings),
        )
        summary = warehouse.load_files(lambda con, schema: loader(con, schema=schema), INCOMING)
    for name, source in inputs.sources.items():
        if source.table:
            summary = load_event_table(warehouse, name, INCOMING + name, summary, secret, today)
    if "customers" not in summary.columns and (covariates := named_covariates(run.settings)):
        raise ClvError(
            f"models.covariates names {covariates[0]}, and there is no customers input to take it "
            "from. Declare inputs.customers, or remove the covariate."
        )
    for name in TABLES.keys() - summary.columns.keys():
        columns = pa.schema({column: arrow_type(kind) for column, kind in TABLES[name].items()})
        warehouse.put(INCOMING + name, columns.empty_table())
    if any(source.table for source in inputs.sources.values()):
        for name in sorted(summary.columns.keys() - {"orders"}):
            _check_ids(warehouse, name)
    return summary


def _check_ids(warehouse: Warehouse, name: str) -> None:
    """A table's integer 7 and a file's 007 would leave someone who opted out unsuppressed."""
    orders, customers, other = (
        f"select distinct customer_id from {warehouse.ours(INCOMING + table)}"
        for table in ("orders", "customers", name)
    )
    known = orders if name == "customers" else f"{orders} union distinct {customers}"
    unknown = f"select {LOOSE_ID} from ({other} except distinct ({known})) as strangers"
    unlisted = f"select {LOOSE_ID} from (({known}) except distinct {other}) as others"
    if alike := warehouse.count(f"({unknown} intersect distinct {unlisted}) as alike"):
        raise ClvError(
            f"{alike:,} customer ids in the {name} nearly match those in the orders. They differ "
            "only in leading zeros, letter case, commas or spaces. Write them the same way in both."
        )
    must_meet = name != "suppressions" and warehouse.count(f"({other}) as listed")
    if must_meet and not warehouse.count(f"({other} intersect distinct {orders}) as shared"):
        raise ClvError(
            f"No customer id in the {name} is in the orders. Under inputs.{name}, name the "
            "column that has the orders' ids, as in `columns: {customer_id: NAME}`."
        )


def _order_days(warehouse: Warehouse) -> pd.DataFrame:
    def total(amount: str) -> str:
        exact = f"cast(greatest({amount}, 0) as decimal(18, 4))"
        return f"cast(sum({exact}) as {warehouse.float_type})"

    days = warehouse.fetch(
        "select order_date, count(*) as lines, count(distinct customer_id) as customers, "
        f"{total('amount')} as gross_sales, {total('-amount')} as returns "
        f"from {warehouse.ours(INCOMING + 'orders')} group by order_date order by order_date"
    ).to_pandas()
    if not days["gross_sales"].any():
        raise ClvError(
            "The orders have no purchase to use. "
            "They need a customer, a past date and a positive amount."
        )
    return days


def _with_totals(summary: InputSummary, warehouse: Warehouse, days: pd.DataFrame) -> InputSummary:
    """The totals of the orders as they stand in the warehouse, after any erasures."""
    counts = warehouse.fetch(
        "select count(*) as everyone, count(case when largest > 0 then 1 end) as buyers from "
        f"(select max(amount) as largest from {warehouse.ours(INCOMING + 'orders')} "
        "group by customer_id) as customers"
    )
    everyone, buyers = (column[0].as_py() for column in counts.columns)
    used = int(days["lines"].sum())
    erased = {"erased": summary.rows_used - used} if used < summary.rows_used else {}
    digest = hashlib.sha256((summary.fingerprint + days.to_csv()).encode())
    return replace(
        summary,
        customers=buyers,
        customers_without_purchase=everyone - buyers,
        gross_sales=round(float(days["gross_sales"].sum()), 2),
        returns=round(float(days["returns"].sum()), 2),
        first_date=days["order_date"].iloc[0],
        last_date=days["order_date"].iloc[-1],
        rows_used=used,
        excluded=summary.excluded | erased,
        fingerprint=digest.hexdigest()[:16],
    )


def _objectors(warehouse: Warehouse, secret: bytes) -> pa.Table:
    ids: set[str] = set()
    objections = warehouse.fetch(
        f"select * from {warehouse.ours(INCOMING + 'suppressions')} "
        "where lower(reason) like '%profil%'"
    )
    if objections.num_rows:
        identifiers = ", ".join(name for name in objections.column_names if name != "reason")
        customers = warehouse.ours(INCOMING + "customers")
        contacts = warehouse.fetch(f"select {identifiers} from {customers}")
        ids = profiling_objectors(contacts.to_pandas(), objections.to_pandas(), secret)
    return pa.table({"customer_id": pa.array(ids, pa.string())})
