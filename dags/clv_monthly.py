"""### Which customers are worth a mailing this month?

Builds features, fits the models, backtests the targeting policies, and publishes a checked mail
list. `CLV_CONFIG` names the clv.yml. A task's log ends with the cause and the remedy.

| A failure in | Means | Do |
|---|---|---|
| `load_inputs` | A file is missing, unreadable or out of date | Fix it, then clear the task |
| `check_*` | The data or the list broke a rule. Nothing was sent | Fix it, then start a run |
| `fit_models` | The orders cannot support a fit. Nothing was sent | Run `clv check` |
| `publish_list` | Delivery is not confirmed | Clear the task: it resends the same bytes |
| `write_report`, `track_run` | The list may already be with the vendor | Clear the task |
"""

from datetime import UTC, datetime, timedelta

from airflow.providers.standard.operators.hitl import ApprovalOperator
from airflow.sdk import Param, chain, dag

from clv_tasks.orchestration.tasks import default_args, request_approval, start_run, step

PARAMS = {
    "as_of": Param(
        None, type=["null", "string"], format="date", description="Use orders before this day."
    ),
    "campaign": Param(None, type=["null", "string"], description="Default: the mail date's month."),
    "budget": Param(None, type=["null", "number"], description="Overrides mailing.budget."),
    "policy": Param(None, type=["null", "string"], description="Overrides the champion."),
    "draft": Param(False, type="boolean", description="Select the list, but do not publish it."),
    "accept_change": Param(
        False, type="boolean", description="Publish even if the list has collapsed or exploded."
    ),
}


@dag(
    schedule="@monthly",
    start_date=datetime(2020, 1, 1, tzinfo=UTC),  # early enough for backfills
    catchup=False,
    max_active_runs=1,
    params=PARAMS,
    default_args=default_args(),
    doc_md=__doc__,
    tags=["clv"],
)
def clv_monthly() -> None:
    run = start_run("monthly")
    chain(
        # One task, so that a retry for stale orders reads the files again.
        step(run, "load_inputs", "fix_dates"),
        step(run, "check_inputs"),
        step(run, "build_features"),
        step(run, "check_features"),
        step(run, "fit_models"),
        step(run, "fit_lifetimes"),
        step(run, "backtest_policies"),
        step(run, "score_customers"),
        step(run, "check_scores"),
        step(run, "measure_mailings"),
        step(run, "select_list"),
        step(run, "monitor_list"),
        step(run, "check_list"),
        request_approval(run),
        ApprovalOperator(
            task_id="approve",
            subject="Send this month's mail list to the vendor?",
            body="Read `{{ ti.xcom_pull(task_ids='start_run') }}/report.html` first.",
            execution_timeout=None,
            response_timeout=timedelta(days=7),
            retries=0,
        ),
        # `none_failed` carries on past a skipped sign-off. A rejection skips this task by name.
        step(run, "publish_list", trigger_rule="none_failed"),
        step(run, "write_report", trigger_rule="none_failed"),
        step(run, "track_run", is_last=True),
    )


clv_monthly()
