"""Take people out of our tables."""

from collections.abc import Iterable

import pandas as pd
import pyarrow as pa

from clv_tasks.adapters.warehouse.base import Warehouse
from clv_tasks.adapters.warehouse.connect import open_warehouse
from clv_tasks.mailing.suppression import erased_people
from clv_tasks.workspace import Workspace

STAMP = "raw_load"  # names the run that loaded last, and marks the schema as ours


def erase_customer(workspace: Workspace, customer_id: str) -> None:
    """Remove a person from every table of ours. Source tables are the user's to erase."""
    with open_warehouse(workspace) as warehouse:
        tables = warehouse.tables()
        if STAMP not in tables:
            return
        if "raw_suppressions" in tables:
            _delete_suppressions_by_email(warehouse, customer_id)
        keyed = [t for t in tables if "customer_id" in warehouse.columns(warehouse.ours(t)).names]
        delete_values(warehouse, keyed, "customer_id", [customer_id])
        warehouse.forget_deleted_rows()


def leave_out_erased(warehouse: Warehouse, prefix: str, erasures: set[str], secret: bytes) -> int:
    """Remove forgotten people from freshly loaded inputs. Returns how many accounts went."""
    if not erasures:
        return 0
    orders, customers, mailings, suppressions = tables = [
        prefix + name for name in ("orders", "customers", "mailings", "suppressions")
    ]
    no_email = f"cast(null as {warehouse.text_type})"
    people = warehouse.fetch(
        f"select customer_id, max(email) as email from ("
        f"select customer_id, email from {warehouse.ours(customers)} "
        f"union all select distinct customer_id, {no_email} from {warehouse.ours(orders)} "
        f"union all select distinct customer_id, {no_email} from {warehouse.ours(mailings)}"
        ") as seen group by customer_id"
    ).to_pandas()
    listed = warehouse.fetch(
        f"select customer_id, email from {warehouse.ours(suppressions)}"
    ).to_pandas()
    gone, unlisted = (frame[erased_people(frame, erasures, secret)] for frame in (people, listed))
    ids = pd.concat([gone["customer_id"], unlisted["customer_id"]]).dropna()
    delete_values(warehouse, tables, "customer_id", ids)
    delete_values(warehouse, [suppressions], "email", unlisted["email"].dropna())
    if len(gone) or len(unlisted):
        warehouse.forget_deleted_rows()
    return len(gone)


def delete_values(
    warehouse: Warehouse, tables: list[str], column: str, values: Iterable[str]
) -> None:
    """The values travel as a table, so that they never appear in a statement or its log."""
    doomed = pa.table({"doomed": pa.array(list(values), pa.string())})
    if doomed.num_rows:
        warehouse.put("doomed", doomed)
        for table in tables:
            warehouse.delete_matches(table, column, "doomed")
        warehouse.drop("doomed")


def _delete_suppressions_by_email(warehouse: Warehouse, customer_id: str) -> None:
    pairs = warehouse.fetch(
        "select customers.customer_id, listed.email "
        f"from {warehouse.ours('raw_suppressions')} as listed "
        f"inner join {warehouse.ours('raw_customers')} as customers "
        "on lower(listed.email) = lower(customers.email)"
    ).to_pandas()
    emails = pairs["email"][pairs["customer_id"] == customer_id]
    delete_values(warehouse, ["raw_suppressions"], "email", emails)
