"""Fix the run's as-of date, mail date and campaign."""

from datetime import date, timedelta

from clv_tasks.adapters.run import Run
from clv_tasks.errors import ClvError, TransientError
from clv_tasks.windows import STALE_AFTER_DAYS, resolve_dates


def fix_dates(run: Run) -> None:
    request, first_order = run.request, run.first_order_date
    last_order = date.fromisoformat(run.folder.read_json("inputs.json")["last_date"])
    dates = resolve_dates(
        request.trigger, request.as_of, last_order, run.settings.mailing.lead_days, request.campaign
    )
    if dates.as_of <= first_order:
        raise ClvError(
            f"There are no orders before the as-of date, {dates.as_of}. "
            f"Choose {first_order + timedelta(days=1)} or later."
        )
    if request.origin == "scheduled" and (request.trigger - last_order).days > STALE_AFTER_DAYS + 1:
        raise TransientError(
            f"The newest order is dated {last_order}, over {STALE_AFTER_DAYS} days before this "
            "scheduled run. Bring the orders up to date, then clear this task."
        )
    run.fix_dates(dates)
