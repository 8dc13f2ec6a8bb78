"""Purchases and mailings as the rows that `neural.sequences.with_weeks` takes."""

import pandas as pd

from clv_tasks.adapters.run import Run


def read_weekly_events(run: Run) -> pd.DataFrame:
    """For the run's as-of date, back from which the weeks are counted."""
    columns = ["customer_id", "week_start", "purchases", "mailings"]
    weeks = run.folder.read_table("weekly_counts.parquet", columns)
    return weeks.rename(columns={"week_start": "date"})


def read_daily_events(run: Run) -> pd.DataFrame:
    """For a past date, which would cut one of those weeks in two. The sample only."""
    bought = [("gross_sales", ">", 0)]
    purchases = run.folder.read_table("purchases.parquet", ["customer_id", "order_date"], bought)
    mailings = run.folder.read_table("sample_mailings.parquet", ["customer_id", "mail_date"])
    parts = [
        purchases.rename(columns={"order_date": "date"}).assign(purchases=1, mailings=0),
        mailings.rename(columns={"mail_date": "date"}).assign(purchases=0, mailings=1),
    ]
    return pd.concat(parts, ignore_index=True)
