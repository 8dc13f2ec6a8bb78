"""`clv study`: the study DAG, in this process."""

from pathlib import Path
from typing import Any

from clv_tasks.orchestration.launcher import launch


def study(config: Path, params: dict[str, Any]) -> dict[str, Any]:
    return {"run_dir": launch(config, "clv_study", params)}


def describe(result: dict[str, Any]) -> str:
    return f"\nThe study is in {result['run_dir']}/report.html, with its tables as CSV beside it."
