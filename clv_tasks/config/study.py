"""The `study` block of clv.yml."""

from clv_tasks.config.section import Section


class StudySettings(Section):
    good_customer_spend: float | None = None
