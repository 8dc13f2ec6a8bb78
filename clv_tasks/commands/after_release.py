"""Brings a run's report and MLflow into line after `clv publish` and `clv void`."""

from upath import UPath

from clv_tasks.adapters.run import Run
from clv_tasks.adapters.tracking import Tracker
from clv_tasks.steps.track_run import track_run
from clv_tasks.steps.write_report import write_report
from clv_tasks.workspace import Workspace


def after_release(workspace: Workspace, run_dir: str) -> None:
    if (UPath(run_dir) / "selection.json").exists():
        run = Run.find(workspace, run_dir)
        write_report(run)
        track_run(run)
    else:  # pruned
        Tracker.open(workspace).follow_ledger()
