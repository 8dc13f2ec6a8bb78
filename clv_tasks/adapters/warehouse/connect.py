"""Open the warehouse that clv.yml names, under the workspace's lock."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module

from clv_tasks.adapters.lock import workspace_lock
from clv_tasks.adapters.warehouse.base import Warehouse
from clv_tasks.errors import ClvError, needs_extra
from clv_tasks.workspace import Workspace

_CLASSES = {"duckdb": "DuckDB", "postgres": "Postgres", "spark": "Spark", "profile": "DbtProfile"}


@contextmanager
def open_warehouse(workspace: Workspace) -> Iterator[Warehouse]:
    kind = workspace.settings.warehouse.type
    try:
        engine = getattr(import_module(f"{__package__}.on_{kind}"), _CLASSES[kind])
    except ModuleNotFoundError:
        raise ClvError(needs_extra(f"warehouse.type {kind}", kind)) from None
    with workspace_lock(workspace), closing(engine(workspace)) as warehouse:
        yield warehouse
