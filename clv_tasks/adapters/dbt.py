"""Run the dbt project."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from clv_tasks.adapters.warehouse.base import DbtTarget
from clv_tasks.bundle import DBT_PROJECT
from clv_tasks.errors import ClvError

# The `dbt` on the PATH may belong to another environment.
_MAIN = "from dbt.cli.main import cli; cli()"


def project_arguments(target: DbtTarget, folder: Path) -> list[str]:
    """Everything dbt writes goes to `folder`, where the next run finds the parsed project."""
    folder.mkdir(exist_ok=True)
    arguments = target.arguments
    if target.output is not None:
        profile = {"clv": {"target": "clv", "outputs": {"clv": target.output}}}
        (folder / "profiles.yml").write_text(yaml.safe_dump(profile))
        arguments = ["--profiles-dir", str(folder), "--profile", "clv", "--target", "clv"]
    return [
        *arguments,
        *("--project-dir", str(DBT_PROJECT), "--target-path", str(folder / "target")),
        *("--log-path", str(folder / "logs"), "--log-level-file", "info"),
        *("--quiet", "--no-use-colors", "--no-write-json", "--no-send-anonymous-usage-stats"),
    ]


def run_dbt(
    command: Sequence[str], target: DbtTarget, variables: dict[str, Any], folder: Path
) -> None:
    """In a process of its own, which returns dbt's memory and DuckDB's file lock when it ends."""
    arguments = [*command, *project_arguments(target, folder), "--vars", json.dumps(variables)]
    # Settings meant for the user's own dbt projects, such as DBT_EMPTY, must not reach ours.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if target.output is None or not name.startswith("DBT_")
    }
    result = subprocess.run(
        [sys.executable, "-P", "-c", _MAIN, *arguments],
        cwd=folder,
        env=inherited | target.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if result.returncode:
        said = result.stdout.strip()[-1500:] or f"It ended with status {result.returncode}."
        raise ClvError(
            f"dbt could not build the features. Its log is in {folder / 'logs'}.\n{said}"
        )
