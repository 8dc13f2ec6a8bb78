"""Stop if a score is missing or impossible."""

import numpy as np

from clv_tasks.adapters.expectations import enforce
from clv_tasks.adapters.run import Run
from clv_tasks.order_calendar import every_day
from clv_tasks.windows import horizon_weeks


def check_scores(run: Run) -> None:
    scores = run.folder.read_table("forecast.parquet").drop(columns="customer_id")
    scores["is_finite"] = np.isfinite(scores.select_dtypes("number")).all(axis="columns")

    days = round(7 * horizon_weeks(run.dates.as_of, run.settings.horizon_months))
    sales = every_day(run.folder.read_table("order_days.parquet"), run.dates.as_of)["gross_sales"]
    best_sales = sales.rolling(min(days, len(sales))).mean().max() * days

    customers = len(run.folder.read_table("features.parquet", ["x"]))
    enforce(run.folder, "scores", scores, customers=customers, sales_ceiling=10 * best_sales)
