"""Turns any ranking into sales, from what the same ranks bought in earlier, closed windows."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.stats import rankdata

# Narrower towards the top of the list, where sales change fastest.
BAND_EDGES = 1 - np.linspace(1, 0, 41) ** 2


@dataclass(frozen=True)
class Calibration:
    scores: np.ndarray
    relative_sales: np.ndarray  # against the average customer

    @classmethod
    def fit(
        cls, windows: list[tuple[np.ndarray, np.ndarray]], scores_today: np.ndarray
    ) -> "Calibration":
        """Each window is (scores, later sales). Ranks carry over to today; raw scores drift."""
        ranks = np.concatenate([_percentiles(scores) for scores, _ in windows])
        sales = np.concatenate([sales / np.abs(sales).mean() for _, sales in windows])
        _, band, counts = np.unique(
            np.searchsorted(BAND_EDGES, ranks), return_inverse=True, return_counts=True
        )
        means = isotonic_regression(np.bincount(band, sales) / counts, weights=counts).x
        centres = np.bincount(band, ranks) / counts

        ordered = np.sort(scores_today)
        knots = np.unique(np.quantile(ordered, [*BAND_EDGES, *centres], method="nearest"))
        knot_ranks = _percentiles(ordered)[np.searchsorted(ordered, knots)]
        return cls(knots, np.interp(knot_ranks, centres, means.clip(min=0)))

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.scores, self.relative_sales)


def _percentiles(scores: np.ndarray) -> np.ndarray:
    return (rankdata(scores) - 0.5) / len(scores)
