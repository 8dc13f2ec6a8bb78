"""The `models` block of clv.yml."""

from pydantic import Field

from clv_tasks.config.section import Section


class ModelSettings(Section):
    covariates: tuple[str, ...] = ()
    ridge: float = Field(0.0, ge=0)
    compare_bg_nbd: bool = True
    interval_level: float = Field(0.80, ge=0.5, le=0.99)
    customer_intervals: bool = False
