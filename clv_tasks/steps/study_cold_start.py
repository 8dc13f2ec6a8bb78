"""Fit each acquisition cohort, and tell the good customers among the new ones."""

from functools import cache

from clv_tasks.adapters.run import Run
from clv_tasks.adapters.study_sample import read_sample
from clv_tasks.findings import Finding
from clv_tasks.models.customer_base import FIT_COLUMNS
from clv_tasks.studies.cold_start import by_cohort, first_orders, newcomers
from clv_tasks.studies.cold_start.trial import Trial
from clv_tasks.studies.unsupported import or_reason


def study_cold_start(run: Run) -> None:
    trial = cache(lambda: Trial.plan(read_sample(run, run.settings.study.sample_customers)))

    def classify_newcomers() -> Finding:
        columns = ["customer_id", "as_of_date", "first_purchase_date", *FIT_COLUMNS]
        customers = run.folder.read_table("features.parquet", columns)
        first = run.folder.read_table("attributes.parquet", ["customer_id", *first_orders.COLUMNS])
        return newcomers.classify_newcomers(trial(), customers, first.set_index("customer_id"))

    analyses = {
        "cold_start": (by_cohort, lambda: by_cohort.cohort_classifier(trial())),
        "cold_start_first_orders": (first_orders, lambda: first_orders.first_order_tests(trial())),
        "cold_start_newcomers": (newcomers, classify_newcomers),
    }
    for name, (module, analyse) in analyses.items():
        run.folder.write_finding(name, or_reason(module.TITLE, analyse))
