"""The database behind the ledger, and all that differs between SQLite and PostgreSQL."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import sqlalchemy as sa
from filelock import FileLock

from clv_tasks.adapters.postgres_csv import from_copy_text, to_copy_text
from clv_tasks.errors import ClvError, TransientError, needs_extra

BATCH_ROWS = 50_000
_SQLITE_WAIT_SECONDS = 600
_WRITE_LOCK, _PUBLISHING_LOCK = 0x636C7601, 0x636C7602  # PostgreSQL names its locks by number
_ARROW_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


@dataclass(frozen=True)
class Store:
    engine: sa.Engine
    name: str  # for messages: never a password
    file: Path | None = None

    @classmethod
    def sqlite(cls, file: Path) -> "Store":
        engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(file)),
            poolclass=sa.NullPool,
            hide_parameters=True,
            connect_args={"timeout": _SQLITE_WAIT_SECONDS},
        )
        return cls(engine, str(file), file)

    @classmethod
    def postgres(cls, address: str) -> "Store":
        try:
            url = sa.make_url(address)
        except (sa.exc.ArgumentError, ValueError):
            url = None
        if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
            raise ClvError(
                "The variable that delivery.ledger_url_env names must hold a URL such as "
                "postgresql://user:password@host/database. Correct it."
            )
        try:
            engine = sa.create_engine(
                url.set(drivername="postgresql+psycopg2"),
                poolclass=sa.NullPool,
                hide_parameters=True,
                connect_args={"connect_timeout": 30},
            )
        except ImportError:
            raise ClvError(needs_extra("A PostgreSQL ledger", "postgres")) from None
        return cls(engine, f"PostgreSQL database {url.database}")

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        driver = self.engine.dialect.loaded_dbapi
        try:
            with self.engine.connect() as connection:
                yield connection
        except (sa.exc.DBAPIError, driver.Error) as error:
            cause = getattr(error, "orig", error)
            # The lines after the first may quote a row.
            message = f"The ledger ({self.name}) failed: {str(cause).partition(chr(10))[0]}."
            if isinstance(cause, driver.OperationalError | driver.InterfaceError):
                raise TransientError(
                    f"{message} Check that it is reachable, writable and has space, then retry."
                ) from None
            raise ClvError(f"{message} If it is damaged, restore it from a backup.") from None

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction, and one writer at a time, so what it reads stays true until it ends."""
        with self.reading() as connection:
            if self.file:
                # Without this, deleted addresses would linger in the file's free pages.
                connection.exec_driver_sql("PRAGMA secure_delete = ON")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_WRITE_LOCK)))
            yield connection
            connection.commit()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Spans several transactions. The system frees it when its holder dies."""
        if self.file:
            with FileLock(self.file.with_suffix(".lock")):
                yield
            return
        with self.reading() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_lock(_PUBLISHING_LOCK)))
            connection.commit()  # servers often end a session that idles inside a transaction
            yield

    def insert(self, connection: sa.Connection, table: sa.Table, rows: pa.Table) -> None:
        """Through the driver's bulk path, which makes no SQLAlchemy object for each row."""
        target = f"{table.name} ({', '.join(rows.column_names)})"
        cursor: Any = connection.connection.cursor()
        for batch in rows.to_batches(BATCH_ROWS):
            if self.file:
                marks = ", ".join("?" * batch.num_columns)
                columns = (_sqlite_values(column) for column in batch.columns)
                cursor.executemany(
                    f"INSERT INTO {target} VALUES ({marks})", zip(*columns, strict=True)
                )
            else:
                text = to_copy_text(batch)
                cursor.copy_expert(f"COPY {target} FROM STDIN (FORMAT csv, HEADER)", text)

    def select(self, connection: sa.Connection, query: sa.Select) -> pa.Table:
        """The bulk path for reading. The query's values are inlined: pass no user's text."""
        schema = arrow_schema(query.selected_columns)
        sql = str(query.compile(self.engine, compile_kwargs={"literal_binds": True}))
        cursor: Any = connection.connection.cursor()
        if self.file:
            cursor.execute(sql)
            batches = []
            while rows := cursor.fetchmany(BATCH_ROWS):
                columns = [pa.array(column) for column in zip(*rows, strict=True)]
                batches.append(pa.record_batch(columns, names=schema.names).cast(schema))
            return pa.Table.from_batches(batches, schema)
        text = io.BytesIO()
        cursor.copy_expert(f"COPY ({sql}) TO STDOUT (FORMAT csv, HEADER)", text)
        return from_copy_text(text, schema)


def arrow_schema(columns: Any) -> pa.Schema:
    return pa.schema((column.name, _ARROW_TYPES[column.type.python_type]) for column in columns)


def _sqlite_values(column: pa.Array) -> list[Any]:
    """sqlite3 binds an int directly but a bool through its adapters. It stores NaN as null."""
    if column.type == pa.bool_():
        column = column.cast(pa.int8())
    return column.to_numpy(zero_copy_only=False).tolist()
