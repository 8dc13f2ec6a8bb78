"""The `economics` block of clv.yml."""

from pydantic import Field

from clv_tasks.config.section import Section


class Economics(Section):
    margin: float = Field(0.30, gt=0, le=1)
    piece_cost: float = Field(0.75, gt=0)
    assumed_lift: float = Field(0.10, gt=0, le=1)
    annual_discount_rate: float = Field(0.15, gt=0, le=1)

    @property
    def is_stated(self) -> bool:
        """Defaults are good enough for a draft, never for spending postage."""
        return {"margin", "piece_cost"} <= self.model_fields_set
