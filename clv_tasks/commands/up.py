"""`clv up`: Airflow and MLflow for one workspace, on loopback."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from clv_tasks.adapters.tracking import Tracker, local_artifacts_uri, tracking_uri
from clv_tasks.errors import ClvError
from clv_tasks.orchestration.environment import HOST, server_environment
from clv_tasks.workspace import Workspace

_START_SECONDS = 300
_STOP_SECONDS = 30
_AIRFLOW = [sys.executable, "-m", "airflow"]


def up(config: Path, airflow_port: int, mlflow_port: int) -> None:
    workspace = Workspace.open(config)
    home, logs = workspace.state / "airflow", workspace.state / "logs"
    pages = {"Airflow": airflow_port}
    commands = {
        # Not `airflow standalone`, whose log servers listen on every interface.
        "api-server": [*_AIRFLOW, "api-server"],
        "scheduler": [*_AIRFLOW, "scheduler", "--skip-serve-logs"],
        "dag-processor": [*_AIRFLOW, "dag-processor"],
    }
    if workspace.settings.tracking.uri is None:
        pages["MLflow"] = mlflow_port
        commands["mlflow"] = _mlflow_server(workspace, mlflow_port)
    environment = os.environ | server_environment(config, home, airflow_port)

    for stop_signal in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop_signal, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        stack.enter_context(_only_instance(workspace))
        _refuse_taken_ports(pages)
        print(f"Starting. The logs are in {logs}", flush=True)
        password_file = _prepare(workspace, home, logs, environment)
        servers = stack.enter_context(_running(commands, environment, logs))
        deadline = time.monotonic() + _START_SECONDS
        while not all(map(_answers, pages.values())):
            _watch(servers, logs, deadline)
        for name, port in pages.items():
            print(f"  {name:<8} http://{HOST}:{port}")
        print(f"Sign in to Airflow as admin, with the password in {password_file}")
        print("clv_monthly runs once you unpause it. Ctrl-C stops everything.", flush=True)
        while True:
            _watch(servers, logs)


def _mlflow_server(workspace: Workspace, port: int) -> list[str]:
    options = ["--host", HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    options += ["--backend-store-uri", tracking_uri(workspace)]
    options += ["--default-artifact-root", local_artifacts_uri(workspace)]
    return [sys.executable, "-m", "mlflow", "server", *options]


@contextmanager
def _only_instance(workspace: Workspace) -> Iterator[None]:
    try:
        lock = FileLock(workspace.state / "up.lock").acquire(timeout=0)
    except Timeout:
        raise ClvError(f"`clv up` is already running for {workspace.root}.") from None
    with lock:
        yield


def _refuse_taken_ports(pages: dict[str, int]) -> None:
    for name, port in pages.items():
        if _answers(port):
            raise ClvError(f"Port {port} is in use. Choose another with --{name.lower()}-port.")


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _prepare(workspace: Workspace, home: Path, logs: Path, environment: dict[str, str]) -> Path:
    """Make both databases before any server starts, because two first users would collide."""
    for folder in (home, logs):
        folder.mkdir(exist_ok=True)
    # Written here, because Airflow would print a password of its own making into its log.
    password_file = Path(environment["AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE"])
    if not password_file.exists():
        password_file.touch(mode=0o600)
        password_file.write_text(json.dumps({"admin": secrets.token_urlsafe(16)}))
    with _running({"migrate": [*_AIRFLOW, "db", "migrate"]}, environment, logs) as started:
        if workspace.settings.tracking.uri is None:
            Tracker.open(workspace)
        if started["migrate"].wait():
            raise ClvError(f"Airflow could not set up its database. See {logs / 'migrate.log'}")
    return password_file


@contextmanager
def _running(
    commands: dict[str, list[str]], environment: dict[str, str], logs: Path
) -> Iterator[dict[str, psutil.Popen]]:
    started: dict[str, psutil.Popen] = {}
    try:
        for name, command in commands.items():
            with (logs / f"{name}.log").open("ab") as log:
                started[name] = psutil.Popen(
                    command,
                    env=environment,
                    cwd=logs,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,  # so that Ctrl-C reaches them through us, once
                )
        yield started
    finally:
        _stop([process for process in started.values() if process.poll() is None])


def _watch(servers: dict[str, psutil.Popen], logs: Path, deadline: float | None = None) -> None:
    time.sleep(0.5)
    for name, process in servers.items():
        if process.poll() is not None:
            raise ClvError(f"{name} stopped by itself. See {logs / f'{name}.log'}")
    if deadline and time.monotonic() > deadline:
        raise ClvError(f"The servers did not start in {_START_SECONDS} seconds. See {logs}")


def _stop(servers: list[psutil.Popen]) -> None:
    everything = [*servers, *(child for s in servers for child in s.children(recursive=True))]
    for process in everything:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    _, stubborn = psutil.wait_procs(everything, timeout=_STOP_SECONDS)
    for process in stubborn:
        with suppress(psutil.NoSuchProcess):
            process.kill()
