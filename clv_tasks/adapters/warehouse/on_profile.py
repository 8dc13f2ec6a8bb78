"""Any other warehouse, through the user's dbt profile and its adapter."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import pyarrow as pa
from dbt.adapters.factory import FACTORY
from dbt.cli.main import dbtRunner
from dbt_common.exceptions import DbtBaseException

from clv_tasks.adapters.dbt import project_arguments
from clv_tasks.adapters.warehouse.base import DbtTarget, Warehouse, WarehouseError, arrow_type
from clv_tasks.errors import ClvError
from clv_tasks.workspace import Workspace

_INSERT_ROWS = 1000


class DbtProfile(Warehouse):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        # Parsing is dbt's way to read a profile and set up its adapter.
        arguments = project_arguments(self.dbt_target(), workspace.state / "dbt_adapter")
        parsed = dbtRunner().invoke(["parse", *arguments, "--log-level", "none"])
        if not parsed.success:
            raise ClvError(
                f"dbt cannot use the profile {workspace.settings.warehouse.profile}: "
                f"{' '.join(str(parsed.exception).split())} Correct it or the `warehouse` block."
            )
        self.adapter = cast(Any, next(iter(FACTORY.adapters.values())))
        self.schema = self.adapter.config.credentials.schema
        self.adapter.acquire_connection("clv")
        self.text_type = self.adapter.execute_macro("type_string").strip()
        self.placeholder = self.adapter.execute_macro("get_binding_char")
        if self.adapter.type() in ("spark", "databricks"):
            self.float_type = "double"

    @contextmanager
    def _committed(self) -> Iterator[None]:
        try:
            yield
            if self.adapter.connections.get_thread_connection().transaction_open:
                self.adapter.connections.commit()
        except DbtBaseException as error:
            raise WarehouseError(getattr(error, "msg", error)) from None

    def _relation(self, name: str | None = None) -> Any:
        return self.adapter.Relation.create(
            database=self.adapter.config.credentials.database,
            schema=self.schema,
            identifier=name,
            type="table",
            quote_policy=self.adapter.config.quoting,
        )

    def execute(self, sql: str, bindings: Sequence[Any] | None = None) -> None:
        with self._committed():
            self.adapter.connections.add_query(sql, bindings=bindings)

    def fetch(self, sql: str) -> pa.Table:
        type_name = self.adapter.connections.data_type_code_to_name
        with self._committed():
            _, cursor = self.adapter.connections.add_query(sql)
            columns = [(name, arrow_type(type_name(code))) for name, code, *_ in cursor.description]
            rows = cursor.fetchall()
        arrays = [
            pa.array([row[position] for row in rows]).cast(kind)
            for position, (_, kind) in enumerate(columns)
        ]
        return pa.table(arrays, schema=pa.schema(columns))

    def append(self, name: str, rows: pa.RecordBatch) -> None:
        one_row = f"({', '.join([self.placeholder] * rows.num_columns)})"
        for start in range(0, rows.num_rows, _INSERT_ROWS):
            some = rows.slice(start, _INSERT_ROWS).to_pylist()
            self.execute(
                f"insert into {self.ours(name)} values {', '.join([one_row] * len(some))}",
                [value for row in some for value in row.values()],
            )

    def quote(self, identifier: str) -> str:
        return str(self.adapter.quote(identifier))

    def ours(self, name: str) -> str:
        return str(self._relation(name))

    def tables(self) -> list[str]:
        with self._committed():
            found = self.adapter.list_relations_without_caching(self._relation())
        return [relation.identifier.lower() for relation in found if relation.is_table]

    def create_schema(self) -> None:
        with self._committed():
            self.adapter.create_schema(self._relation())

    def drop(self, name: str) -> None:
        with self._committed():
            self.adapter.drop_relation(self._relation(name))

    def replace(self, name: str, replacement: str) -> None:
        self.drop(name)
        with self._committed():
            self.adapter.rename_relation(self._relation(replacement), self._relation(name))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Few warehouses can undo a rename."""
        yield

    def dbt_target(self) -> DbtTarget:
        settings = self.workspace.settings.warehouse
        folder = self.workspace.root / Path(settings.profiles_dir).expanduser()
        arguments = ["--profiles-dir", str(folder), "--profile", str(settings.profile)]
        return DbtTarget(
            arguments=arguments + (["--target", settings.target] if settings.target else [])
        )

    def close(self) -> None:
        self.adapter.cleanup_connections()
