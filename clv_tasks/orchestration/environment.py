"""Airflow's settings for the installation that lives inside a workspace."""

from pathlib import Path

from clv_tasks.bundle import DAGS
from clv_tasks.workspace import sqlite_url

HOST = "127.0.0.1"


def airflow_environment(config: Path, home: Path) -> dict[str, str]:
    return {
        "CLV_CONFIG": str(config.absolute()),
        "AIRFLOW_HOME": str(home),
        "AIRFLOW_CONFIG": str(home / "airflow.cfg"),
        "AIRFLOW__CORE__DAGS_FOLDER": str(DAGS),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": sqlite_url(home / "airflow.db"),
        # These are the defaults, but Airflow cannot work them out if the path holds a percent sign.
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(home / "plugins"),
        "AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(home / "logs"),
        "AIRFLOW__LOGGING__DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY": str(home / "logs/parsing"),
        "AIRFLOW__LOGGING__COLORED_CONSOLE_LOG": "false",
    }


def server_environment(config: Path, home: Path, port: int) -> dict[str, str]:
    """For `clv up`."""
    address = f"http://{HOST}:{port}"
    return airflow_environment(config, home) | {
        "AIRFLOW__API__HOST": HOST,
        "AIRFLOW__API__PORT": str(port),
        "AIRFLOW__API__BASE_URL": address,
        "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{address}/execution/",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(home / "password.json"),
        # One run works at a time. The second slot lets a waiting run look in.
        "AIRFLOW__CORE__PARALLELISM": "2",
        # The job runner serves MLflow's language-model features, with a process for each.
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
