"""Runs a DAG in this process, with a line of progress for each task and the logs in a file."""

import logging
import os
import runpy
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, TextIO

from clv_tasks.adapters.lock import sole_run
from clv_tasks.bundle import DAGS
from clv_tasks.errors import ClvError
from clv_tasks.orchestration import tuning
from clv_tasks.orchestration.environment import airflow_environment
from clv_tasks.workspace import Workspace


def launch(config: Path, dag_id: str, params: dict[str, Any]) -> str:
    """Returns the run's folder. Airflow reads its settings once, so call this once a process."""
    workspace = Workspace.open(config)
    # Not the database of `clv up`, whose scheduler would start the same tasks a second time.
    home = workspace.state / "airflow-command"
    log = workspace.state / "logs" / f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{dag_id}.log"
    with sole_run(workspace, owner="command"), _output_to(log) as terminal:
        progress = _Progress(terminal)
        progress.begin("start_airflow")
        tuning.before_airflow()
        dag = _load_dag(config, home, dag_id)
        progress.follow(dag)
        tuning.after_each(dag.tasks)
        tuning.during(dag.get_task("build_features"), workspace)
        succeeded = _run(dag, params)
    if not succeeded:
        raise ClvError(f"{progress.failure}\nThe full log is {log}")
    return progress.run_dir


def _load_dag(config: Path, home: Path, dag_id: str) -> Any:
    for name in [name for name in os.environ if name.startswith("AIRFLOW__")]:
        del os.environ[name]  # they belong to some other Airflow
    os.environ.update(airflow_environment(config, home), CLV_IN_PROCESS="1")

    # This database holds nothing worth keeping, so a half-made or outdated one is made again.
    ready = home / f"ready-{version('apache-airflow-core')}"
    if not ready.exists():
        shutil.rmtree(home, ignore_errors=True)
        from airflow.utils.db import initdb

        initdb()
        ready.touch()
    return runpy.run_path(str(DAGS / f"{dag_id}.py"))[dag_id]()


def _run(dag: Any, params: dict[str, Any]) -> bool:
    from airflow.settings import dispose_orm

    for task in dag.tasks:
        task.retries = 0  # someone is watching, and would rather hear of a failure now
        task.on_failure_callback = [*task.on_failure_callback, _give_up]
    try:
        return dag.test(logical_date=None, run_conf=params).state == "success"
    finally:
        dispose_orm()  # left until exit, it would print its complaints on the terminal


def _give_up(context: Any) -> None:
    """Airflow would pass the failure down the chain by itself, but at a second for each task."""
    from airflow.models import TaskInstance
    from airflow.utils.session import create_session
    from sqlalchemy import update

    waiting = update(TaskInstance).filter_by(run_id=context["run_id"], state=None)
    with create_session(scoped=False) as session:
        session.execute(waiting.values(state="upstream_failed"))


@dataclass
class _Progress:
    terminal: TextIO
    run_dir: str = ""
    failure: str = "The run was interrupted."
    started: float | None = None

    def follow(self, dag: Any) -> None:
        logging.getLogger("clv_tasks.progress").addFilter(self._remark)
        for task in dag.tasks:
            task.on_execute_callback = [lambda context: self.begin(context["ti"].task_id)]
            task.on_success_callback = [self._succeed]
            task.on_failure_callback = [self._fail, *task.on_failure_callback]

    def begin(self, name: str) -> None:
        self._end()
        self.started = time.perf_counter()
        print(f"  {name:<20}", end="", file=self.terminal, flush=True)

    def _remark(self, record: logging.LogRecord) -> bool:
        """A long task's own news. Its time will follow on the last of these lines."""
        print(f"\n    {record.getMessage():<50}", end="", file=self.terminal, flush=True)
        return True

    def _end(self, remark: str = "") -> None:
        if self.started is not None:
            seconds, self.started = time.perf_counter() - self.started, None
            print(f"{seconds:7.1f} s{remark}", file=self.terminal, flush=True)

    def _succeed(self, context: Any) -> None:
        self.run_dir = self.run_dir or context["ti"].xcom_pull(task_ids="start_run")
        self._end()

    def _fail(self, context: Any) -> None:
        self._end("  failed")
        error = context.get("exception")
        if isinstance(error, ClvError) or isinstance(getattr(error, "__cause__", None), ClvError):
            self.failure = str(error)
        elif isinstance(error, Exception):
            self.failure = f"{context['ti'].task_id} failed: {type(error).__name__}: {error}"


@contextmanager
def _output_to(log: Path) -> Iterator[TextIO]:
    """Redirects the descriptors, not just `sys.stdout`, to catch dbt and Spark too."""
    log.parent.mkdir(exist_ok=True)
    saved = {1: os.dup(1), 2: os.dup(2)}
    with log.open("ab") as file, os.fdopen(os.dup(2), "w") as terminal:
        for descriptor in saved:
            os.dup2(file.fileno(), descriptor)
        try:
            yield terminal
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
            for descriptor, original in saved.items():
                os.dup2(original, descriptor)
                os.close(original)
