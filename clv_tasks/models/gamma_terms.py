"""Sums of log Γ(shape + x) − log Γ(shape) over customers, which depend only on their counts x."""

from dataclasses import dataclass

import numpy as np

from clv_tasks.models.arguments import Floats


@dataclass(frozen=True)
class GammaTerms:
    """Added up as log(shape) + … + log(shape + x − 1). Two huge log Γs would cancel to noise."""

    exceeding: Floats  # how many customers have x above 0, 1, 2, ...

    @classmethod
    def of(cls, x: Floats, weights: Floats) -> "GammaTerms":
        customers = np.bincount(x.astype(np.intp), weights)
        return cls(np.cumsum(customers[:0:-1], dtype=np.float64)[::-1])

    def at(self, shape: float) -> tuple[float, float, float]:
        """The sum, and its first and second derivatives in the shape."""
        factors = shape + np.arange(len(self.exceeding))
        slopes = self.exceeding / factors
        return float(self.exceeding @ np.log(factors)), slopes.sum(), -(slopes / factors).sum()
