"""The `checks` block of clv.yml."""

from pydantic import Field

from clv_tasks.config.section import Section


class CheckSettings(Section):
    nearly_empty_share: float = Field(0.2, ge=0, lt=1)  # of a usual day's customers
    max_gap_days: int = Field(21, ge=1)
