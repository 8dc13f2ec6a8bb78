"""Each customer month by month, and the month in which they stop being worth a mailing."""

from dataclasses import dataclass

import pandas as pd

from clv_tasks.config.economics import Economics
from clv_tasks.errors import NotEnoughData
from clv_tasks.models.customer_base import CustomerBaseModel

FIRST_DECISION_MONTH = 4


@dataclass(frozen=True)
class Panel:
    months: pd.DataFrame  # a sample's history, with npv_ecm
    lifetimes: pd.DataFrame  # indexed by customer_id

    @classmethod
    def build(
        cls, history: pd.DataFrame, model: CustomerBaseModel, economics: Economics
    ) -> "Panel":
        if not (history["month"] >= FIRST_DECISION_MONTH).any():
            raise NotEnoughData(
                f"No customer has been followed for {FIRST_DECISION_MONTH} months yet, "
                "which is the earliest that a lifetime can end."
            )
        months = history.assign(npv_ecm=model.npv_ecm(history, economics.annual_discount_rate))
        return cls(months, profitable_lifetimes(months, economics.piece_cost))


def profitable_lifetimes(months: pd.DataFrame, piece_cost: float) -> pd.DataFrame:
    """It ends when the NPV first falls below one mailing; otherwise it is censored today."""
    columns = ["customer_id", "as_of_date", "month", "first_purchase_date", "last_purchase_date"]
    below = (months["month"] >= FIRST_DECISION_MONTH) & (months["npv_ecm"] < piece_cost)
    ends = months.loc[below, columns].drop_duplicates("customer_id").set_index("customer_id")
    today = months[columns].drop_duplicates("customer_id", keep="last").set_index("customer_id")
    ends = ends.reindex(today.index)
    return today[["first_purchase_date"]].assign(
        month=ends["month"].fillna(today["month"]).astype(int),
        followed_months=today["month"],
        ended=ends["month"].notna(),
        bought_later=today["last_purchase_date"] >= ends["as_of_date"],
    )


def months_at_risk(panel: Panel) -> pd.DataFrame:
    """A row for each month in which a lifetime could end, as things stood at its start.

    The row of snapshot 5 spans (5, 6], and `ended` says whether snapshot 6 ended the lifetime.
    """
    lifetimes = panel.lifetimes.reindex(panel.months["customer_id"])
    stop, last = panel.months["month"].to_numpy() + 1, lifetimes["month"].to_numpy()
    rows = panel.months.assign(ended=lifetimes["ended"].to_numpy() & (stop == last))
    return rows[(stop >= FIRST_DECISION_MONTH) & (stop <= last)].reset_index(drop=True)
