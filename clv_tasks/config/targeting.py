"""The `targeting` block of clv.yml."""

from clv_tasks.config.section import Section


class TargetingSettings(Section):
    policy: str | None = None
