"""MLflow: a run for each DAG run, and a registered model whose alias follows the ledger."""

import math
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow
import pandas as pd
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag

from clv_tasks.adapters.ledger import Ledger
from clv_tasks.adapters.run import Run
from clv_tasks.findings import Finding
from clv_tasks.workspace import Workspace, sqlite_url

ALIAS = "champion"
# Named one by one: the rest of a run folder holds names, addresses or customer ids.
_ARTIFACTS = ("report.html", "backtest.csv", "champion.json", "base_model.json", "lift.json")
_PRIVATE_SETTINGS: dict[str, Any] = {"mailing": {"seeds"}, "tracking": {"uri"}}


def tracking_uri(workspace: Workspace) -> str:
    return workspace.settings.tracking.uri or sqlite_url(workspace.state / "mlflow.db")


def local_artifacts_uri(workspace: Workspace) -> str:
    return (workspace.state / "mlflow").as_uri()


@dataclass(frozen=True)
class Tracker:
    client: MlflowClient
    workspace: Workspace
    name: str
    experiment_id: str

    @classmethod
    def open(cls, workspace: Workspace) -> "Tracker":
        uri, settings = tracking_uri(workspace), workspace.settings.tracking
        mlflow.set_tracking_uri(uri)  # parts of MLflow look here, not at the client
        client = MlflowClient(uri, uri)
        artifacts = None if settings.uri else local_artifacts_uri(workspace)
        if experiment := client.get_experiment_by_name(settings.name):
            if artifacts in (None, experiment.artifact_location):
                return cls(client, workspace, settings.name, experiment.experiment_id)
            # The workspace has moved, and an experiment's folder cannot be changed.
            earlier = f"{settings.name} (before move {experiment.experiment_id})"
            client.rename_experiment(experiment.experiment_id, earlier)
        experiment_id = client.create_experiment(settings.name, artifacts)
        return cls(client, workspace, settings.name, experiment_id)

    def log_run(
        self, run: Run, outcome: dict[str, Any] | None = None, failed_task: str | None = None
    ) -> None:
        """A retry, or a later release of a draft, updates the same MLflow run."""
        mlflow_id = self._run_for(run)
        findings = run.folder.read_findings()
        tags = {"failed_task": failed_task or "", "version": version("clv-tasks")}
        tags |= {key: outcome[key] for key in ("status", "campaign", "champion") if outcome}
        if run.folder.has("inputs.json"):
            tags["input_fingerprint"] = run.folder.read_json("inputs.json")["fingerprint"]
        self.client.log_batch(
            mlflow_id,
            metrics=list(_metrics(findings, outcome or {})),
            tags=[RunTag(key, str(value)) for key, value in tags.items()],
        )
        names = [*_ARTIFACTS, *(f"checks/{f.name}" for f in run.folder.path.glob("checks/*.json"))]
        names += [f"{name}/{table}.csv" for name in findings for table in findings[name].tables]
        with TemporaryDirectory() as folder:
            _copy(run, [name for name in names if run.folder.has(name)], Path(folder))
            self.client.log_artifacts(mlflow_id, folder)
        self.client.set_terminated(mlflow_id, "FAILED" if failed_task else "FINISHED")

    def register_model(self, run: Run) -> None:
        mlflow_id = self._run_for(run)
        if self._version_of(run.request.run_id):
            return
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            _copy(run, [f"model/{f.name}" for f in run.folder.path.glob("model/[!.]*")], folder)
            mlflow.pyfunc.save_model(
                folder / "saved",
                python_model=str(Path(__file__).with_name("mlflow_model.py")),
                artifacts={"scorer": str(folder / "model")},
                # Stated, because inferring them takes seconds. `clv_tasks` is not on PyPI.
                pip_requirements=[f"scikit-learn=={version('scikit-learn')}"],
                metadata={"clv_tasks": version("clv-tasks")},
            )
            self.client.log_artifacts(mlflow_id, str(folder / "saved"), "model")
        if not self.client.search_registered_models(f"name = '{self.name}'"):
            self.client.create_registered_model(self.name)
        source = f"{self.client.get_run(mlflow_id).info.artifact_uri}/model"
        self.client.create_model_version(self.name, source, mlflow_id, {"run": run.request.run_id})

    def follow_ledger(self) -> None:
        """Point the alias at the model behind the last list that was posted."""
        published = Ledger.open(self.workspace).last_published()
        if published and (number := self._version_of(published.run_id)):
            self.client.set_registered_model_alias(self.name, ALIAS, number)
        elif self.client.search_registered_models(f"name = '{self.name}'"):
            self.client.delete_registered_model_alias(self.name, ALIAS)

    def _version_of(self, run_id: str) -> str | None:
        found = self.client.search_model_versions(f"name = '{self.name}' and tag.run = '{run_id}'")
        return str(found[0].version) if found else None

    def _run_for(self, run: Run) -> str:
        name = run.request.run_id
        if found := self.client.search_runs([self.experiment_id], f"run_name = '{name}'"):
            return found[0].info.run_id
        tags = {"dag": run.request.dag, "run_dir": str(run.folder.path)}
        mlflow_id = self.client.create_run(self.experiment_id, tags=tags, run_name=name).info.run_id
        values = run.settings.model_dump(mode="json", exclude=_PRIVATE_SETTINGS, exclude_none=True)
        values["request"] = run.request.model_dump(mode="json", exclude_none=True)
        params = [Param(_name(key), str(value)[:500]) for key, value in _flat(values).items()]
        self.client.log_batch(mlflow_id, params=params)
        return mlflow_id


def _metrics(findings: dict[str, Finding], outcome: dict[str, Any]) -> Iterator[Metric]:
    series = {key: [v] for key, v in _flat(outcome).items() if isinstance(v, int | float)}
    for name, finding in findings.items():
        series |= {f"{name}.{key}": [value] for key, value in finding.metrics.items()}
        series |= {f"{name}.{key}": curve for key, curve in finding.curves.items()}
    now = int(time.time() * 1000)
    for key, values in series.items():
        for step, value in enumerate(values):
            if value is not None and math.isfinite(value):
                yield Metric(_name(key), value, now, step)


def _flat(values: dict[str, Any]) -> dict[str, Any]:
    return pd.json_normalize(values).to_dict("records")[0] if values else {}


def _name(text: str) -> str:
    """MLflow refuses most punctuation, and a covariate's name is the user's text."""
    return re.sub(r"[^\w. -]", "_", text)[:250]


def _copy(run: Run, names: list[str], folder: Path) -> None:
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(run.folder.read_bytes(name))
