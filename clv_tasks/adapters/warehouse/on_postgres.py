"""PostgreSQL, through psycopg2 and dbt-postgres."""

from tempfile import TemporaryFile

import psycopg2
import pyarrow as pa
from psycopg2.extensions import parse_dsn, string_types

from clv_tasks.adapters.environment import secret_from
from clv_tasks.adapters.postgres_csv import from_copy_text, to_copy_text
from clv_tasks.adapters.warehouse.base import DbtTarget, Warehouse, WarehouseError, arrow_type
from clv_tasks.errors import ClvError, TransientError
from clv_tasks.workspace import Workspace

_TLS_OPTIONS = ("sslmode", "sslcert", "sslkey", "sslrootcert")


class Postgres(Warehouse):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        variable = str(workspace.settings.warehouse.url_env)
        url = secret_from(variable, "warehouse.url_env")
        try:
            self.address = parse_dsn(url.replace("postgresql+psycopg2://", "postgresql://", 1))
        except psycopg2.ProgrammingError:  # its message repeats the password
            raise ClvError(
                f"{variable} is not a PostgreSQL address. "
                "Write it as postgresql://user:password@host:5432/database."
            ) from None
        try:
            self.connection = psycopg2.connect(**{"connect_timeout": 10} | self.address)
        except psycopg2.OperationalError as error:
            raise TransientError(
                f"Cannot connect to PostgreSQL: {WarehouseError(error).cause} Check {variable}."
            ) from None
        self.connection.autocommit = True
        self.connection.set_client_encoding("UTF8")
        self.cursor = self.connection.cursor()
        self.execute("set datestyle = iso; set extra_float_digits = 1")  # exact values in CSV

    def execute(self, sql: str, file: object = None) -> None:
        try:
            self.cursor.copy_expert(sql, file) if file else self.cursor.execute(sql)
        except psycopg2.Error as error:
            if self.connection.closed:
                raise TransientError("The connection to PostgreSQL was lost. Try again.") from None
            raise WarehouseError(error) from None

    def columns(self, relation: str) -> pa.Schema:
        self.execute(f"select * from {relation} limit 0")
        return pa.schema(
            (column.name, _arrow_type(column.type_code)) for column in self.cursor.description
        )

    def fetch(self, sql: str) -> pa.Table:
        columns = self.columns(f"({sql}) as query")
        with TemporaryFile(dir=self.scratch) as file:
            self.execute(f"copy ({sql}) to stdout (format csv, header)", file)
            return from_copy_text(file, columns)

    def append(self, name: str, rows: pa.RecordBatch) -> None:
        self.execute(f"copy {self.ours(name)} from stdin (format csv, header)", to_copy_text(rows))

    def replace(self, name: str, replacement: str) -> None:
        super().replace(name, replacement)
        self.execute(f"analyze {self.ours(name)}")

    def put(self, name: str, rows: pa.Table | pa.RecordBatchReader) -> None:
        super().put(name, rows)
        self.execute(f"analyze {self.ours(name)}")  # or one row is planned for as thousands

    def dbt_target(self) -> DbtTarget:
        server = self.connection.info
        output = {
            "type": "postgres",
            "host": server.host,
            "port": server.port,
            "user": server.user,
            "dbname": server.dbname,
            "password": "{{ env_var('DBT_ENV_SECRET_PASSWORD') }}",
            "schema": self.schema,
            "threads": 4,
        }
        tls = {name: self.address[name] for name in _TLS_OPTIONS if name in self.address}
        return DbtTarget(
            output | tls, environment={"DBT_ENV_SECRET_PASSWORD": server.password or ""}
        )

    def close(self) -> None:
        self.connection.close()


def _arrow_type(oid: int) -> pa.DataType:
    name = string_types[oid].name if oid in string_types else "text"
    if name == "DATETIMETZ":
        return pa.timestamp("us", "UTC")
    return arrow_type("text" if name.endswith("ARRAY") else name)
