"""Pareto/NBD: customers buy at their own steady rate, and leave unseen at any moment."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from clv_tasks.models.arguments import (
    Floats,
    Histories,
    InvalidArgument,
    columns,
    customer_counts,
    histories,
    require_positive,
    shaped_like,
)
from clv_tasks.models.covariates import Term, as_frame, design, find_terms, one_row_each
from clv_tasks.models.estimation import Estimated, FitReport
from clv_tasks.models.gamma_terms import GammaTerms
from clv_tasks.models.pareto_fit import Likelihood, estimate, with_coefficients
from clv_tasks.models.pareto_kernel import Bracket
from clv_tasks.models.quadrature import discounted_power
from clv_tasks.models.rows import blocks

MAX_LOG_SCALE = 100.0  # α or β beyond e^±100 means "never" or "at once", and would overflow


@dataclass(frozen=True)
class ParetoNBD(Estimated):
    """Purchase rates are Gamma(r, α) across customers, and dropout rates Gamma(s, β).

    `x` counts repeat purchases, `t_x` is the age at the last one, and `T` the age at the end of
    observation, in any one unit of time. With covariates z, a customer has α·exp(−purchase·z)
    and β·exp(−dropout·z).
    """

    r: float
    alpha: float
    s: float
    beta: float
    terms: tuple[Term, ...] = ()
    report: FitReport | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        require_positive(r=self.r, alpha=self.alpha, s=self.s, beta=self.beta)

    @classmethod
    def fit(
        cls,
        x: ArrayLike,
        t_x: ArrayLike,
        T: ArrayLike,
        covariates: Any = None,
        *,
        weights: ArrayLike | None = None,
        ridge: float = 0.0,
        start: "ParetoNBD | None" = None,
    ) -> "ParetoNBD":
        """Maximum likelihood. `start`, a fit of similar customers, only saves time.

        `weights` is the number of customers that each row stands for. `ridge` is the precision of
        a normal prior on each effect per standard deviation.
        """
        if ridge != 0:
            require_positive(ridge=ridge)
        seen = histories(*columns(x=x, t_x=t_x, T=T))
        counts = customer_counts(weights, seen.x)
        seen.require_enough(counts)
        terms: tuple[Term, ...] = ()
        z = np.empty((0, len(seen.x)))
        if covariates is not None:
            frame = one_row_each(as_frame(covariates), len(seen.x))
            terms = find_terms(frame)
            z = design(terms, frame)
        first = start._start_for(terms) if start else None
        logs, report = estimate(seen, counts, terms, z, ridge, first)
        r, alpha, s, beta = np.exp(logs[:4]).tolist()
        return cls(r, alpha, s, beta, with_coefficients(terms, logs[4:]), report)

    def _start_for(self, terms: tuple[Term, ...]) -> Floats | None:
        """None where this model lies on a plateau, from which a search could not climb."""
        if self.report and self.report.not_identified:
            return None
        known = {term.name: term for term in self.terms}
        logs = np.log([self.r, self.alpha, self.s, self.beta])
        effects = np.zeros((2, len(terms)))
        for place, term in enumerate(terms):
            if old := known.pop(term.name, None):
                effects[:, place] = old.purchase, old.dropout
                logs[[1, 3]] -= effects[:, place] * (term.origin - old.origin)
        return None if known else np.r_[logs, effects.ravel()]

    @property
    def parameters(self) -> dict[str, float]:
        return (
            {"r": self.r, "alpha": self.alpha, "s": self.s, "beta": self.beta}
            | {f"purchase:{term.name}": term.purchase for term in self.terms}
            | {f"dropout:{term.name}": term.dropout for term in self.terms}
        )

    def moved(self, offsets: Floats) -> "ParetoNBD":
        coefficients = np.array(list(self.parameters.values())[4:]) + offsets[4:]
        return replace(super().moved(offsets), terms=with_coefficients(self.terms, coefficients))

    def customers(
        self, x: ArrayLike, t_x: ArrayLike, T: ArrayLike, covariates: Any = None
    ) -> "ParetoCustomers":
        """What the model believes of these customers. Several scores can share its work."""
        seen, z = self._read(x, t_x, T, covariates)
        log_alive, alpha, beta = np.empty((3, len(seen.x)))
        for block in blocks(len(log_alive)):
            scales = self._scales(z[:, block])
            log_alive[block] = Bracket(self.r, self.s, *scales, seen.take(block)).log_p_alive()
            alpha[block], beta[block] = (scale + seen.T[block] for scale in scales)
        return ParetoCustomers(log_alive, self.r + seen.x, alpha, self.s, beta)

    def log_likelihood_of(
        self, x: ArrayLike, t_x: ArrayLike, T: ArrayLike, covariates: Any = None
    ) -> float:
        """Of any customers, at this model's parameters."""
        seen, z = self._read(x, t_x, T, covariates)
        values, ones = np.array(list(self.parameters.values())), np.ones(len(seen.x))
        likelihood = Likelihood(seen, z, ones, GammaTerms.of(seen.x, ones))
        return float(likelihood(np.r_[np.log(values[:4]), -values[4:]]).value)

    def _read(
        self, x: ArrayLike, t_x: ArrayLike, T: ArrayLike, covariates: Any
    ) -> tuple[Histories, Floats]:
        seen = histories(*columns(x=x, t_x=t_x, T=T))
        if not self.terms:
            if covariates is not None and not as_frame(covariates).columns.empty:
                raise InvalidArgument("The model was fitted without covariates. Pass none.")
            return seen, np.empty((0, len(seen.x)))
        if covariates is None:
            raise InvalidArgument("The model was fitted with covariates. Pass them to score.")
        frame = as_frame(covariates)
        if not any(map(np.ndim, (x, t_x, T))):
            seen = seen.take(np.zeros(len(frame), dtype=np.intp))
        return seen, design(self.terms, one_row_each(frame, len(seen.x)))

    def _scales(self, z: Floats) -> tuple[Any, Any]:
        if not self.terms:
            return self.alpha, self.beta
        logs = np.log([[self.alpha], [self.beta]])
        for term, values in zip(self.terms, z, strict=True):  # BLAS would round rows unequally
            logs = logs - np.outer([term.purchase, term.dropout], values)
        alpha, beta = np.exp(np.clip(logs, -MAX_LOG_SCALE, MAX_LOG_SCALE))
        return alpha, beta

    def p_alive(self, x: ArrayLike, t_x: ArrayLike, T: ArrayLike, covariates: Any = None) -> Any:
        return shaped_like(self.customers(x, t_x, T, covariates).p_alive, x, t_x, T, covariates)

    def expected_purchases(
        self, horizon: ArrayLike, x: ArrayLike, t_x: ArrayLike, T: ArrayLike, covariates: Any = None
    ) -> Any:
        """In the next `horizon` units of time."""
        expected = self.customers(x, t_x, T, covariates).expected_purchases(horizon)
        return shaped_like(expected, horizon, x, t_x, T, covariates)

    def discounted_purchases(
        self, rate: float, x: ArrayLike, t_x: ArrayLike, T: ArrayLike, covariates: Any = None
    ) -> Any:
        """All future purchases, discounted at a continuous rate per unit of time."""
        discounted = self.customers(x, t_x, T, covariates).discounted_purchases(rate)
        return shaped_like(discounted, x, t_x, T, covariates)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        return super().from_dict(saved | {"terms": tuple(Term(**term) for term in saved["terms"])})


