"""The one order in which customers are taken."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def seeded_draw(customer_ids: ArrayLike, seed: int) -> np.ndarray:
    """A number in [0, 1) for each customer that depends on their id and the seed alone."""
    ids = np.asarray(customer_ids, dtype=object)
    hashes = pd.util.hash_array(ids, hash_key=f"{seed:016d}", categorize=False)
    return (hashes >> np.uint64(11)) / 2.0**53


def rank_order(score: ArrayLike, customer_ids: ArrayLike, seed: int) -> np.ndarray:
    """Row positions, best first. Ties break by a seeded draw, never by id or file order."""
    return np.lexsort((seeded_draw(customer_ids, seed), -np.asarray(score, dtype=float)))


def seeded_sample(customer_ids: ArrayLike, size: int, seed: int) -> np.ndarray:
    """The row positions of up to `size` customers: the same ones, however the rows are ordered."""
    return np.argsort(seeded_draw(customer_ids, seed), kind="stable")[:size]
