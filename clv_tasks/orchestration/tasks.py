"""The Airflow tasks that both DAGs are made of. Only a run folder's path crosses XCom."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow.providers.smtp.notifications.smtp import SmtpNotifier
from airflow.sdk import Connection, PokeReturnValue, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException

from clv_tasks.errors import ClvError, TransientError

if TYPE_CHECKING:  # the scheduler parses the DAGs often, so pandas is imported inside the tasks
    from clv_tasks.adapters.run import Run

IN_PROCESS = "CLV_IN_PROCESS"  # set by `clv run`, which holds the workspace from start to end


def default_args() -> dict[str, Any]:
    on_failure: list[Any] = [_track_failure]
    if recipients := os.environ.get("CLV_NOTIFY"):
        notice = SmtpNotifier(
            to=recipients,
            subject="{{ dag.dag_id }} failed at {{ ti.task_id }}",
            html_content="<p>Run {{ run_id | e }} stopped.</p><pre>{{ exception | e }}</pre>",
        )
        on_failure.append(notice)
    return {
        "retries": 3,
        "execution_timeout": timedelta(hours=4),
        "on_failure_callback": on_failure,
    }


@task.sensor(mode="reschedule", poke_interval=20, timeout=12 * 3600)
def start_run(dag_name: str) -> PokeReturnValue:
    """Wait until no other run is active, then fix this run's request and settings."""
    from clv_tasks.adapters.lock import WorkspaceBusy, sole_run
    from clv_tasks.steps import start_run as start
    from clv_tasks.workspace import Workspace

    context = get_current_context()
    dag_run = context["dag_run"]
    origin = "command" if IN_PROCESS in os.environ else dag_run.run_type.value
    logical_date = dag_run.logical_date.date() if dag_run.logical_date else None
    with _no_retry_of_lasting_errors():
        if "CLV_CONFIG" not in os.environ:
            raise ClvError("Set CLV_CONFIG to the path of clv.yml on Airflow's workers.")
        workspace = Workspace.open(Path(os.environ["CLV_CONFIG"]))
        known_origin = origin if origin in ("command", "scheduled", "backfill") else "manual"
        try:
            with sole_run(workspace, _owner(), then_claim=origin != "command"):
                run = start.start_run(
                    workspace, dag_name, known_origin, logical_date, context["params"]
                )
        except WorkspaceBusy:
            return PokeReturnValue(is_done=False)
    return PokeReturnValue(is_done=True, xcom_value=str(run.folder.path))


def step(run_dir: Any, *names: str, is_last: bool = False, **options: Any) -> Any:
    """A task, named for its first step, that runs `clv_tasks.steps.<name>` for each name."""

    def execute(run_dir: str) -> None:
        with _working_on(run_dir, then_claim=not is_last) as run:
            for name in names:
                _call(name, run)

    return task(task_id=names[0], **options)(execute)(run_dir)


@task.short_circuit(ignore_downstream_trigger_rules=False)
def request_approval(run_dir: Any) -> bool:
    """Where sign-off is needed, write the report to be signed and let go of the workspace."""
    from clv_tasks.adapters.run import Run

    run = Run.open(run_dir)
    if not run.settings.mailing.approval or run.draft_reasons():
        return False
    with _working_on(run_dir, then_claim=False) as run:
        _call("write_report", run)
    return True


def _call(name: str, run: "Run") -> None:
    getattr(import_module(f"clv_tasks.steps.{name}"), name)(run)


def _owner() -> str:
    dag_run = get_current_context()["dag_run"]
    return f"{dag_run.dag_id}/{dag_run.run_id}"


@contextmanager
def _working_on(run_dir: str, then_claim: bool) -> Iterator["Run"]:
    from clv_tasks.adapters.lock import sole_run
    from clv_tasks.adapters.run import Run

    with _no_retry_of_lasting_errors():
        run = Run.open(run_dir)
        then_claim = then_claim and run.request.origin != "command"
        with sole_run(run.workspace, _owner(), then_claim=then_claim):
            for variable, source in run.settings.connections.items():
                os.environ[variable] = _read_connection(source)
            yield run


def _read_connection(source: str) -> str:
    name, _, attribute = source.rpartition(".")
    connection = Connection.get(name)
    return connection.get_uri() if attribute == "uri" else getattr(connection, attribute) or ""


@contextmanager
def _no_retry_of_lasting_errors() -> Iterator[None]:
    """A failed check or a bad file will fail the same way next time."""
    try:
        yield
    except TransientError:
        raise
    except ClvError as error:
        raise AirflowFailException(str(error)) from error


def _track_failure(context: Any) -> None:
    from clv_tasks.adapters.run import Run

    if run_dir := context["ti"].xcom_pull(task_ids="start_run"):
        from clv_tasks.adapters.tracking import Tracker

        run = Run.open(run_dir)
        Tracker.open(run.workspace).log_run(run, failed_task=context["ti"].task_id)
