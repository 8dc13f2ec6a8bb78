"""The share of a customer's sales that will come back."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from clv_tasks.models.arguments import Floats, columns

# How many purchases' worth of evidence the overall rate may count for.
MIN_PRIOR_PURCHASES, MAX_PRIOR_PURCHASES = 1.0, 1000.0


@dataclass(frozen=True)
class ReturnRates:
    """A customer's own rate, shrunk toward the overall rate by Bühlmann–Straub credibility."""

    overall: float
    prior_purchases: float

    @classmethod
    def fit(cls, purchases: ArrayLike, gross_sales: ArrayLike, returns: ArrayLike) -> "ReturnRates":
        n, gross, rate = _rates(purchases, gross_sales, returns)
        # A share's squared deviation has mean `between + within / n`, which is a line in 1/n.
        squares, spread = (rate - np.average(rate, weights=n)) ** 2, 1 / n - np.mean(1 / n)
        within = (spread @ squares) / (spread @ spread) if np.ptp(n) else 0.0
        between = squares.mean() - within * np.mean(1 / n)
        prior = within / between if between > 1e-12 else MAX_PRIOR_PURCHASES
        prior = np.clip(prior, MIN_PRIOR_PURCHASES, MAX_PRIOR_PURCHASES)
        # Rounding removes the trace that the order of the rows leaves in a sum.
        return cls(round(float(np.average(rate, weights=gross)), 9), round(float(prior), 4))

    def expected(self, purchases: ArrayLike, gross_sales: ArrayLike, returns: ArrayLike) -> Floats:
        n, _, rate = _rates(purchases, gross_sales, returns)
        return (n * rate + self.prior_purchases * self.overall) / (n + self.prior_purchases)


def _rates(
    purchases: ArrayLike, gross_sales: ArrayLike, returns: ArrayLike
) -> tuple[Floats, Floats, Floats]:
    """Refunds of orders from before the log began can exceed sales, so rates stop at 1."""
    n, gross, back = columns(purchases=purchases, gross_sales=gross_sales, returns=returns)
    return n, gross, np.minimum(back / gross, 1)