@dataclass(frozen=True)
class ParetoCustomers:
    """If alive, a customer's purchase rate is Gamma(k, alpha) and dropout rate Gamma(s, beta)."""

    log_p_alive: Floats
    k: Floats
    alpha: Floats
    s: float
    beta: Floats

    @cached_property
    def p_alive(self) -> Floats:
        return np.exp(self.log_p_alive)

    def traits(self) -> list[Floats]:
        """All that tells one customer from another."""
        return [self.k, self.alpha, self.p_alive, self.beta]

    def _purchases_in(self, lifetime: Floats) -> Floats:
        """Multiplied in logarithms, since P(alive) alone may be too small for a float."""
        with np.errstate(divide="ignore"):
            return np.exp(self.log_p_alive + np.log(self.k / self.alpha * lifetime))

    def survival(self, time: float) -> Floats:
        """The chance that a customer who is alive now still is after `time`."""
        return np.exp(-self.s * np.log1p(time / self.beta))

    def expected_purchases(self, horizon: ArrayLike) -> Floats:
        ahead, beta = columns(horizon=horizon, T=self.beta if len(self.k) != 1 else self.beta[0])
        growth = np.log1p(ahead / beta)
        if self.s != 1:  # expm1 stays exact as s nears 1, where the limit is the logarithm
            growth = np.expm1((1 - self.s) * growth) / (1 - self.s)
        return self._purchases_in(beta * growth)

    def discounted_purchases(self, rate: float) -> Floats:
        require_positive(rate=rate)
        which, betas = pd.factorize(self.beta)  # without covariates, one for each day of birth
        lifetimes = betas * discounted_power(rate * betas, self.s)
        return self._purchases_in(lifetimes[which])

    def simulate(self, horizon: Any, rows: Any, rng: np.random.Generator) -> Floats:
        """Purchases in one possible future of each of `rows`, given that they are alive."""
        with np.errstate(over="ignore"):  # an endless life is cut to the horizon
            life = self.beta[rows] * np.expm1(rng.standard_exponential(len(rows)) / self.s)
        rates = rng.standard_gamma(self.k[rows]) / self.alpha[rows]
        return rng.poisson(rates * np.minimum(life, horizon)).astype(np.float64)
