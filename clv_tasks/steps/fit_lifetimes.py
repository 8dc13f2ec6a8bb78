"""Measure profitable lifetimes, and explain them with the Cox model."""

from clv_tasks.adapters.run import Run
from clv_tasks.adapters.study_sample import read_sample
from clv_tasks.studies.lifetimes.pooled import TITLE, pooled_lifetimes
from clv_tasks.studies.unsupported import or_reason


def fit_lifetimes(run: Run) -> None:
    study = run.settings.study
    size = study.sample_customers if run.request.dag == "study" else study.monthly_sample_customers
    finding = or_reason(TITLE, lambda: pooled_lifetimes(read_sample(run, size)))
    run.folder.write_finding("lifetimes", finding)
