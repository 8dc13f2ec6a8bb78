"""Each customer's share of sales that is margin."""

import numpy as np
import pandas as pd


def overall_margin_rate(customers: pd.DataFrame, stated: float) -> float:
    net_sales = customers["net_sales"].sum()
    return float(customers["gross_margin"].sum() / net_sales) if net_sales > 0 else stated


def margin_rates(customers: pd.DataFrame, overall: float) -> np.ndarray:
    """Their own rate, steadied by one more order at the overall rate.

    Without `orders.cost` this is the stated margin: the rounding takes away only float noise.
    """
    kept = customers["net_sales"].to_numpy(float)
    margin = np.where(kept > 0, customers["gross_margin"], 0.0)
    one_order = customers["mean_order_value"].to_numpy(float)
    rates = (margin + overall * one_order) / (kept.clip(min=0) + one_order)
    return rates.clip(-1, 1).round(6)
