"""Integrals of (1 + v·p)^−a (1 + v·q)^−b over v, without hypergeometric functions.

In u = log(1 + v) the integrand is log-concave and smooth whenever p and q are at most 1, so a few
Gauss–Legendre nodes give eleven digits, and nothing overflows however large a and b are.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from clv_tasks.models.arguments import Floats
from clv_tasks.models.rows import Positions, blocks

NEGLIGIBLE_LOG = 34.0  # e^−34 is 2e-15
NODE_COUNTS = (8, 12, 16, 24, 48, 128)
CELLS = 12288  # nodes × rows at a time, to stay in cache


@dataclass(frozen=True)
class Nodes:
    """Arrays of nodes × rows. Summing `mass` over the nodes gives each row's integral."""

    rows: Positions
    vp: Floats
    vq: Floats
    log_p: Floats  # log(1 + v·p)
    log_q: Floats
    mass: Floats


@dataclass(frozen=True)
class Integrand:
    a: Floats
    p: Floats
    b: Floats
    q: Floats

    def take(self, rows: Any) -> "Integrand":
        return Integrand(self.a[rows], self.p[rows], self.b[rows], self.q[rows])

    def integral(self, upper: Floats) -> Floats:
        total = np.empty(len(upper))
        for nodes in self.nodes(upper):
            total[nodes.rows] = nodes.mass.sum(axis=0)
        return total

    def nodes(self, upper: Floats) -> Iterator[Nodes]:
        """A row's nodes depend on that row alone, so equal customers get equal scores."""
        span = self._span(upper)
        steepness = np.abs(self._slope(np.expm1(span)) * span)
        needed = 2.5 + 2.4 * np.sqrt(steepness) + 2 * span  # for 1e-11, found by experiment
        waiting = np.ones(len(span), dtype=bool)
        for count in NODE_COUNTS:
            alike = np.flatnonzero(
                waiting & (needed <= count) if count < NODE_COUNTS[-1] else waiting
            )
            waiting[alike] = False
            for block in blocks(len(alike), CELLS // count):
                yield self._nodes(alike[block], span[alike[block]], count)

    def _nodes(self, rows: Positions, span: Floats, count: int) -> Nodes:
        points, log_weights = _legendre(count)
        mass = points * span
        v = np.expm1(mass)
        vp, vq = v * self.p[rows], np.multiply(v, self.q[rows], out=v)
        log_p, log_q = np.log1p(vp), np.log1p(vq)
        mass += log_weights
        mass -= self.a[rows] * log_p
        mass -= self.b[rows] * log_q
        np.exp(mass, out=mass)
        mass *= span
        return Nodes(rows, vp, vq, log_p, log_q, mass)

    def _span(self, upper: Floats) -> Floats:
        """The range of u, cut where the integrand has become negligible."""
        span = np.log1p(upper)
        steep = np.flatnonzero(self._log(upper) < -NEGLIGIBLE_LOG)
        if len(steep):
            part, fall = self.take(steep), NEGLIGIBLE_LOG + span[steep]
            with np.errstate(over="ignore"):
                either = np.minimum(
                    np.expm1(fall / part.a) / part.p, np.expm1(fall / part.b) / part.q
                )
            cut = np.minimum(span[steep], np.log1p(either))
            for _ in range(2):  # on a concave curve, Newton's steps never pass the root
                v = np.expm1(cut)
                cut -= (part._log(v) + NEGLIGIBLE_LOG) / part._slope(v)
            span[steep] = cut
        return span

    def _log(self, v: Floats) -> Floats:
        return np.log1p(v) - self.a * np.log1p(v * self.p) - self.b * np.log1p(v * self.q)

    def _slope(self, v: Floats) -> Floats:
        pull = self.a * self.p / (1 + v * self.p) + self.b * self.q / (1 + v * self.q)
        return 1 - (1 + v) * pull


@cache
def _legendre(count: int) -> tuple[Floats, Floats]:
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points[:, None] + 1) / 2, np.log(weights[:, None] / 2)


def discounted_power(decay: Floats, power: Any) -> Floats:
    """∫ from 0 to ∞ of e^(−decay·v) (1 + v)^−power dv."""
    huge = 1e30  # (1 + v·decay/huge)^−huge is e^(−decay·v) to the last digit
    result = np.empty(len(decay))
    power = np.broadcast_to(power, decay.shape)
    for block in blocks(len(decay)):
        ones = np.ones_like(decay[block])
        integrand = Integrand(power[block], ones, huge * ones, decay[block] / huge)
        result[block] = integrand.integral(NEGLIGIBLE_LOG / decay[block])
    return result
