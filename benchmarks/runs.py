"""The first tasks of a run, without Airflow, for benchmarks of what comes after them."""

from datetime import date
from pathlib import Path
from typing import Literal

from clv_tasks.adapters.run import Request, Run
from clv_tasks.steps.build_features import build_features
from clv_tasks.steps.fit_models import fit_models
from clv_tasks.steps.fix_dates import fix_dates
from clv_tasks.steps.load_inputs import load_inputs
from clv_tasks.workspace import Workspace


def fitted_run(config: Path, trigger: date, dag: Literal["monthly", "study"] = "monthly") -> Run:
    run = Run.create(Workspace.open(config), Request(run_id="benchmark", trigger=trigger, dag=dag))
    for step in (load_inputs, fix_dates, build_features, fit_models):
        step(run)
    return run
