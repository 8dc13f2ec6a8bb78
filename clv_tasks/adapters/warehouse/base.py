"""What the steps need of a warehouse, and the parts that plain SQL gives on every engine."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from clv_tasks.errors import ClvError
from clv_tasks.inputs.summary import InputSummary
from clv_tasks.workspace import Workspace

# Fills a DuckDB schema with a clean table for each input file.
FileLoader = Callable[[duckdb.DuckDBPyConnection, str], InputSummary]

_UPLOAD_ROWS = 500_000


class WarehouseError(ClvError):
    """The engine refused a statement."""

    def __init__(self, error: Exception | str) -> None:
        # Later lines quote the statement or a row, and a row may hold an address.
        self.cause = str(error).strip().partition("\n")[0]
        super().__init__(f"The warehouse refused a statement: {self.cause}")


@dataclass(frozen=True)
class DbtTarget:
    """How dbt reaches the warehouse. Secrets travel in the environment, never in a file."""

    output: dict[str, Any] | None = None  # for a profile that we write
    arguments: list[str] = field(default_factory=list)  # for one of the user's
    environment: dict[str, str] = field(default_factory=dict)


def duckdb_settings(workspace: Workspace) -> dict[str, Any]:
    return {
        "memory_limit": f"{workspace.settings.warehouse.memory_mb}MB",
        "temp_directory": str(workspace.state / "spill"),
        "autoinstall_known_extensions": False,
    }


def arrow_type(sql_type: str) -> pa.DataType:
    """The Arrow type for the name that an engine or a driver gives a column's type."""
    families = (
        (("interval",), pa.string()),
        (("timestamp", "datetime"), pa.timestamp("us")),
        (("date",), pa.date32()),
        (("bool",), pa.bool_()),
        (("int",), pa.int64()),
        (("float", "double", "real", "decimal", "numeric", "number"), pa.float64()),
    )
    name = sql_type.lower()
    return next((kind for words, kind in families if any(w in name for w in words)), pa.string())


class Warehouse(ABC):
    """One schema of ours in an engine. Nothing outside that schema is ever written."""

    text_type = "text"
    float_type = "double precision"
    quote_mark = '"'

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.schema = workspace.settings.warehouse.schema_name
        # A killed task may have left addresses here, out of `clv forget`'s sight.
        self.scratch = workspace.state / "scratch"
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()

    @abstractmethod
    def execute(self, sql: str) -> None: ...

    @abstractmethod
    def fetch(self, sql: str) -> pa.Table: ...

    @abstractmethod
    def append(self, name: str, rows: pa.RecordBatch) -> None: ...

    @abstractmethod
    def dbt_target(self) -> DbtTarget: ...

    @abstractmethod
    def close(self) -> None: ...

    def quote(self, identifier: str) -> str:
        mark = self.quote_mark
        return mark + identifier.replace(mark, mark * 2) + mark

    def ours(self, name: str) -> str:
        return f"{self.quote(self.schema)}.{self.quote(name)}"

    def theirs(self, table: str) -> str:
        """The relation behind a `table:` in clv.yml."""
        return ".".join(map(self.quote, table.split(".")))

    def columns(self, relation: str) -> pa.Schema:
        return self.fetch(f"select * from {relation} limit 0").schema

    def count(self, relation: str) -> int:
        return int(self.fetch(f"select count(*) as n from {relation}")[0][0].as_py())

    def tables(self) -> list[str]:
        """The stored tables of our schema, without its views."""
        return self.fetch(
            "select table_name from information_schema.tables "
            f"where table_schema = '{self.schema}' and table_type = 'BASE TABLE'"
        )[0].to_pylist()

    def create_schema(self) -> None:
        self.execute(f"create schema if not exists {self.quote(self.schema)}")

    def use_time_zone(self, zone: str) -> None:
        self.execute(f"set time zone '{zone}'")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.execute("begin")
        try:
            yield
        except BaseException:
            self.execute("rollback")
            raise
        self.execute("commit")

    def drop(self, name: str) -> None:
        # The only dependents are the views that dbt builds anew in each run.
        self.execute(f"drop table if exists {self.ours(name)} cascade")

    def replace(self, name: str, replacement: str) -> None:
        self.drop(name)
        self.execute(f"alter table {self.ours(replacement)} rename to {self.quote(name)}")

    def create(self, name: str, query: str) -> None:
        self.drop(name)
        self.execute(f"create table {self.ours(name)} as {query}")

    def sql_type(self, kind: pa.DataType) -> str:
        names = {
            pa.date32(): "date",
            pa.bool_(): "boolean",
            pa.int64(): "bigint",
            pa.float64(): self.float_type,
            pa.string(): self.text_type,
        }
        return names[kind]

    def put(self, name: str, rows: pa.Table | pa.RecordBatchReader) -> None:
        """Make a table of these rows, in place of any of that name."""
        columns = ", ".join(f"{self.quote(c.name)} {self.sql_type(c.type)}" for c in rows.schema)
        self.drop(name)
        self.execute(f"create table {self.ours(name)} ({columns})")
        for batch in rows.to_batches(_UPLOAD_ROWS) if isinstance(rows, pa.Table) else rows:
            self.append(name, batch)

    def load_files(self, load: FileLoader, prefix: str) -> InputSummary:
        """Files are always read by DuckDB, so every engine gets the same rows from them."""
        with (
            TemporaryDirectory(dir=self.scratch) as folder,
            duckdb.connect(
                f"{folder}/scratch.duckdb", config=duckdb_settings(self.workspace)
            ) as con,
        ):
            summary = load(con, "files")
            for name in summary.columns:
                self.put(prefix + name, con.table(f"files.{name}").to_arrow_reader(_UPLOAD_ROWS))
        return summary

    def delete_matches(self, name: str, column: str, values: str) -> None:
        """Delete the rows whose `column` is in the one-column table `values`."""
        self.execute(
            f"delete from {self.ours(name)} where {column} in (select * from {self.ours(values)})"
        )

    def forget_deleted_rows(self) -> None:  # noqa: B027
        """Servers reclaim the space themselves."""

    def export(self, query: str, key: list[str], path: Path) -> None:
        """Sorted here, because a server's order of text depends on its collation."""
        pq.write_table(self.fetch(query).sort_by([(column, "ascending") for column in key]), path)
