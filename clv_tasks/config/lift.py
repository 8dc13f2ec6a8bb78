"""The `lift` block of clv.yml."""

from pydantic import Field

from clv_tasks.config.section import Section


class LiftSettings(Section):
    response_days: int = Field(45, ge=7, le=365)
    test_share: float = Field(0.02, ge=0, le=0.5)  # of the circulation, mailed below the cut
    min_test_pieces: int = Field(500, ge=0)
    assumption_width: float | None = Field(None, gt=0)  # half of the prior's 95% interval
    half_life_months: float = Field(24, ge=1)
    firm_width: float = Field(0.03, gt=0)  # a 95% interval this tight, each way, is a firm answer
