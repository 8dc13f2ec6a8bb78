"""Customer lifetime value: discounted purchases × order value × margin."""

from typing import Any

from numpy.typing import ArrayLike

from clv_tasks.models.arguments import columns, shaped_like
from clv_tasks.models.gamma_gamma import GammaGamma
from clv_tasks.models.sample import PurchaseModel


def lifetime_value(
    purchases: PurchaseModel,
    spend: GammaGamma,
    rate: float,
    x: ArrayLike,
    t_x: ArrayLike,
    T: ArrayLike,
    n_orders: ArrayLike,
    mean_value: ArrayLike,
    covariates: Any = None,
    *,
    margin: ArrayLike = 1.0,
) -> Any:
    """The margin on all future purchases, discounted at a continuous rate per unit of time."""
    share = columns(margin=margin, x=x, n_orders=n_orders, mean_value=mean_value)[0]
    discounted = purchases.customers(x, t_x, T, covariates).discounted_purchases(rate)
    value = share * discounted * spend.expected_value(n_orders, mean_value)
    return shaped_like(value, x, t_x, T, n_orders, mean_value, covariates, margin)


def new_customer_value(
    purchases: PurchaseModel,
    spend: GammaGamma,
    rate: float,
    covariates: Any = None,
    *,
    margin: float = 1.0,
) -> Any:
    """What a customer not yet acquired is worth on the day of their first order, that included."""
    later = lifetime_value(purchases, spend, rate, 0, 0, 0, 0, 0, covariates, margin=margin)
    return margin * spend.expected_value(0, 0) + later
