"""Gamma/Gamma: a customer's order values vary around their own unseen mean."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, digamma, zeta

from clv_tasks.config.models import MIN_REPEAT_BUYERS
from clv_tasks.errors import NotEnoughData
from clv_tasks.models.arguments import (
    Floats,
    InvalidArgument,
    columns,
    refuse,
    require_positive,
    shaped_like,
)
from clv_tasks.models.estimation import LOG_SHAPE_LIMIT, Estimated, FitReport, Problem
from clv_tasks.models.newton import Objective, Surface
from clv_tasks.models.rows import Positions, blocks, distinct

MIN_BUYERS = 50
MIN_Q = 1.05  # the mean order value is pγ/(q − 1): infinite at q = 1, and negative below
# The search runs in log p, log q and the log of the typical value pγ/q, in median values.
TO_LOGS = np.array([[1.0, 0, 0], [0, 1, 0], [-1, 1, 1]])
LOWER = np.array([-LOG_SHAPE_LIMIT, np.log(MIN_Q), -30])
UPPER = np.array([LOG_SHAPE_LIMIT, LOG_SHAPE_LIMIT, 30])


@dataclass(frozen=True)
class GammaGamma(Estimated):
    """Order values are Gamma(p, ν), and ν is Gamma(q, γ) across customers.

    `mean_value` is the mean of a customer's `n_orders` orders, in any one currency unit. A
    customer with no orders plays no part in a fit, and is expected to spend the overall mean.
    """

    p: float
    q: float
    gamma: float
    report: FitReport | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        require_positive(p=self.p, q=self.q, gamma=self.gamma)
        if self.q <= 1:
            raise InvalidArgument(f"q must be above 1 for a mean value to exist, not {self.q}.")

    @classmethod
    def fit(
        cls, n_orders: ArrayLike, mean_value: ArrayLike, *, start: "GammaGamma | None" = None
    ) -> "GammaGamma":
        """Maximum likelihood. `start`, a fit of similar customers, only saves time."""
        n, value = orders(n_orders, mean_value)
        n, value = n[n > 0], value[n > 0]
        _require_enough(n)
        rows, counts = distinct([n, value])
        unit = float(np.median(value))
        n, value = n[rows], value[rows] / unit

        def objective(rows: Positions, weights: Floats) -> Objective:
            likelihood = Likelihood.of(n[rows], value[rows], weights)
            return lambda point: likelihood(TO_LOGS @ point).through(TO_LOGS)

        guesses = [np.log([3.0, 4.0, 1.0]), np.log([1.0, 50.0, 1.0]), np.log([50.0, 2.0, 1.0])]
        problem = Problem(objective, counts, guesses, LOWER, UPPER, TO_LOGS)
        point = None
        if start and not (start.report and start.report.not_identified):
            point = np.linalg.solve(TO_LOGS, np.log([start.p, start.q, start.gamma / unit]))
        optimum = problem.solve(point)
        log_likelihood = optimum.value - counts.sum() * np.log(unit)
        report = problem.report(optimum, ("p", "q", "gamma"), log_likelihood, TO_LOGS)
        p, q, gamma = np.exp(TO_LOGS @ optimum.point).tolist()
        return cls(p, q, gamma * unit, report)

    @property
    def parameters(self) -> dict[str, float]:
        return {"p": self.p, "q": self.q, "gamma": self.gamma}

    @property
    def is_heavy_tailed(self) -> bool:
        """Whether the fit wanted a q so low that the mean order value would not exist."""
        return self.report is not None and "q" in self.report.at_bound and self.q < 2

    def expected_value(self, n_orders: ArrayLike, mean_value: ArrayLike) -> Any:
        """The mean value of a customer's future orders."""
        n, value = orders(n_orders, mean_value)
        expected = self.p * (self.gamma + n * value) / (self.p * n + self.q - 1)
        return shaped_like(expected, n_orders, mean_value)

    def simulate(
        self, purchases: Floats, n: Floats, value: Floats, rng: np.random.Generator
    ) -> Floats:
        """The total value of each customer's next `purchases` orders, in one possible future."""
        scale = (self.gamma + n * value) / rng.standard_gamma(self.p * n + self.q)
        return scale * rng.standard_gamma(self.p * purchases)


def orders(n_orders: ArrayLike, mean_value: ArrayLike) -> tuple[Floats, Floats]:
    n, value = columns(n_orders=n_orders, mean_value=mean_value)
    refuse(n != np.floor(n), "n_orders is not a whole number")
    refuse((n > 0) & (value == 0), "mean_value is 0 although n_orders is not")
    return n, value


def _require_enough(n: Floats) -> None:
    if len(n) < MIN_BUYERS:
        raise NotEnoughData(
            f"{len(n)} customers have an order, and the spend model needs at least {MIN_BUYERS}. "
            "Supply more of the order history."
        )
    if (repeaters := np.count_nonzero(n > 1)) < MIN_REPEAT_BUYERS:
        raise NotEnoughData(
            f"{repeaters} customers have a repeat order, and the spend model needs at least "
            f"{MIN_REPEAT_BUYERS} to learn how one customer's orders vary. Supply a longer history."
        )


@dataclass(frozen=True)
class Likelihood:
    """With total spend y, a customer adds −log B(pn, q) − pn·log(1 + γ/y) − q·log(1 + y/γ)."""

    n: Floats
    totals: Floats
    weights: Floats
    distinct_n: Floats
    customers: Floats  # with each distinct n
    constant: float

    @classmethod
    def of(cls, n: Floats, value: Floats, weights: Floats) -> "Likelihood":
        starts = np.flatnonzero(np.diff(n, prepend=0))  # the rows come sorted by n
        customers = np.add.reduceat(weights, starts)
        return cls(n, n * value, weights, n[starts], customers, -float(weights @ np.log(value)))

    def __call__(self, logs: Floats) -> Surface:
        """In log p, log q and log γ."""
        p, q, gamma = np.exp(logs)
        sums = np.zeros(5)
        for block in blocks(len(self.n)):
            ratio, pn = self.totals[block] / gamma, p * self.n[block]
            share = 1 / (1 + ratio)
            parts = [pn * np.log1p(1 / ratio), q * np.log1p(ratio), pn * share, q * ratio * share]
            parts.append((pn + q) * ratio * share**2)
            sums += np.stack(parts) @ self.weights[block]
        by_p, by_q, pull_p, pull_q, curve = sums
        pn, customers = p * self.distinct_n, self.customers
        both, both_curve = digamma(pn + q), zeta(2, pn + q)
        slope_p = customers @ (pn * (both - digamma(pn))) - by_p
        slope_q = customers @ (q * (both - digamma(q))) - by_q
        cross = customers @ (pn * q * both_curve)
        hessian = [
            [slope_p + customers @ (pn**2 * (both_curve - zeta(2, pn))), cross, -pull_p],
            [cross, slope_q + customers @ (q**2 * (both_curve - zeta(2, q))), pull_q],
            [-pull_p, pull_q, -curve],
        ]
        value = self.constant - customers @ betaln(pn, q) - by_p - by_q
        return Surface(value, np.array([slope_p, slope_q, pull_q - pull_p]), np.array(hessian))
