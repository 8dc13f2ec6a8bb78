"""The whole of clv.yml."""

from typing import Annotated

from pydantic import Field

from clv_tasks.config.checks import CheckSettings
from clv_tasks.config.delivery import DeliverySettings
from clv_tasks.config.economics import Economics
from clv_tasks.config.inputs import Inputs
from clv_tasks.config.lift import LiftSettings
from clv_tasks.config.mailing import MailingSettings
from clv_tasks.config.models import ModelSettings
from clv_tasks.config.neural import NeuralSettings
from clv_tasks.config.section import Section
from clv_tasks.config.study import StudySettings
from clv_tasks.config.targeting import TargetingSettings
from clv_tasks.config.tracking import TrackingSettings
from clv_tasks.config.warehouse import WarehouseSettings


class Settings(Section):
    inputs: Inputs
    economics: Economics = Economics()
    horizon_months: int = Field(3, ge=1, le=12)
    mailing: MailingSettings = MailingSettings()
    delivery: DeliverySettings = DeliverySettings()
    models: ModelSettings = ModelSettings()
    targeting: TargetingSettings = TargetingSettings()
    lift: LiftSettings = LiftSettings()
    study: StudySettings = StudySettings()
    neural: NeuralSettings = NeuralSettings()
    warehouse: WarehouseSettings = WarehouseSettings()
    checks: CheckSettings = CheckSettings()
    tracking: TrackingSettings = TrackingSettings()
    # Environment variable -> `connection_id.attribute`, read from Airflow at each task's start.
    connections: dict[str, Annotated[str, Field(pattern=r"^.+\.(login|password|uri)$")]] = {}
    runs: str = "runs"  # a folder, or s3://bucket/prefix
    seed: int = Field(0, ge=0, lt=2**31)
