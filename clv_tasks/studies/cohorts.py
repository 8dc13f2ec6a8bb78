"""Customers grouped by when they first bought."""

from dataclasses import dataclass

import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.models.customer_base import CustomerBaseModel

MAX_COHORTS = 6
POOLED = "All"
MIN_CUSTOMERS = 100


@dataclass(frozen=True)
class Cohort:
    start: pd.Timestamp
    months: int

    @property
    def end(self) -> pd.Timestamp:
        """The first day after it."""
        return self.start + pd.DateOffset(months=self.months)

    @property
    def name(self) -> str:
        last_day = self.end - pd.Timedelta(days=1)
        return f"{self.start:%Y-%m}" + (f" to {last_day:%Y-%m}" if self.months > 1 else "")

    def members(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[rows["first_purchase_date"].between(self.start, self.end, inclusive="left")]


def acquisition_cohorts(customers: pd.DataFrame, months: int | None) -> list[Cohort]:
    """Oldest first. Left to choose, the shortest usual length that keeps them few."""
    first = customers["first_purchase_date"]
    start = first.min().to_period("M")
    age = 12 * (first.dt.year - start.year) + first.dt.month - start.month
    # A handful of stragglers should not make every cohort longer.
    span = age.quantile(0.99)
    length = months or next((m for m in (1, 3, 6) if span < m * MAX_COHORTS), 12)
    steps = sorted((age // length).unique())
    return [Cohort((start + int(step) * length).to_timestamp(), length) for step in steps]


def fit_cohort(members: pd.DataFrame) -> CustomerBaseModel:
    if len(members) < MIN_CUSTOMERS:
        raise NotEnoughData(f"A cohort needs {MIN_CUSTOMERS} customers.")
    return CustomerBaseModel.fit(members)


def count_inherited(cohorts: list[Cohort], customers: pd.DataFrame) -> int:
    """How many first cohorts look like old customers whom the log merely met first.

    A log that starts after the business did opens with a crowd of such "new" customers.
    """
    sizes = pd.Series([len(cohort.members(customers)) for cohort in cohorts])
    full = sizes.iloc[:-1]  # the newest cohort may still be filling
    most, count = min(len(full) - 1, 12 // cohorts[0].months), 0
    while count < most and sizes[count] > 1.5 * full.iloc[count + 1 :].median():
        count += 1
    return count


def stack(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table from a table for each cohort."""
    stacked = pd.concat(tables, names=["Cohort"]).reset_index("Cohort").reset_index(drop=True)
    widest = max(tables.values(), key=lambda table: table.shape[1]).columns
    return stacked[list(dict.fromkeys(["Cohort", *widest, *stacked]))]
