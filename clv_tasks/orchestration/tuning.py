"""Keeps a one-process run quick and small. Nothing here changes a result."""

import gc
from importlib import import_module
from threading import Thread
from typing import Any

from clv_tasks.workspace import Workspace

_LATER_LIBRARIES = ("lifelines", "skops.io", "clv_tasks.report.charts")


def before_airflow() -> None:
    # Importing makes millions of objects that never die, and the collector would visit them often.
    gc.set_threshold(200_000, 20, 20)
    # skops searches the modules in import order for each of these functions, so they go first.
    import_module("scipy.special")


def after_each(tasks: list[Any]) -> None:
    for task in tasks:
        task.on_success_callback.append(_free_memory)


def _free_memory(_: Any) -> None:
    """Or one task's tables would count toward the next one's peak."""
    gc.collect()
    gc.freeze()  # what is left is libraries, which the next collection can skip
    import_module("pyarrow").default_memory_pool().release_unused()


def during(task: Any, workspace: Workspace) -> None:
    """While `task` waits for its subprocess, get ready for the later tasks on another core."""
    thread = Thread(target=_prepare, args=[workspace], daemon=True)
    task.on_execute_callback.append(lambda _: thread.start())
    for callbacks in (task.on_success_callback, task.on_failure_callback):
        callbacks.insert(0, lambda _: thread.join())


def _prepare(workspace: Workspace) -> None:
    """An error here only reaches the log. The task that needs the library will meet it again."""
    for name in _LATER_LIBRARIES:
        import_module(name)
    tracking = import_module("clv_tasks.adapters.tracking")
    if workspace.settings.tracking.uri is None:
        tracking.Tracker.open(workspace)  # the first use builds MLflow's database
