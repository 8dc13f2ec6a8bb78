"""Finding a workspace's ledger, or making it, without ever mistaking a lost one for a new one."""

import secrets
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from clv_tasks.adapters.environment import secret_from
from clv_tasks.adapters.ledger_schema import ASSIGNMENTS, FORMAT_VERSION, HEADER, METADATA
from clv_tasks.adapters.ledger_store import Store
from clv_tasks.errors import ClvError
from clv_tasks.identity import keyed_hash
from clv_tasks.workspace import Workspace


def open_store(workspace: Workspace) -> tuple[Store, bytes]:
    """The store and its hashing key."""
    local = workspace.state / "ledger.sqlite"
    stamp = workspace.state / "ledger.id"  # which ledger this workspace has used so far
    variable = workspace.settings.delivery.ledger_url_env
    with FileLock(workspace.state / "ledger.id.lock"):
        if variable:
            store = Store.postgres(secret_from(variable, "delivery.ledger_url_env"))
        else:
            local.touch(mode=0o600)
            store = Store.sqlite(local)
        known = stamp.read_text() if stamp.exists() else ""
        secret = _read_secret(store)
        if secret is None and variable and local.exists() and _read_secret(Store.sqlite(local)):
            secret = _move(local, store)
        elif secret is None and not known:
            secret = _create(store)
        if secret is None or known not in ("", _identity(secret)):
            raise ClvError(
                f"The ledger that this workspace has used is not in {store.name}. Without it, "
                "lists could be sent twice and erased people mailed. Restore it, or correct "
                f"delivery.ledger_url_env. To do without it, delete {stamp}."
            )
        if not known:
            stamp.write_text(_identity(secret))
    return store, secret


def _identity(secret: bytes) -> str:
    return keyed_hash(secret, "ledger", "identity")


def _read_secret(store: Store) -> bytes | None:
    with store.reading() as connection:
        return _secret_in(store, connection)


def _secret_in(store: Store, connection: sa.Connection) -> bytes | None:
    if not sa.inspect(connection).has_table(HEADER.name):
        return None
    # Read alone, because it is the one column that every later format must keep.
    version: int = connection.execute(sa.select(HEADER.c.format_version)).scalar_one()
    if version > FORMAT_VERSION:
        raise ClvError(
            f"The ledger ({store.name}) has format {version}, and this release knows only format "
            f"{FORMAT_VERSION}. Upgrade clv-tasks."
        )
    return bytes.fromhex(connection.execute(sa.select(HEADER.c.secret)).scalar_one())


def _create(store: Store) -> bytes | None:
    with store.writing() as connection:
        if _secret_in(store, connection) is None:  # another machine may have been quicker
            METADATA.create_all(connection)
            header = {"format_version": FORMAT_VERSION, "secret": secrets.token_hex(32)}
            connection.execute(HEADER.insert(), header)
        return _secret_in(store, connection)


def _move(local: Path, target: Store) -> bytes | None:
    """A workspace that turns to PostgreSQL takes its history along, in one transaction."""
    source = Store.sqlite(local)
    with source.exclusive():
        with source.reading() as old, target.writing() as new:
            METADATA.create_all(new, checkfirst=False)
            for table in METADATA.sorted_tables:
                if table is ASSIGNMENTS:
                    target.insert(new, table, source.select(old, table.select()))
                elif rows := old.execute(table.select()).mappings().all():
                    new.execute(table.insert(), [dict(row) for row in rows])
        local.rename(local.with_name("ledger.before-move.sqlite"))
    return _read_secret(target)
