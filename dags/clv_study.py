"""### The slow research, on the same features as the monthly run

Profitable lifetimes by cohort, the cold-start classifier, three ways to CLV, nine response
classifiers and two recurrent networks. It never publishes, so a failure here affects no mailing.
An analysis that the data cannot support says why in the report, and the rest go on.
"""

from airflow.sdk import Param, chain, dag

from clv_tasks.orchestration.tasks import default_args, start_run, step

PARAMS = {
    "as_of": Param(
        None, type=["null", "string"], format="date", description="Use orders before this day."
    ),
}


@dag(
    schedule=None,
    max_active_runs=1,
    params=PARAMS,
    default_args=default_args(),
    doc_md=__doc__,
    tags=["clv"],
)
def clv_study() -> None:
    run = start_run("study")
    chain(
        step(run, "load_inputs", "fix_dates"),
        step(run, "check_inputs"),
        step(run, "build_features"),
        step(run, "check_features"),
        step(run, "fit_models"),
        step(run, "study_lifetimes"),
        step(run, "study_cold_start"),
        step(run, "study_clv"),
        step(run, "study_classifiers"),
        step(run, "study_networks"),
        step(run, "write_report"),
        step(run, "track_run", is_last=True),
    )


clv_study()
