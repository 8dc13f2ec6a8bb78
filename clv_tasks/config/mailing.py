"""The `mailing` block of clv.yml."""

import re
from decimal import Decimal

from pydantic import Field, field_validator

from clv_tasks.config.layout import Layout, PostalField
from clv_tasks.config.section import Section

MIN_REST_DAYS = 21  # between two mailings to one household


class Seed(Section):
    """Someone of your own who gets a piece, to show when and how the mailing arrived."""

    first_name: str
    last_name: str
    address1: str = Field(min_length=1)
    city: str = Field(min_length=1)
    company: str | None = None
    address2: str | None = None
    region: str | None = None
    postal_code: str | None = None
    country: str | None = None
    email: str | None = None
    customer_id: str | None = None


class MailingSettings(Section):
    publish: bool = False
    approval: bool = False
    lead_days: int = Field(7, ge=0, le=365)
    holdout_share: float = Field(0.10, ge=0, le=0.5)
    budget: float | None = Field(None, ge=0)
    max_pieces: int | None = Field(None, ge=0)
    rest_days: int = Field(MIN_REST_DAYS, ge=MIN_REST_DAYS, le=730)
    countries: tuple[str, ...] | None = Field(None, min_length=1)
    required_fields: tuple[PostalField, ...] | None = None
    key_code: str = "{campaign}-{segment}"
    seeds: tuple[Seed, ...] = ()
    layout: Layout = Layout()

    @field_validator("key_code")
    @classmethod
    def _is_key_code_pattern(cls, pattern: str) -> str:
        if not re.fullmatch(r"([A-Za-z0-9_.-]|\{(campaign|segment|yy|mm)\})+", pattern):
            raise ValueError("use letters, digits, - _ . and {campaign}, {segment}, {yy} or {mm}")
        return pattern

    def piece_limit(self, piece_cost: float) -> int | None:
        """The most pieces that both the budget and `max_pieces` allow."""
        limits = [] if self.max_pieces is None else [self.max_pieces]
        if self.budget is not None:
            # In binary fractions, 0.70 buys only six pieces at 0.10.
            limits.append(int(Decimal(str(self.budget)) / Decimal(str(piece_cost))))
        return min(limits, default=None)
