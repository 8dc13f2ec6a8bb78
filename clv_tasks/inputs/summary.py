"""What a load read, used and left out."""

from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any

from duckdb import DuckDBPyConnection

REASONS = {
    "no_customer": "no customer",
    "in_newer_export": "also in a newer export",
    "future_date": "dated in the future",
    "cancelled": "cancelled",
    "duplicate": "repeats another row",
    "no_identifier": "no id, e-mail or address",
    "repeated_header": "repeats the header",
    "total_row": "a line of totals",
}


def reason_words(reason: str) -> str:
    """Besides REASONS there is unreadable_COLUMN, for each column."""
    return REASONS.get(reason, reason.replace("_", " "))


@dataclass(frozen=True)
class InputSummary:
    """The totals and row counts are the orders'. `rows_read` is `rows_used` plus `excluded`."""

    customers: int = 0  # with a purchase
    customers_without_purchase: int = 0  # only returns, or only zero amounts
    gross_sales: float = 0.0
    returns: float = 0.0
    first_date: date | None = None
    last_date: date | None = None
    rows_read: int = 0
    rows_used: int = 0
    excluded: dict[str, int] = field(default_factory=dict)
    other_inputs: dict[str, dict[str, Any]] = field(default_factory=dict)  # the same three counts
    columns: dict[str, list[str]] = field(default_factory=dict)
    headers: dict[str, dict[str, str]] = field(default_factory=dict)  # where each column came from
    notes: list[str] = field(default_factory=list)
    fingerprint: str = ""

    def as_dict(self) -> dict[str, Any]:
        return {
            name: value.isoformat() if isinstance(value, date) else value
            for name, value in asdict(self).items()
        }


def order_totals(con: DuckDBPyConnection, orders: str) -> dict[str, Any]:
    """InputSummary's totals, of any table or subquery of clean orders."""
    result = con.execute(
        f"""select count(*) filter (sales > 0) as customers,
            count(*) - customers as customers_without_purchase,
            round(coalesce(fsum(sales), 0), 2) as gross_sales,
            round(coalesce(fsum(refunds), 0), 2) as returns,
            min(first) as first_date, max(last) as last_date
        from (
            select sum(greatest(amount, 0)) as sales, sum(greatest(-amount, 0)) as refunds,
                min(order_date) as first, max(order_date) as last
            from {orders} group by customer_id)"""
    )
    names = [column[0] for column in result.description]
    return dict(zip(names, result.fetchall()[0], strict=True))
