"""Record the run in MLflow."""

from clv_tasks.adapters.run import Run
from clv_tasks.adapters.tracking import Tracker
from clv_tasks.report.outcome import outcome


def track_run(run: Run) -> None:
    tracker = Tracker.open(run.workspace)
    if run.request.dag == "study":
        tracker.log_run(run)
        return
    tracker.register_model(run)
    tracker.follow_ledger()
    tracker.log_run(run, outcome(run))
