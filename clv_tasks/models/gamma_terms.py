"""Sums of log Γ(shape + n) − log Γ(shape) over customers, which depend only on their counts n."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, gammaln, zeta

from clv_tasks.models.arguments import Floats


@dataclass(frozen=True)
class Tally:
    values: Floats
    customers: Floats

    @classmethod
    def of(cls, ascending: Floats, weights: Floats) -> "Tally":
        starts = np.flatnonzero(np.diff(ascending, prepend=-np.inf))
        return cls(ascending[starts], np.add.reduceat(weights, starts))

    def log_rising(self, shape: float) -> tuple[float, float, float]:
        """The sum, and its first and second derivatives in the shape."""
        raised = shape + self.values
        return (
            self.customers @ (gammaln(raised) - gammaln(shape)),
            self.customers @ (digamma(raised) - digamma(shape)),
            self.customers @ (zeta(2, raised) - zeta(2, shape)),
        )
