"""The `warehouse` block of clv.yml."""

from clv_tasks.config.section import Section


class WarehouseSettings(Section):
    sample_customers: int = 50_000
