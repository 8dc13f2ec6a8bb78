"""The `study` block of clv.yml."""

from pydantic import Field

from clv_tasks.config.section import Section


class StudySettings(Section):
    sample_customers: int = Field(20_000, ge=100)
    monthly_sample_customers: int = Field(10_000, ge=100)  # the monthly run's Cox model
    cohort_months: int | None = Field(None, ge=1, le=12)  # None gives about six cohorts
    skip_first_cohorts: int | None = Field(None, ge=0)  # None skips those that are oversized
    good_customer_spend: float | None = Field(None, gt=0)  # net sales a year
    new_customer_months: int = Field(12, ge=1, le=48)
