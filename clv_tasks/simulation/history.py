"""The simulated retailer's past: catalogues sent by a recency rule, the last few as tests."""

import numpy as np
import pandas as pd

from clv_tasks.simulation.retailer import Retailer

_DAYS_BETWEEN_CATALOGUES = 61
_MAILED_FOR_DAYS = 365  # after a customer's latest purchase
_HOLDOUT_SHARE = 0.25


def trade(
    retailer: Retailer, until_day: int, tests: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All purchases, and the mailings (`customer`, `day`, `holdout`) before `until_day`."""
    purchases = retailer.unprompted_purchases(rng)
    days = range(until_day - _DAYS_BETWEEN_CATALOGUES, 30, -_DAYS_BETWEEN_CATALOGUES)
    mailings = []
    for day in reversed(days):
        is_recent = purchases["day"].between(day - _MAILED_FOR_DAYS, day - 1)
        chosen = np.flatnonzero(np.bincount(purchases["customer"][is_recent]))
        holdout = rng.random(len(chosen)) < (_HOLDOUT_SHARE if day in days[:tests] else 0)
        prompted = retailer.prompted_purchases(chosen[~holdout], day, rng)
        purchases = pd.concat([purchases, prompted], ignore_index=True)
        mailings.append(pd.DataFrame({"customer": chosen, "day": day, "holdout": holdout}))
    return purchases, pd.concat(mailings, ignore_index=True)
