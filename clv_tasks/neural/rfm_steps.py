"""Each customer's recency, frequency and monetary value, month by month."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import xlogy

VARIABLES = ["days_since_last_purchase", "purchases", "gross_sales"]
HISTORY_COLUMNS = ["customer_id", "as_of_date", "last_purchase_date", *VARIABLES]


def with_clumpiness(history: pd.DataFrame, purchases: pd.DataFrame) -> pd.DataFrame:
    """One less the scaled entropy of the gaps, the one still open included.

    Even gaps give 0, and one long gap among short ones gives nearly 1. A single gap gives 0.
    """
    days = purchases.loc[purchases["gross_sales"] > 0, ["customer_id", "order_date"]]
    days = days.sort_values("order_date").rename(columns={"order_date": "last_purchase_date"})
    gaps = days.groupby("customer_id")["last_purchase_date"].diff().dt.days.fillna(0)
    sums = pd.DataFrame({"span": gaps, "g_log_g": xlogy(gaps, gaps)})
    sums = days.join(sums.groupby(days["customer_id"]).cumsum())
    rows = history.merge(sums, how="left", on=["customer_id", "last_purchase_date"])
    still_open, count = rows["days_since_last_purchase"], rows["purchases"]
    span = rows["span"] + still_open
    entropy = np.log(span) - (rows["g_log_g"] + xlogy(still_open, still_open)) / span
    clumpiness = (1 - entropy / np.log(count.clip(lower=2))).where(count > 1, 0)
    return history.assign(clumpiness=clumpiness.clip(0, 1).to_numpy())


@dataclass(frozen=True)
class Steps:
    """The history mart, which has a row for each month from a customer's first to the last."""

    customer_ids: pd.Index  # sorted
    values: np.ndarray  # customer-months × variables
    ends: np.ndarray  # one past each customer's last row
    lengths: np.ndarray

    @classmethod
    def of(cls, history: pd.DataFrame, variables: list[str]) -> "Steps":
        customer, ids = pd.factorize(history["customer_id"], sort=True)
        order = np.lexsort((history["as_of_date"], customer))
        lengths = np.bincount(customer)
        return cls(ids, history[variables].to_numpy(np.float32)[order], lengths.cumsum(), lengths)

    @property
    def months(self) -> int:
        return int(self.lengths.max())

    def gather(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Months × customers × variables, and whether each was a customer by then."""
        back = np.arange(self.months, 0, -1)[:, None]
        lengths = self.lengths[rows]
        return self.values[self.ends[rows] - np.minimum(back, lengths)], back <= lengths
