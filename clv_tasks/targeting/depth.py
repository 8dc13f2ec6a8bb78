"""What a piece earns, and how deep into a ranking it pays to mail."""

import numpy as np
from numpy.typing import ArrayLike


def incremental_profit(
    expected_sales: ArrayLike, margin_rate: ArrayLike, lift: ArrayLike, piece_cost: float
) -> np.ndarray:
    """The margin on the sales that one piece causes, less the piece."""
    return np.asarray(lift) * np.asarray(margin_rate) * np.asarray(expected_sales) - piece_cost


def best_depth(ranked_profit: np.ndarray) -> int:
    """How many to take from the top for the largest total: none, if every depth loses money."""
    return int(np.argmax(np.concatenate([[0.0], np.cumsum(ranked_profit)])))
