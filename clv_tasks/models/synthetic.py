"""Customers who follow the Pareto/NBD and Gamma/Gamma exactly, for tests and benchmarks."""

from typing import Any

import numpy as np
import pandas as pd

from clv_tasks.models.arguments import Floats


def pareto_customers(
    rng: np.random.Generator,
    T: Floats,
    r: float,
    alpha: Any,
    s: float,
    beta: Any,
    horizon: float = 0.0,
) -> pd.DataFrame:
    """Columns x, t_x, T, and `later`: the purchases in the `horizon` after T."""
    rate = rng.standard_gamma(r, len(T)) / alpha
    with np.errstate(divide="ignore", over="ignore"):  # some never leave
        life = rng.standard_exponential(len(T)) * beta / rng.standard_gamma(s, len(T))
    active = np.minimum(life, T)
    x = rng.poisson(rate * active)
    # Given their number, the times of purchase are uniform, and this is the latest of x.
    t_x = np.where(x > 0, active * rng.random(len(T)) ** (1 / np.maximum(x, 1)), 0)
    later = rng.poisson(rate * np.clip(life - T, 0, horizon))
    return pd.DataFrame({"x": x, "t_x": t_x, "T": T, "later": later}, copy=False)


def gamma_spend(rng: np.random.Generator, orders: Any, p: float, q: float, gamma: float) -> Floats:
    """Total spend for each count of orders. A column is one customer, in one window or several."""
    counts = np.asarray(orders)
    return rng.standard_gamma(p * counts) * gamma / rng.standard_gamma(q, counts.shape[-1])
