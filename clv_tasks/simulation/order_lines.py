"""Simulated purchases as the lines of an order log, returns included."""

import numpy as np
import pandas as pd

from clv_tasks.simulation.retailer import Retailer

DEPARTMENTS = {
    "Womenswear": 0.34,
    "Menswear": 0.18,
    "Home": 0.17,
    "Garden": 0.12,
    "Footwear": 0.11,
    "Gifts": 0.08,
}
_PRODUCTS_A_DEPARTMENT = 200


def order_lines(
    retailer: Retailer, purchases: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """In date order. A return keeps its order's number and has a date of its own."""
    sales = _sales(retailer.people, purchases.sort_values("day", kind="stable"), rng)
    chance = retailer.people["return_share"].to_numpy()[sales["customer"]]
    returns = sales[rng.random(len(sales)) < chance]
    returns = returns.assign(
        day=returns["day"] + rng.integers(4, 29, len(returns), dtype=np.int32),
        quantity=-returns["quantity"],
        amount=-returns["amount"],
    )
    lines = pd.concat([sales, returns[returns["day"] < retailer.days]], ignore_index=True)
    return lines.sort_values("day", kind="stable", ignore_index=True)


def _sales(people: pd.DataFrame, purchases: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    order = np.repeat(np.arange(len(purchases)), 1 + rng.poisson(1.0, len(purchases)))
    customer = purchases["customer"].to_numpy(np.int32)[order]
    share = rng.gamma(4, size=len(order))
    share /= np.bincount(order, share)[order]

    popularity = list(DEPARTMENTS.values())
    favourite = rng.choice(len(DEPARTMENTS), len(people), p=popularity)
    department = np.where(
        rng.random(len(order)) < people["focus"].to_numpy()[customer],
        favourite[customer],
        rng.choice(len(DEPARTMENTS), len(order), p=popularity),
    )
    product = 1000 * (department + 1) + rng.integers(_PRODUCTS_A_DEPARTMENT, size=len(order))
    return pd.DataFrame(
        {
            "order": (100_001 + order).astype(np.int32),
            "customer": customer,
            "day": purchases["day"].to_numpy(np.int32)[order],
            "department": department.astype(np.int8),
            "product": product.astype(np.int16),
            "quantity": rng.geometric(0.8, len(order)).astype(np.int8),
            "amount": np.round(purchases["value"].to_numpy()[order] * share, 2),
        }
    )
