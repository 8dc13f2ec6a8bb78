"""The default warehouse: one file in the workspace, and no server."""

from pathlib import Path

import duckdb
import pyarrow as pa

from clv_tasks.adapters.warehouse.base import (
    DbtTarget,
    FileLoader,
    Warehouse,
    WarehouseError,
    duckdb_settings,
)
from clv_tasks.errors import TransientError
from clv_tasks.inputs.sql import literal
from clv_tasks.inputs.summary import InputSummary
from clv_tasks.workspace import Workspace


class DuckDB(Warehouse):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.path = workspace.state / "warehouse.duckdb"
        self._connect()

    def _connect(self) -> None:
        try:
            self.con = duckdb.connect(self.path, config=duckdb_settings(self.workspace))
        except duckdb.IOException as error:
            raise TransientError(
                f"Cannot open {self.path}: {WarehouseError(error).cause} Close any program that "
                "has it open. If it is damaged, delete it: the next run rebuilds it."
            ) from None
        self.execute("set enable_progress_bar = false")

    def execute(self, sql: str) -> None:
        try:
            self.con.execute(sql)
        except duckdb.Error as error:
            raise WarehouseError(error) from None

    def fetch(self, sql: str) -> pa.Table:
        try:
            return self.con.sql(sql).to_arrow_table()
        except duckdb.Error as error:
            raise WarehouseError(error) from None

    def append(self, name: str, rows: pa.RecordBatch) -> None:
        self.con.register("appended", rows)
        self.execute(f"insert into {self.ours(name)} select * from appended")
        self.con.unregister("appended")

    def theirs(self, table: str) -> str:
        database = self.workspace.settings.warehouse.source_database
        if database is None:
            return super().theirs(table)
        path = literal(str(self.workspace.root / database))
        self.execute(f"attach if not exists {path} as source_database (read_only)")
        return f"source_database.{super().theirs(table)}"

    def tables(self) -> list[str]:
        return self.fetch(
            "select table_name from duckdb_tables() "
            f"where database_name = current_database() and schema_name = '{self.schema}'"
        )[0].to_pylist()

    def load_files(self, load: FileLoader, prefix: str) -> InputSummary:
        summary = load(self.con, self.schema)
        for name in summary.columns:
            self.replace(prefix + name, name)
        return summary

    def forget_deleted_rows(self) -> None:
        """DuckDB only marks rows as deleted, so their bytes go when the file is written anew."""
        fresh = self.scratch / "compacted.duckdb"
        self.execute(f"attach {literal(str(fresh))} as compacted")
        self.execute("copy from database warehouse to compacted")
        self.close()
        fresh.replace(self.path)
        self._connect()

    def export(self, query: str, key: list[str], path: Path) -> None:
        ordered = f"{query} order by {', '.join(key)}"
        self.execute(f"copy ({ordered}) to {literal(str(path))} (format parquet)")

    def dbt_target(self) -> DbtTarget:
        options = duckdb_settings(self.workspace) | {"preserve_insertion_order": False}
        # From dbt's folder: dbt-duckdb reads the path as a URL, and would stop at a # or a ?.
        path = f"../{self.path.name}"
        # One model at a time: DuckDB spreads each over every core, within one memory limit.
        output = {"type": "duckdb", "path": path, "threads": 1, "config_options": options}
        return DbtTarget(output | {"schema": self.schema})

    def close(self) -> None:
        self.con.close()
