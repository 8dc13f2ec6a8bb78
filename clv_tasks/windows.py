"""The dates of a run, and the windows that hang from them."""

from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

STALE_AFTER_DAYS = 14
HISTORY_MONTHS = 48
DAYS_PER_MONTH = 365.25 / 12


@dataclass(frozen=True)
class RunDates:
    trigger: date
    as_of: date
    mail_date: date
    campaign: str

    @property
    def is_stale(self) -> bool:
        return (self.trigger - self.as_of).days > STALE_AFTER_DAYS


def resolve_dates(
    trigger: date, requested: date | None, last_order: date, lead_days: int, campaign: str | None
) -> RunDates:
    """Triggered on 28 January with orders to the 20th: as of the 21st, mailed on 4 February.

    The as-of date stops at the day after the newest order, so that a late export never reads as
    the customers' silence.
    """
    as_of = min(requested or trigger, trigger, last_order + timedelta(days=1))
    mail_date = trigger + timedelta(days=lead_days)
    return RunDates(trigger, as_of, mail_date, campaign or f"{mail_date:%Y-%m}")


def add_months(day: date, months: int) -> date:
    """31 March less one month is 28 February."""
    return day + relativedelta(months=months)


def months_between(earlier: date, later: date) -> int:
    """Of two snapshot dates, which fall on the same day of the month or on a month's last."""
    return 12 * (later.year - earlier.year) + later.month - earlier.month


def horizon_weeks(as_of: date, months: int) -> float:
    """The length of the window [as_of, as_of + months) in the models' unit."""
    return (add_months(as_of, months) - as_of).days / 7


def history_dates(as_of: date, first_order: date) -> list[date]:
    """The monthly snapshots behind the backtests and the Cox panel, oldest first, to `as_of`."""
    days = (add_months(as_of, -back) for back in range(HISTORY_MONTHS, -1, -1))
    return [day for day in days if day > first_order]
