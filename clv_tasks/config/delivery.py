"""The `delivery` block of clv.yml."""

from clv_tasks.config.section import Section


class DeliverySettings(Section):
    ledger_url_env: str | None = None
