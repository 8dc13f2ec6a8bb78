"""Brings the report and MLflow into line after `clv publish` and `clv void`."""

from clv_tasks.adapters.run import Run
from clv_tasks.adapters.tracking import Tracker
from clv_tasks.steps.track_run import track_run
from clv_tasks.steps.write_report import write_report
from clv_tasks.workspace import Workspace


def after_publish(run_dir: str) -> None:
    run = Run.open(run_dir)
    write_report(run)
    track_run(run)


def after_void(workspace: Workspace) -> None:
    Tracker.open(workspace).follow_ledger()
