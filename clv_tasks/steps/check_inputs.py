"""Stop if the order log looks cut short or upside down."""

import pandas as pd

from clv_tasks.adapters.expectations import enforce
from clv_tasks.adapters.run import Run
from clv_tasks.order_calendar import every_day, long_gaps, nearly_empty_tail
from clv_tasks.windows import add_months


def check_inputs(run: Run) -> None:
    limits, as_of = run.settings.checks, run.dates.as_of
    order_days = run.folder.read_table("order_days.parquet")
    days = every_day(order_days, as_of)

    is_thin = nearly_empty_tail(days["customers"], limits.nearly_empty_share)
    # A lull that trade later recovered from is not the end of the export.
    later = order_days.loc[order_days["order_date"] >= pd.Timestamp(as_of), "customers"]
    is_thin &= (later >= days["customers"].median()).sum() < 2

    gaps = long_gaps(days["customers"], limits.max_gap_days)
    is_recent = days.index >= pd.Timestamp(add_months(as_of, -6))
    rows = days.assign(
        net_sales=days["gross_sales"] - days["returns"],
        nearly_empty_day=days.index.strftime("%Y-%m-%d").where(is_thin, None),
        recent_gap=gaps.where(is_recent),
        old_gap=gaps.mask(is_recent),
    )
    enforce(run.folder, "inputs", rows.reset_index(drop=True))
