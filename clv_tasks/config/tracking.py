"""The `tracking` block of clv.yml."""

from pydantic import Field

from clv_tasks.config.section import Section


class TrackingSettings(Section):
    uri: str | None = None  # an MLflow server; without one, SQLite in the workspace
    name: str = Field("clv", pattern=r"^[\w-]+$")  # of the experiment and the registered model
