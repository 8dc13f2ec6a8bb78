"""Reinartz and Kumar in full: pooled and by cohort, table 3, two checks, and who is at risk."""

from functools import cache

from clv_tasks.adapters.run import Run
from clv_tasks.adapters.study_sample import read_sample
from clv_tasks.adapters.timeline import read_timeline
from clv_tasks.findings import Finding
from clv_tasks.studies.lifetimes import (
    at_risk,
    by_cohort,
    later_orders,
    pooled,
    proportionality,
    selection,
    wallet,
)
from clv_tasks.studies.sample import COLUMNS
from clv_tasks.studies.unsupported import or_reason


def study_lifetimes(run: Run) -> None:
    # Read inside the first analysis, so that too little data becomes each one's stated reason.
    base = cache(lambda: pooled.Pooled(read_sample(run, run.settings.study.sample_customers)))

    def list_at_risk() -> Finding:
        customers = run.folder.read_table("features.parquet", COLUMNS)
        attributes = run.folder.read_table("attributes.parquet").set_index("customer_id")
        return at_risk.valuable_at_risk(customers, attributes, base())

    def compare_selection() -> Finding:
        members = run.folder.read_table("features.parquet", ["customer_id", "first_purchase_date"])
        return selection.compare_selection(read_timeline(run), base().sample.cohorts, members)

    analyses = [
        ("lifetimes", pooled, lambda: pooled.pooled_lifetimes(base())),
        ("lifetimes_at_risk", at_risk, list_at_risk),
        ("lifetimes_by_cohort", by_cohort, lambda: by_cohort.cohort_lifetimes(base())),
        ("lifetimes_later_orders", later_orders, lambda: later_orders.judge(base().sample)),
        ("lifetimes_proportionality", proportionality, lambda: proportionality.check(base().cox)),
        ("lifetimes_selection", selection, compare_selection),
        ("lifetimes_wallet", wallet, lambda: wallet.wallet_matrix(base())),
    ]
    for name, module, analyse in analyses:
        run.folder.write_finding(name, or_reason(module.TITLE, analyse))
