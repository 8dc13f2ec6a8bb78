"""The `inputs` block of clv.yml."""

import difflib
import re
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import Field, PositiveFloat, field_validator, model_validator

from clv_tasks.config.section import Section

ADDRESS = ("address1", "address2", "city", "region", "postal_code", "country")

# What `columns` may name. Customers may also have any column that is used as a covariate.
COLUMNS = {
    "orders": (
        *("customer_id", "order_date", "amount", "quantity", "unit_price"),
        *("order_id", "product_id", "category", "cost", "currency", "order_status"),
    ),
    "customers": (
        *("customer_id", "first_name", "last_name", "name", "company", *ADDRESS, "email"),
        *("loyalty_card", "loyalty_start", "income", "age", "population_density"),
        *("share_of_wallet", "do_not_mail"),
    ),
    "mailings": ("customer_id", "mail_date", "campaign", "cost", "holdout"),
    "suppressions": ("customer_id", "email", *ADDRESS, "reason"),
}

# A year, a month and a day in any order, and then perhaps a time.
_DATE_FORMAT = r"(?=.*%[Yy])(?=.*%-?d)(%-?[YymdbB][^%]*){3}(%-?[HIT].*)?"


class Source(Section):
    """Files, or a table in the warehouse. The settings after `columns` are for files."""

    path: tuple[str, ...] = ()
    table: str | None = None
    columns: dict[str, str | None] = {}  # our name: theirs, or null to leave a column unread
    encoding: str = "utf-8"
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    sheet: str | None = None
    date_format: str | None = None
    decimal: Literal[".", ","] | None = None
    time_zone: str | None = None
    unreadable: Literal["stop", "skip"] = "stop"

    @field_validator("path", mode="before")
    @classmethod
    def _one_or_many(cls, path: Any) -> Any:
        return (path,) if isinstance(path, str) else path

    @field_validator("date_format")
    @classmethod
    def _is_a_format(cls, text: str | None) -> str | None:
        if text is not None and not re.fullmatch(_DATE_FORMAT, text):
            raise ValueError('write it as "%d/%m/%Y" for day first or "%m/%d/%Y" for month first')
        return text

    @field_validator("time_zone")
    @classmethod
    def _is_a_zone(cls, name: str | None) -> str | None:
        if name is not None and name not in available_timezones():
            raise ValueError("use a name from the IANA list, such as America/Chicago")
        return name

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if bool(self.path) == bool(self.table):
            raise ValueError("give either `path` or `table`")
        return self


class OrdersSource(Source):
    guest_ids: tuple[str, ...] = ()  # ids that the till gives to anyone, such as 0 or GUEST
    currency_rates: dict[str, PositiveFloat] = {}
    refund_days: int = Field(60, ge=0, le=3650)  # for Shopify, whose refunds have no date


class Inputs(Section):
    orders: OrdersSource
    customers: Source | None = None
    mailings: Source | None = None
    suppressions: Source | Literal["none"] | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        """`orders: orders.csv` is short for `orders: {path: orders.csv}`."""
        return {"path": value} if isinstance(value, str | list) and value != "none" else value

    @field_validator("suppressions", mode="wrap")
    @classmethod
    def _report_as_source(cls, value: Any, handler: Any) -> Any:
        """A union would report each mistake once for every member."""
        return Source.model_validate(value) if isinstance(value, dict) else handler(value)

    @model_validator(mode="after")
    def _known_columns(self) -> Self:
        for name, source in self.sources.items():
            for column in source.columns.keys() - set(COLUMNS[name]):
                close = difflib.get_close_matches(column, COLUMNS[name], n=1, cutoff=0.8)
                if close or name != "customers":
                    raise ValueError(
                        f"{name}.columns.{column} is not a column. Did you mean "
                        f"{' or '.join(close or COLUMNS[name])}? Your file's name goes on the right"
                    )
        if self.suppressions_source and self.suppressions_source.unreadable == "skip":
            raise ValueError("suppressions cannot skip unreadable rows: they would be mailed")
        return self

    @property
    def suppressions_source(self) -> Source | None:
        return self.suppressions if isinstance(self.suppressions, Source) else None

    @property
    def sources(self) -> dict[str, Source]:
        """The declared inputs by name, orders first."""
        declared = {name: getattr(self, name) for name in COLUMNS}
        return {name: value for name, value in declared.items() if isinstance(value, Source)}
