"""The `mailing` block of clv.yml."""

from clv_tasks.config.section import Section


class MailingSettings(Section):
    publish: bool = False
    approval: bool = False
    lead_days: int = 7
    holdout_share: float = 0.10
    budget: float | None = None
    max_pieces: int | None = None
