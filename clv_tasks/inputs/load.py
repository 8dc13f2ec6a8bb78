"""Loads the inputs that are files into clean tables: all of them, or none."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import duckdb
from duckdb.func import PythonUDFType

from clv_tasks.config.inputs import COLUMNS, Inputs, Source
from clv_tasks.errors import ClvError
from clv_tasks.identity import email_key
from clv_tasks.inputs import people, shopify
from clv_tasks.inputs.agreement import check_ids
from clv_tasks.inputs.cells import EMAIL_KEY_FUNCTION
from clv_tasks.inputs.columns import TABLES
from clv_tasks.inputs.matching import find_columns
from clv_tasks.inputs.orders import stage_orders
from clv_tasks.inputs.sheets import Sheet, find_files, open_sheets
from clv_tasks.inputs.sql import identifier
from clv_tasks.inputs.staging import Stage
from clv_tasks.inputs.summary import InputSummary, order_totals, reason_words

if TYPE_CHECKING:
    import pandas as pd

_SCRATCH_MEMORY = "1500MB"


def load_files(
    con: duckdb.DuckDBPyConnection,
    inputs: Inputs,
    root: Path,
    secret: bytes,
    today: date,
    schema: str,
    extra_columns: Sequence[str] = (),
) -> InputSummary:
    """Replace the tables in `schema`. `con` must have no open transaction.

    `extra_columns` are the customers' columns, beyond the standard ones, that models will use.
    """
    files = {name: find_files(name, s, root) for name, s in inputs.sources.items() if s.path}
    sheets = {name: _sheets(name, inputs.sources[name], paths) for name, paths in files.items()}
    covariates = [name for name in extra_columns if name not in COLUMNS["customers"]]
    with _staging(con, inputs, secret, today, schema) as blank:
        stages = _stage_all(blank, sheets, inputs, covariates)
        counts = {name: _count_rows(stage) for name, stage in stages.items() if stage.labels}
        if "orders" in stages:
            _require_orders(stages["orders"], counts["orders"])
            if any(shopify.is_orders(sheet.header) for sheet in sheets["orders"]):
                shopify.add_refunds(stages["orders"], inputs.orders.refund_days)
        check_ids(stages)
        tables = TABLES | {"customers": TABLES["customers"] | dict.fromkeys(covariates, "text")}
        _replace_tables(con, schema, stages, tables)
    return InputSummary(
        **(order_totals(con, f"{identifier(schema)}.orders") if "orders" in stages else {}),
        **counts.pop("orders", {}),
        other_inputs=counts,
        columns={name: [c for c in tables[name] if c in s.given] for name, s in stages.items()},
        headers={name: stage.given for name, stage in stages.items()},
        notes=[note for stage in stages.values() for note in stage.notes],
        fingerprint=_fingerprint(files),
    )


def load_suppressions(inputs: Inputs, root: Path, secret: bytes) -> "pd.DataFrame":
    """Those in files, read afresh: the suppressions input, and customers flagged do_not_mail."""
    sheets = {
        name: _sheets(name, source, find_files(name, source, root))
        for name, source in inputs.sources.items()
        if source.path and name in ("customers", "suppressions")
    }
    with scratch_database() as con, _staging(con, inputs, secret, date.today(), "main") as blank:
        customers = blank["customers"]
        if not any(
            find_columns(customers, s, ["do_not_mail"]) for s in sheets.get("customers", [])
        ):
            sheets.pop("customers", None)
        stages = _stage_all(blank, {"suppressions": []} | sheets, inputs, [])
        return con.sql(people.suppressions_sql(stages["suppressions"])).df()


@contextmanager
def scratch_database() -> Iterator[duckdb.DuckDBPyConnection]:
    """A private database that spills to the system's temporary folder and leaves nothing."""
    with TemporaryDirectory(prefix="clv-") as folder:
        config: dict[str, Any] = {
            "temp_directory": folder,
            "memory_limit": _SCRATCH_MEMORY,
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
        with duckdb.connect(config=config) as con:
            con.execute("set enable_progress_bar = false")
            yield con


def _sheets(name: str, source: Source, paths: Sequence[Path]) -> list[Sheet]:
    return [sheet for path in paths for sheet in open_sheets(name, source, path)]


@contextmanager
def _staging(
    con: duckdb.DuckDBPyConnection, inputs: Inputs, secret: bytes, today: date, schema: str
) -> Iterator[dict[str, Stage]]:
    """An empty stage for each input. One that is not declared may be filled from another."""
    import pyarrow

    def email_keys(emails: pyarrow.ChunkedArray) -> pyarrow.Array:
        distinct = emails.combine_chunks().dictionary_encode()
        keys = [email_key(secret, email) for email in distinct.dictionary.to_pylist()]
        return pyarrow.array(keys, pyarrow.string()).take(distinct.indices)

    stages = {
        name: Stage(
            *(con, name, inputs.sources.get(name, inputs.orders)),
            table=f"{identifier(schema)}.{name}_loading",
            today=today,
        )
        for name in TABLES
    }
    con.execute(f"create schema if not exists {identifier(schema)}")
    con.create_function(
        EMAIL_KEY_FUNCTION, email_keys, ["VARCHAR"], "VARCHAR", type=PythonUDFType.ARROW
    )
    try:
        yield stages
    except (duckdb.OutOfMemoryException, duckdb.IOException, OSError) as error:
        raise ClvError(
            f"Loading failed: {str(error).splitlines()[0]} "
            "Check that the files can be read, and that there is free disk space and memory."
        ) from None
    finally:
        con.remove_function(EMAIL_KEY_FUNCTION)
        for stage in stages.values():
            con.execute(f"drop table if exists {stage.table}")


def _stage_all(
    stages: Mapping[str, Stage],
    sheets: Mapping[str, list[Sheet]],
    inputs: Inputs,
    covariates: Sequence[str],
) -> dict[str, Stage]:
    """Fill the stages, and return those that are given."""
    orders, customers, suppressions = (stages[n] for n in ("orders", "customers", "suppressions"))
    if "orders" in sheets:
        stage_orders(orders, sheets["orders"], inputs.orders)
    if "customers" in sheets:
        people.stage_customers(customers, sheets["customers"], covariates)
    elif not inputs.customers and any(
        shopify.is_orders(s.header) for s in sheets.get("orders", [])
    ):
        people.stage_customers(customers, [], covariates)
        shopify.add_billing_addresses(customers, orders)
    if "mailings" in sheets:
        people.stage_mailings(stages["mailings"], sheets["mailings"])
    if "suppressions" in sheets or "do_not_mail" in customers.given:
        people.stage_suppressions(suppressions, sheets.get("suppressions", []))
    if "do_not_mail" in customers.given:
        people.add_flagged_customers(suppressions, customers)
    return {name: stage for name, stage in stages.items() if stage.given or name in sheets}


def _count_rows(stage: Stage) -> dict[str, Any]:
    rows = dict(
        stage.rows(
            f"select reason, count(*) from {stage.table} where sheet >= 0 group by 1 order by 1"
        )
    )
    if empty := rows.pop("empty_row", 0):
        stage.notes.append(f"{empty:,} rows of the {stage.name} are empty in every column read.")
    used = rows.pop(None, 0)
    return {"rows_read": used + sum(rows.values()), "rows_used": used, "excluded": rows}


def _require_orders(stage: Stage, counts: Mapping[str, Any]) -> None:
    if not stage.rows(f"select 1 from {stage.table} where reason is null and amount > 0 limit 1"):
        left_out = "".join(f", {n:,} {reason_words(r)}" for r, n in counts["excluded"].items())
        raise ClvError(
            f"{', '.join(stage.labels[:3])} has no purchase to use ({counts['rows_read']:,} rows"
            f"{left_out}). Export orders with a customer, a past date and a positive amount."
        )


def _replace_tables(
    con: duckdb.DuckDBPyConnection,
    schema: str,
    stages: Mapping[str, Stage],
    tables: Mapping[str, Mapping[str, str]],
) -> None:
    """Staging tables are trimmed and renamed, which is far quicker than copying them."""
    for name, stage in stages.items():
        if name == "suppressions":
            con.execute(
                f"create or replace table {stage.table} as {people.suppressions_sql(stage)}"
            )
            continue
        con.execute(f"delete from {stage.table} where reason is not null")
        for column in set(con.sql(f"from {stage.table}").columns) - tables[name].keys():
            con.execute(f"alter table {stage.table} drop column {identifier(column)}")
    con.begin()
    try:
        for name in tables:
            con.execute(f"drop table if exists {identifier(schema)}.{name}")
            if name in stages:
                con.execute(f"alter table {stages[name].table} rename to {name}")
    except BaseException:
        con.rollback()
        raise
    con.commit()


def _fingerprint(files: Mapping[str, list[Path]]) -> str:
    digest = hashlib.sha256()
    for name, paths in files.items():
        for path in paths:
            with path.open("rb") as file:
                digest.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
