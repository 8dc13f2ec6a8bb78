"""The rest of Reinartz and Kumar: cohorts, table 3, two checks and who is at risk."""

from functools import cache

from clv_tasks.adapters.run import Run
from clv_tasks.adapters.study_sample import read_sample
from clv_tasks.adapters.timeline import read_timeline
from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Finding
from clv_tasks.studies.lifetimes import (
    at_risk,
    by_cohort,
    later_orders,
    proportionality,
    selection,
    wallet,
)
from clv_tasks.studies.lifetimes.panel import Panel
from clv_tasks.studies.lifetimes.pooled import fit_drivers
from clv_tasks.studies.sample import COLUMNS
from clv_tasks.studies.unsupported import or_reason


def study_lifetimes(run: Run) -> None:
    # Each is worked out once, inside the first analysis that needs it, which may find too little.
    sample = cache(lambda: read_sample(run, run.settings.study.sample_customers))
    panel = cache(lambda: Panel.of(sample()))
    cox = cache(lambda: fit_drivers(panel(), sample().attributes))

    def list_at_risk() -> Finding:
        customers = run.folder.read_table("features.parquet", COLUMNS)
        attributes = run.folder.read_table("attributes.parquet").set_index("customer_id")
        try:
            drivers = cox()
        except NotEnoughData:
            drivers = None
        return at_risk.valuable_at_risk(customers, attributes, sample(), drivers)

    def compare_selection() -> Finding:
        members = run.folder.read_table("features.parquet", ["customer_id", "first_purchase_date"])
        return selection.compare_selection(read_timeline(run), sample().cohorts, members)

    analyses = {
        "lifetimes_at_risk": (at_risk, list_at_risk),
        "lifetimes_by_cohort": (by_cohort, lambda: by_cohort.cohort_lifetimes(sample())),
        "lifetimes_later_orders": (
            later_orders,
            lambda: later_orders.check_on_later_orders(sample()),
        ),
        "lifetimes_proportionality": (
            proportionality,
            lambda: proportionality.proportional_hazards(cox()),
        ),
        "lifetimes_selection": (selection, compare_selection),
        "lifetimes_wallet": (wallet, lambda: wallet.wallet_matrix(panel(), sample().attributes)),
    }
    for name, (module, analyse) in analyses.items():
        run.folder.write_finding(name, or_reason(module.TITLE, analyse))
