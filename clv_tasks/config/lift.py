"""The `lift` block of clv.yml."""

from clv_tasks.config.section import Section


class LiftSettings(Section):
    response_days: int = 45
