"""Response models: the chance of a purchase in the horizon, alone or times its likely amount."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from clv_tasks.classifiers.registry import CLASSIFIERS
from clv_tasks.targeting.ranking import seeded_sample
from clv_tasks.targeting.timeline import Known

# No mailing counts, or the list would feed itself.
FEATURES = [
    "days_since_last_purchase",
    "tenure_weeks",
    "purchases",
    "purchases_3m",
    "purchases_12m",
    "purchases_year_ago",
    "net_sales",
    "net_sales_6m",
    "mean_order_value",
    "mean_interpurchase_days",
    "return_share",
    "categories",
    "has_loyalty_card",
]
TRAINING_SNAPSHOTS = 3
MAX_TRAINING_ROWS = 20_000


def design(customers: pd.DataFrame) -> np.ndarray:
    return customers[FEATURES].astype(float).to_numpy()


@lru_cache(maxsize=1)
def training_rows(known: Known) -> pd.DataFrame:
    """The newest closed snapshots, up to a size beyond which these models gain little."""
    parts, room = [], MAX_TRAINING_ROWS
    for snapshot in reversed(known.with_buyers[-TRAINING_SNAPSHOTS:]):
        rows = snapshot.customers
        if len(rows) > room:
            rows = rows.iloc[seeded_sample(rows["customer_id"], room, known.settings.seed)]
        parts.append(rows)
        room -= len(rows)
        if not room:
            break
    return pd.concat(parts, ignore_index=True)


@dataclass(frozen=True)
class Response:
    classifier: Any  # None when everyone bought, which leaves nothing to learn

    def predict(self, customers: pd.DataFrame) -> np.ndarray:
        if self.classifier is None:
            return np.ones(len(customers))
        return self.classifier.predict_proba(design(customers))[:, 1]


@lru_cache(maxsize=2)  # the two amount policies share their classifier with the plain ones
def fit_response(name: str, known: Known) -> Response:
    rows = training_rows(known)
    bought = rows["outcome_purchases"].to_numpy(float) > 0
    if bought.all():
        return Response(None)
    return Response(CLASSIFIERS[name](known.settings.seed).fit(design(rows), bought))


@dataclass(frozen=True)
class ResponseTimesAmount:
    response: Response
    log_orders: Any  # a buyer's sales in the horizon, in units of their own mean order

    @classmethod
    def fit(cls, name: str, known: Known) -> "ResponseTimesAmount":
        rows = training_rows(known)
        buyers = rows[rows["outcome_purchases"] > 0]
        regressor = (
            DecisionTreeRegressor(
                max_depth=6, min_samples_leaf=20, random_state=known.settings.seed
            )
            if name == "cart"
            else LinearRegression()
        )
        orders = buyers["outcome_gross_sales"] / buyers["expected_order_value"]
        regressor.fit(_amount_design(buyers), np.log(orders.to_numpy(float)))
        return cls(fit_response(name, known), regressor)

    def predict(self, customers: pd.DataFrame) -> np.ndarray:
        orders = np.exp(self.log_orders.predict(_amount_design(customers)))
        amount = orders * customers["expected_order_value"].to_numpy(float)
        return self.response.predict(customers) * amount


def _amount_design(customers: pd.DataFrame) -> np.ndarray:
    counts = customers[["purchases", "purchases_3m", "purchases_12m", "tenure_weeks"]]
    order_value = customers["mean_order_value"].to_numpy(float)
    return np.column_stack([np.log1p(counts.to_numpy(float)), np.log(order_value)])
