"""The `models` block of clv.yml."""

from pydantic import Field, field_validator

from clv_tasks.config.section import Section

# The least that a purchase model is fitted to. `clv check` reports against these too.
MIN_CUSTOMERS = 100
MIN_REPEAT_BUYERS = 10


class ModelSettings(Section):
    covariates: tuple[str, ...] = ()
    ridge: float = Field(0.0, ge=0)
    compare_bg_nbd: bool = True
    interval_level: float = Field(0.80, ge=0.5, le=0.99)
    customer_intervals: bool = False

    @field_validator("covariates")
    @classmethod
    def _each_once(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(names))
