"""One writer at a time in a workspace."""

from filelock import BaseFileLock, FileLock

from clv_tasks.workspace import Workspace


def workspace_lock(workspace: Workspace) -> BaseFileLock:
    """Held by whoever opens the warehouse. The system frees it when its holder dies."""
    return FileLock(workspace.state / "warehouse.lock", is_singleton=True)
