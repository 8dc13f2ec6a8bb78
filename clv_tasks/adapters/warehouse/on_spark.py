"""Spark, through Spark Connect and dbt-spark. No Java runs on this side."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql.connect.client.retries import DefaultPolicy
from pyspark.sql.connect.session import SparkSession

from clv_tasks.adapters.environment import secret_from
from clv_tasks.adapters.warehouse.base import DbtTarget, Warehouse, WarehouseError
from clv_tasks.errors import ClvError, TransientError
from clv_tasks.workspace import Workspace


@contextmanager
def spark_errors() -> Iterator[None]:
    try:
        yield
    except PySparkException as error:
        if "UNAVAILABLE" in str(error) or "RETRIES_EXCEEDED" in str(error):
            raise TransientError(
                "Cannot reach the Spark Connect server. Check warehouse.url_env."
            ) from None
        raise WarehouseError(error) from None


class Spark(Warehouse):
    text_type = "string"
    float_type = "double"
    quote_mark = "`"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        variable = str(workspace.settings.warehouse.url_env)
        self.url = secret_from(variable, "warehouse.url_env")
        if not self.url.startswith("sc://"):
            raise ClvError(f"{variable} is not a Spark Connect address, such as sc://host:15002.")
        with spark_errors():
            self.session = SparkSession(self.url)
        # The client would otherwise keep trying for ten minutes. The scheduler does the waiting.
        self.session.client.set_retry_policies([DefaultPolicy(max_retries=4)])

    def execute(self, sql: str) -> None:
        with spark_errors():
            self.session.sql(sql)

    def fetch(self, sql: str) -> pa.Table:
        with spark_errors():
            rows = self.session.sql(sql).toArrow()
        return rows.cast(pa.schema(column.with_nullable(True) for column in rows.schema))

    def append(self, name: str, rows: pa.RecordBatch) -> None:
        with spark_errors():
            self.session.createDataFrame(pa.table(rows)).write.insertInto(self.ours(name))

    def tables(self) -> list[str]:
        stored = self.fetch(f"show databases like '{self.schema}'")
        if not stored.num_rows:
            return []
        tables, views = (
            set(self.fetch(f"show {kind} in {self.quote(self.schema)}")[1].to_pylist())
            for kind in ("tables", "views")
        )
        return sorted(tables - views)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        yield

    def drop(self, name: str) -> None:
        self.execute(f"drop table if exists {self.ours(name)} purge")

    def replace(self, name: str, replacement: str) -> None:
        self.drop(name)
        self.execute(f"alter table {self.ours(replacement)} rename to {self.ours(name)}")

    def delete_matches(self, name: str, column: str, values: str) -> None:
        """Parquet tables have no `delete`."""
        kept = f"{self.ours(name)} left anti join {self.ours(values)} on {column} = {values}"
        self.create("rewritten", f"select * from {kept}")
        self.replace(name, "rewritten")

    def dbt_target(self) -> DbtTarget:
        output = {"type": "spark", "method": "session", "host": "unused", "schema": self.schema}
        return DbtTarget(output | {"threads": 4}, environment={"SPARK_REMOTE": self.url})

    def close(self) -> None:
        self.session.stop()
