"""One writer, and one active run, at a time in a workspace."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import BaseFileLock, FileLock, Timeout

from clv_tasks.errors import TransientError
from clv_tasks.workspace import Workspace

# Longer than a scheduler takes between two tasks, and short enough to outwait if it has died.
CLAIM_SECONDS = 600


class WorkspaceBusy(TransientError):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(
            f"Another run is active in {workspace.root}. Try again when it has ended. A run "
            f"whose scheduler was stopped gives way after {CLAIM_SECONDS // 60} minutes."
        )


def workspace_lock(workspace: Workspace) -> BaseFileLock:
    """Held by whoever opens the warehouse. The system frees it when its holder dies."""
    return FileLock(workspace.state / "warehouse.lock", is_singleton=True)


@contextmanager
def sole_run(workspace: Workspace, owner: str, *, then_claim: bool = False) -> Iterator[None]:
    """Keep other runs out while the block lasts.

    A scheduler gives each task its own process, so no lock can span a run. With `then_claim`, a
    block that ends well leaves a claim that holds the workspace until `owner`'s next task.
    """
    lock = FileLock(workspace.state / "run.lock", is_singleton=True)
    claim = workspace.state / "run.claim"
    try:
        lock.acquire(timeout=2)
    except Timeout:
        raise WorkspaceBusy(workspace) from None
    try:
        is_live = claim.exists() and time.time() - claim.stat().st_mtime < CLAIM_SECONDS
        if is_live and claim.read_text() != owner:
            raise WorkspaceBusy(workspace)
        claim.unlink(missing_ok=True)
        yield
        if then_claim:
            claim.write_text(owner)
    finally:
        lock.release()
