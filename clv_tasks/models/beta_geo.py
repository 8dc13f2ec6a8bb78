"""BG/NBD: customers buy at their own steady rate, and may leave after each repeat purchase."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit

from clv_tasks.models.arguments import (
    Floats,
    InvalidArgument,
    columns,
    customer_counts,
    histories,
    require_positive,
    shaped_like,
)
from clv_tasks.models.beta_geo_fit import estimate, log_odds_left
from clv_tasks.models.estimation import Estimated, FitReport
from clv_tasks.models.quadrature import discounted_power
from clv_tasks.models.rows import blocks, sorted_groups

STEPS = 80  # trapezoids on each side of the likeliest chance of leaving


@dataclass(frozen=True)
class BetaGeoNBD(Estimated):
    """Purchase rates are Gamma(r, α) across customers, and chances of leaving Beta(a, b).

    The arguments are those of `ParetoNBD`. A customer with no repeat purchase is always alive.
    """

    r: float
    alpha: float
    a: float
    b: float
    report: FitReport | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        require_positive(**self.parameters)

    @classmethod
    def fit(
        cls,
        x: ArrayLike,
        t_x: ArrayLike,
        T: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        start: "BetaGeoNBD | None" = None,
    ) -> "BetaGeoNBD":
        seen = histories(*columns(x=x, t_x=t_x, T=T))
        counts = customer_counts(weights, seen.x)
        seen.require_enough(counts)
        first = None
        if start and not (start.report and start.report.not_identified):
            first = np.log(list(start.parameters.values()))
        logs, report = estimate(seen, counts, first)
        r, alpha, a, b = np.exp(logs).tolist()
        return cls(r, alpha, a, b, report)

    @property
    def parameters(self) -> dict[str, float]:
        return {"r": self.r, "alpha": self.alpha, "a": self.a, "b": self.b}

    def customers(
        self, x: ArrayLike, t_x: ArrayLike, T: ArrayLike, covariates: None = None
    ) -> "BetaGeoCustomers":
        """What the model believes of these customers. Several scores can share its work."""
        if covariates is not None:
            raise InvalidArgument("BetaGeoNBD takes no covariates. Use ParetoNBD for those.")
        seen = histories(*columns(x=x, t_x=t_x, T=T))
        p_alive = expit(-log_odds_left(self.r, self.alpha, self.a, self.b, seen))
        return BetaGeoCustomers(
            p_alive, self.r + seen.x, self.alpha + seen.T, self.a, self.b + seen.x
        )

    def p_alive(self, x: ArrayLike, t_x: ArrayLike, T: ArrayLike) -> Any:
        return shaped_like(self.customers(x, t_x, T).p_alive, x, t_x, T)

    def expected_purchases(
        self, horizon: ArrayLike, x: ArrayLike, t_x: ArrayLike, T: ArrayLike
    ) -> Any:
        """In the next `horizon` units of time."""
        expected = self.customers(x, t_x, T).expected_purchases(horizon)
        return shaped_like(expected, horizon, x, t_x, T)

    def discounted_purchases(self, rate: float, x: ArrayLike, t_x: ArrayLike, T: ArrayLike) -> Any:
        """All future purchases, discounted at a continuous rate per unit of time."""
        return shaped_like(self.customers(x, t_x, T).discounted_purchases(rate), x, t_x, T)


@dataclass(frozen=True)
class BetaGeoCustomers:
    """If alive, a customer's rate is Gamma(k, alpha), and their chance of leaving Beta(a, b)."""

    p_alive: Floats
    k: Floats
    alpha: Floats
    a: float
    b: Floats

    def traits(self) -> list[Floats]:
        """All that tells one customer from another."""
        return [self.k, self.alpha, self.p_alive]

    def expected_purchases(self, horizon: ArrayLike) -> Floats:
        ahead, alpha = columns(horizon=horizon, T=self.alpha if len(self.k) != 1 else self.alpha[0])

        def given(p: Floats, k: Floats, reach: Floats) -> Floats:
            return -np.expm1(-k * np.log1p(p * reach)) / p

        return self.p_alive * self._mean_over_chance(given, ahead / alpha)

    def discounted_purchases(self, rate: float) -> Floats:
        require_positive(rate=rate)

        def given(p: Floats, k: Floats, reach: Floats) -> Floats:
            decay, power = np.broadcast_arrays(1 / (p * reach), k + 1)
            return k / p * discounted_power(decay.ravel(), power.ravel()).reshape(p.shape)

        return self.p_alive * self._mean_over_chance(given, 1 / (rate * self.alpha))

    def _mean_over_chance(
        self, given: Callable[[Floats, Floats, Floats], Floats], reach: Floats
    ) -> Floats:
        """The mean of given(p, k, reach) over the chance of leaving, p.

        The closed form divides by a − 1, and its ₂F₁ overflows for heavy buyers. In the log-odds
        of p the integrand is smooth, so the trapezoid rule converges geometrically. A sinh
        spreads the nodes into the long tails that a small a or b gives.
        """
        k, b, reach = np.broadcast_arrays(self.k, self.b, reach)
        order, starts = sorted_groups([k, reach])
        rows, means = order[starts], np.empty(len(starts))
        steps = np.arange(-STEPS, STEPS + 1)[:, None] / STEPS
        for block in blocks(len(rows), 64):
            at = rows[block]
            width = 3 * np.minimum(np.sqrt(1 / self.a + 1 / b[at]), 1.0)
            extent = np.arcsinh(3 + 40 / np.minimum(self.a, b[at]) / width)
            odds = np.log((self.a + 0.5) / (b[at] + 0.5)) + width * np.sinh(steps * extent)
            log_density = self.a * log_expit(odds) + b[at] * log_expit(-odds)
            mass = np.exp(log_density - log_density[STEPS]) * np.cosh(steps * extent)
            p = np.maximum(expit(odds), 1e-18)
            means[block] = (mass * given(p, k[at], reach[at])).sum(axis=0) / mass.sum(axis=0)
        result = np.empty(len(order))
        result[order] = np.repeat(means, np.diff(starts, append=len(order)))
        return result

    def simulate(self, horizon: Any, rows: Any, rng: np.random.Generator) -> Floats:
        """Purchases in one possible future of each of `rows`, given that they are alive."""
        wanted = rng.poisson(rng.standard_gamma(self.k[rows]) / self.alpha[rows] * horizon)
        chance = np.maximum(rng.beta(self.a, self.b[rows]), 1e-15)
        return np.minimum(wanted, rng.geometric(chance)).astype(np.float64)
