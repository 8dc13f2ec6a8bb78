"""The customers whom the studies follow, month by month from their first purchase."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from clv_tasks.config.settings import Settings
from clv_tasks.errors import NotEnoughData
from clv_tasks.models.customer_base import SCORE_COLUMNS, CustomerBaseModel
from clv_tasks.studies.cohorts import Cohort, acquisition_cohorts, count_inherited
from clv_tasks.targeting.ranking import seeded_sample
from clv_tasks.windows import HISTORY_MONTHS

COLUMNS = [
    *("customer_id", "as_of_date", "first_purchase_date", "last_purchase_date", "net_sales"),
    *SCORE_COLUMNS,
    *("net_sales_6m", "categories_6m", "is_focused", "mean_interpurchase_days", "return_share"),
    *("days_since_last_purchase", "has_loyalty_card", "mailings_decayed", "in_main_group"),
]


def draw_followed(customers: pd.DataFrame, first_snapshot: date, size: int, seed: int) -> list[str]:
    """Customers older than the snapshots are left out: their early months cannot be seen."""
    earliest = pd.Timestamp(first_snapshot) - pd.DateOffset(months=1)
    ids = customers.loc[customers["first_purchase_date"] >= earliest, "customer_id"].to_numpy()
    if not len(ids):
        raise NotEnoughData(f"No customer was acquired in the last {HISTORY_MONTHS} months.")
    return ids[seeded_sample(ids, size, seed)].tolist()


@dataclass(frozen=True)
class Sample:
    history: pd.DataFrame  # by customer and date; month 1 is the first date after they bought
    attributes: pd.DataFrame  # indexed by customer_id
    model: CustomerBaseModel  # today's, without covariates
    first_order: pd.Timestamp  # of the whole log
    settings: Settings

    @classmethod
    def of(
        cls,
        history: pd.DataFrame,
        attributes: pd.DataFrame,
        model: CustomerBaseModel,
        first_order: pd.Timestamp,
        settings: Settings,
    ) -> "Sample":
        history = history.sort_values(["customer_id", "as_of_date"], ignore_index=True)
        history["month"] = history.groupby("customer_id").cumcount() + 1
        if model.covariate_names:
            # They would write their own effect into the lifetimes, for the Cox model to "find".
            model = CustomerBaseModel.fit(history.drop_duplicates("customer_id", keep="last"))
        return cls(history, attributes.set_index("customer_id"), model, first_order, settings)

    @property
    def dates(self) -> list[pd.Timestamp]:
        return sorted(self.history["as_of_date"].unique())

    @property
    def today(self) -> pd.DataFrame:
        return self.on(self.history["as_of_date"].max())

    @property
    def cohorts(self) -> list[Cohort]:
        return acquisition_cohorts(self.today, self.settings.study.cohort_months)

    @property
    def inherited_cohorts(self) -> list[Cohort]:
        cohorts = self.cohorts
        if self.first_order < cohorts[0].start:  # the log began before the months followed
            return []
        return cohorts[: count_inherited(cohorts, self.today)]

    def on(self, day: pd.Timestamp) -> pd.DataFrame:
        return self.history[self.history["as_of_date"] == day]

    def growth(self, rows: pd.DataFrame, until: pd.Timestamp, column: str) -> np.ndarray:
        """How much a running total grew for the customers of `rows`, from their date."""
        later = self.on(until).set_index("customer_id")[column].reindex(rows["customer_id"])
        return later.to_numpy(float) - rows[column].to_numpy(float)
