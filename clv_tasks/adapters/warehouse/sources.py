"""Inputs declared as `table:`. They are only ever selected from."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.warehouse.base import Warehouse, WarehouseError
from clv_tasks.adapters.warehouse.connect import open_warehouse
from clv_tasks.config.inputs import Inputs
from clv_tasks.errors import ClvError
from clv_tasks.inputs.load import load_suppressions
from clv_tasks.workspace import Workspace


def read_suppressions(workspace: Workspace) -> pd.DataFrame:
    """The suppressions as they are now, not as they were when a run loaded them."""
    inputs, secret = workspace.settings.inputs, Ledger.open(workspace).secret
    if not any(source.table for source in (inputs.customers, inputs.suppressions_source) if source):
        return load_suppressions(inputs, workspace.root, secret)
    with (
        open_warehouse(workspace) as warehouse,
        TemporaryDirectory(dir=warehouse.scratch) as folder,
    ):
        return load_suppressions(as_files(warehouse, Path(folder)), workspace.root, secret)


def as_files(warehouse: Warehouse, folder: Path) -> Inputs:
    """The inputs, with tables of customers and suppressions copied to files in `folder`.

    Households are matched outside the warehouse in any case, and this way a table's flags and
    ids are read by the same rules as a file's.
    """
    inputs, copies = warehouse.workspace.settings.inputs, {}
    for name in ("customers", "suppressions"):
        source = inputs.sources.get(name)
        if source and source.table:
            path = folder / f"{name}_table.parquet"
            relation, _ = describe(warehouse, name, source.table)
            pq.write_table(warehouse.fetch(f"select * from {relation}"), path)
            copies[name] = source.model_copy(update={"table": None, "path": (str(path),)})
    return inputs.model_copy(update=copies)


def describe(warehouse: Warehouse, name: str, table: str) -> tuple[str, pa.Schema]:
    if table.lower().split(".")[-2:-1] == [warehouse.schema.lower()]:
        raise ClvError(
            f"inputs.{name}.table is in the schema {warehouse.schema}, which each run rewrites. "
            "Move the table, or set warehouse.schema_name to another name."
        )
    try:
        relation = warehouse.theirs(table)
        return relation, warehouse.columns(relation)
    except WarehouseError as error:
        raise ClvError(
            f"Cannot read {table}, the table of inputs.{name}: {error.cause} "
            "Give its name as the warehouse spells it, and check that this user may read it."
        ) from None
