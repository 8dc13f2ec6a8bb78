"""The models that the pipeline fits to the features mart, with time in weeks."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from clv_tasks.models.arguments import Floats
from clv_tasks.models.attributes import Attribute, learn_attributes, read_attributes
from clv_tasks.models.gamma_gamma import GammaGamma
from clv_tasks.models.pareto_nbd import ParetoCustomers, ParetoNBD
from clv_tasks.models.returns import ReturnRates

WEEKS_PER_YEAR = 365.25 / 7
WEEKS_PER_MONTH = WEEKS_PER_YEAR / 12
ECM_MONTHS = 18

FIT_COLUMNS = (
    "x",
    "t_x",
    "tenure_weeks",
    "purchases",
    "mean_order_value",
    "gross_sales",
    "returns",
)
SCORE_COLUMNS = (*FIT_COLUMNS, "gross_margin", "mailing_cost")  # the last two for npv_ecm


def monthly_rate(annual_rate: float) -> float:
    """10% a year is 0.797% a month."""
    return float(np.expm1(np.log1p(annual_rate) / 12))


def weekly_continuous_rate(annual_rate: float) -> float:
    return float(np.log1p(annual_rate) / WEEKS_PER_YEAR)


@dataclass(frozen=True)
class CustomerBaseModel:
    """Purchases × order value × the share that is kept.

    `covariates` has a row for each row of `features`, in the same order, and may have gaps.
    """

    purchases: ParetoNBD
    spend: GammaGamma
    returns: ReturnRates
    attributes: tuple[Attribute, ...] = ()

    @classmethod
    def fit(
        cls,
        features: pd.DataFrame,
        covariates: pd.DataFrame | None = None,
        ridge: float = 0.0,
        start: "CustomerBaseModel | None" = None,
        grouped: pd.DataFrame | None = None,
    ) -> "CustomerBaseModel":
        """`grouped` is the distinct histories with their `customers`, if a warehouse has them."""
        attributes = () if covariates is None else learn_attributes(covariates)
        rows = features if grouped is None or attributes else grouped
        purchases = ParetoNBD.fit(
            *history_of(rows),
            _read(attributes, covariates),
            weights=None if rows is features else rows["customers"],
            ridge=ridge,
            start=start.purchases if start else None,
        )
        # The first order counts too, so that a one-time buyer's value reflects it.
        spend = GammaGamma.fit(
            features["purchases"],
            features["mean_order_value"],
            start=start.spend if start else None,
        )
        return cls(purchases, spend, ReturnRates.fit(*_returns(features)), attributes)

    @property
    def covariate_names(self) -> list[str]:
        """Those in use. An empty, constant or redundant column is left out of a fit."""
        return [attribute.name for attribute in self.attributes]

    def read_covariates(self, covariates: pd.DataFrame | None) -> pd.DataFrame | None:
        """As `self.purchases` takes them: gaps filled, and rare levels pooled."""
        return _read(self.attributes, covariates)

    def score(
        self,
        features: pd.DataFrame,
        horizon_weeks: float,
        annual_discount_rate: float | None = None,
        covariates: pd.DataFrame | None = None,
    ) -> pd.DataFrame:
        """Each row's scores depend on that row alone."""
        customers = self.purchases.customers(
            *history_of(features), self.read_covariates(covariates)
        )
        value = self.spend.expected_value(features["purchases"], features["mean_order_value"])
        return_rate = self.returns.expected(*_returns(features))
        expected, net_value = customers.expected_purchases(horizon_weeks), value * (1 - return_rate)
        scores = {
            "p_alive": customers.p_alive,
            "expected_purchases": expected,
            "expected_order_value": value,
            "return_rate": return_rate,
            "expected_net_sales": expected * net_value,
        }
        if annual_discount_rate is not None:
            rate = weekly_continuous_rate(annual_discount_rate)
            scores["discounted_net_sales"] = customers.discounted_purchases(rate) * net_value
            scores["npv_ecm"] = _npv_ecm(customers, features, annual_discount_rate)
        return pd.DataFrame(scores, index=features.index, copy=False)

    def npv_ecm(
        self,
        features: pd.DataFrame,
        annual_discount_rate: float,
        covariates: pd.DataFrame | None = None,
    ) -> Floats:
        """That one column of `score`, for less work."""
        customers = self.purchases.customers(
            *history_of(features), self.read_covariates(covariates)
        )
        return _npv_ecm(customers, features, annual_discount_rate)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "CustomerBaseModel":
        return cls(
            ParetoNBD.from_dict(saved["purchases"]),
            GammaGamma.from_dict(saved["spend"]),
            ReturnRates(**saved["returns"]),
            tuple(Attribute(**a | {"levels": tuple(a["levels"])}) for a in saved["attributes"]),
        )


def _npv_ecm(customers: ParetoCustomers, features: pd.DataFrame, annual_rate: float) -> Floats:
    """Reinartz and Kumar's net present value of the expected contribution margin.

    The average monthly contribution so far goes on for 18 months, while the customer stays.
    """
    months = np.maximum(features["tenure_weeks"].to_numpy(np.float64) / WEEKS_PER_MONTH, 1)
    margin = features["gross_margin"].to_numpy(np.float64)
    mailing_cost = features["mailing_cost"].astype(np.float64).fillna(0).to_numpy()
    growth = 1 + monthly_rate(annual_rate)
    months_ahead = sum(
        customers.survival(month * WEEKS_PER_MONTH) / growth**month
        for month in range(1, ECM_MONTHS + 1)
    )
    return customers.p_alive * months_ahead * (margin - mailing_cost) / months


def history_of(features: pd.DataFrame) -> tuple[pd.Series, pd.Series, pd.Series]:
    return features["x"], features["t_x"], features["tenure_weeks"]


def _returns(features: pd.DataFrame) -> tuple[pd.Series, pd.Series, pd.Series]:
    return features["purchases"], features["gross_sales"], features["returns"]


def _read(attributes: tuple[Attribute, ...], covariates: pd.DataFrame | None) -> Any:
    return (
        read_attributes(attributes, covariates) if attributes and covariates is not None else None
    )
