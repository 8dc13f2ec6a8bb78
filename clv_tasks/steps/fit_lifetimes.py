"""Measure profitable lifetimes, and explain them with the Cox model."""

from clv_tasks.adapters.run import Run
from clv_tasks.adapters.study_sample import read_sample
from clv_tasks.studies.lifetimes.pooled import TITLE, Pooled, pooled_lifetimes
from clv_tasks.studies.unsupported import or_reason


def fit_lifetimes(run: Run) -> None:
    size = run.settings.study.monthly_sample_customers
    finding = or_reason(TITLE, lambda: pooled_lifetimes(Pooled(read_sample(run, size))))
    run.folder.write_finding("lifetimes", finding)
