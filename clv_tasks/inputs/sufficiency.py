"""What the loaded data is enough for, judged from counts alone. The run has the last word."""

from dataclasses import dataclass
from datetime import date

from duckdb import DuckDBPyConnection

from clv_tasks.config.models import MIN_CUSTOMERS, MIN_REPEAT_BUYERS
from clv_tasks.config.settings import Settings
from clv_tasks.inputs.summary import InputSummary
from clv_tasks.windows import add_months, resolve_dates


@dataclass(frozen=True)
class Use:
    name: str
    enough: bool
    reason: str


def assess(
    con: DuckDBPyConnection, summary: InputSummary, settings: Settings, today: date
) -> list[Use]:
    """`con` holds the loaded tables in its default schema."""
    assert summary.last_date is not None
    dates = resolve_dates(today, None, summary.last_date, settings.mailing.lead_days, None)
    # A backtest learns from one closed window and is judged on the next.
    backtest_start = add_months(dates.as_of, -2 * settings.horizon_months)
    return [
        _fit(con, "scores", dates.as_of),
        _fit(con, "a backtest", backtest_start),
        Use(
            "publishing",
            not dates.is_stale,
            f"the orders end on {summary.last_date}"
            + (", so a run will be a draft" if dates.is_stale else ""),
        ),
        *_addresses(con, summary, settings),
        *_holdouts(con, summary, settings),
    ]


def _fit(con: DuckDBPyConnection, name: str, before: date) -> Use:
    customers, repeat_buyers = con.execute(
        """select count(*), count(*) filter (repeats) from (
            select min(order_date) < max(order_date) as repeats from orders
            where amount > 0 and order_date < ? group by customer_id)""",
        [before],
    ).fetchall()[0]
    enough = customers >= MIN_CUSTOMERS and repeat_buyers >= MIN_REPEAT_BUYERS
    reason = f"{customers:,} customers bought before {before}, {repeat_buyers:,} more than once"
    needed = "" if enough else f"; it takes {MIN_CUSTOMERS} and {MIN_REPEAT_BUYERS}"
    return Use(name, enough, reason + needed)


def _addresses(con: DuckDBPyConnection, summary: InputSummary, settings: Settings) -> list[Use]:
    name, inputs = "an addressed list", settings.inputs
    if inputs.customers and inputs.customers.table:
        return []
    if "address1" not in summary.columns.get("customers", ()):
        return [Use(name, False, "no customers input has addresses, so the list holds ids only")]
    addressed = con.sql(
        """select count(address1) from customers
        where customer_id in (select customer_id from orders where amount > 0)"""
    ).fetchall()[0][0]
    reason = f"{addressed:,} of {summary.customers:,} customers have a street address"
    if inputs.suppressions is None:
        return [Use(name, False, f"{reason}, but inputs.suppressions must be a file or `none`")]
    return [Use(name, addressed > 0, reason)]


def _holdouts(con: DuckDBPyConnection, summary: InputSummary, settings: Settings) -> list[Use]:
    if settings.inputs.mailings and settings.inputs.mailings.table:
        return []
    held_out = 0
    if "mailings" in summary.columns:
        held_out = con.sql("select count(*) from mailings where holdout").fetchall()[0][0]
    reason = f"{held_out:,} rows of the mailings input are holdouts"
    return [Use("lift from your own tests", held_out > 0, reason)]
