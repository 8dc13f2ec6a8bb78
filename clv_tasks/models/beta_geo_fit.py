"""Maximum likelihood for the BG/NBD.

The search runs in log r, the log of the mean purchase rate r/α, log a and the log of the odds a/b
of leaving after a purchase, with time counted in mean ages.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from clv_tasks.models.arguments import Floats, Histories
from clv_tasks.models.estimation import LOG_SHAPE_LIMIT, FitReport, Problem
from clv_tasks.models.gamma_terms import GammaTerms
from clv_tasks.models.newton import Objective, Surface
from clv_tasks.models.rows import Positions, blocks, distinct

R, ALPHA, A, B = range(4)
TO_LOGS = np.array([[1.0, 0, 0, 0], [1, -1, 0, 0], [0, 0, 1, 0], [0, 0, 1, -1]])
LOWER = np.array([-LOG_SHAPE_LIMIT, np.log(1e-8), -LOG_SHAPE_LIMIT, np.log(1e-10)])
UPPER = np.array([LOG_SHAPE_LIMIT, np.log(1e8), LOG_SHAPE_LIMIT, np.log(1e4)])
DROPOUT_GUESSES = ((0.8, 0.3), (0.05, 0.3), (20.0, 0.02))  # a, and a/b


def log_odds_left(r: float, alpha: float, a: float, b: float, seen: Histories) -> Floats:
    """Of having left at the last purchase. Nobody can leave before their first repeat."""
    silence = np.log1p((seen.T - seen.t_x) / (alpha + seen.t_x))
    odds = np.log(a / (b + np.maximum(seen.x - 1, 0))) + (r + seen.x) * silence
    return np.where(seen.x > 0, odds, -np.inf)


@dataclass(frozen=True)
class Likelihood:
    seen: Histories
    weights: Floats
    gamma_terms: GammaTerms

    def __call__(self, logs: Floats) -> Surface:
        """In log r, log α, log a and log b."""
        r, alpha, a, b = np.exp(logs)
        value, gradient, hessian = 0.0, np.zeros(4), np.zeros((4, 4))
        for sign, shape in ((1, [r, 0, 0, 0]), (1, [0, 0, 0, b]), (-1, [0, 0, a, b])):
            total, slope, curve = self.gamma_terms.at(sum(shape))
            value += sign * total
            gradient += sign * slope * np.array(shape)
            hessian += sign * (curve * np.outer(shape, shape) + slope * np.diag(shape))
        for block in blocks(len(self.weights)):
            part = _mixture(r, alpha, a, b, self.seen.take(block), self.weights[block])
            value += part.value
            gradient += part.gradient
            hessian += part.hessian
        return Surface(value, gradient, hessian)


def _mixture(
    r: float, alpha: float, a: float, b: float, seen: Histories, weights: Floats
) -> Surface:
    """All but the Γ terms: the likelihood of staying, times one plus the odds of having left."""
    x, t_x, T, k = seen.x, seen.t_x, seen.T, r + seen.x
    odds = log_odds_left(r, alpha, a, b, seen)
    left = weights * expit(odds)
    stayed = weights - left
    end, last, share_b = T / (alpha + T), t_x / (alpha + t_x), b / (b + np.maximum(x - 1, 0))
    log_end = np.log1p(T / alpha)
    gaps = np.stack(
        [r * (log_end - np.log1p(t_x / alpha)), k * (last - end), np.ones(len(x)), -share_b]
    )
    gradient = gaps @ left + np.array([-r * log_end @ weights, (k * end - x) @ weights, 0, 0])
    hessian = (gaps * (left * expit(-odds))) @ gaps.T
    hessian[R, R] += gradient[R]
    hessian[[R, ALPHA], [ALPHA, R]] += r * (stayed @ end + left @ last)
    hessian[ALPHA, ALPHA] -= stayed @ (k * end * (1 - end)) + left @ (k * last * (1 - last))
    hessian[B, B] -= left @ (share_b * (1 - share_b))
    value = weights @ (np.logaddexp(0, odds) - r * log_end - x * np.log(alpha + T))
    return Surface(float(value), gradient, hessian)


def estimate(
    seen: Histories, weights: Floats | None, start: Floats | None
) -> tuple[Floats, FitReport]:
    """Log r, log α, log a and log b, in the caller's units, as is `start`."""
    rows, counts = distinct([seen.x, seen.T, seen.t_x], weights)
    mean_age = np.average(seen.T[rows], weights=counts)
    seen = Histories(seen.x[rows], seen.t_x[rows] / mean_age, seen.T[rows] / mean_age)

    def objective(rows: Positions, weights: Floats) -> Objective:
        likelihood = Likelihood(seen.take(rows), weights, GammaTerms.of(seen.x[rows], weights))
        return lambda point: likelihood(TO_LOGS @ point).through(TO_LOGS)

    rate = seen.rough_rate(counts)
    guesses = [np.log([0.5, rate, *dropout]) for dropout in DROPOUT_GUESSES]
    problem = Problem(objective, counts, guesses, LOWER, UPPER, TO_LOGS)
    offset = np.array([0, np.log(mean_age), 0, 0])
    optimum = problem.solve(None if start is None else np.linalg.solve(TO_LOGS, start - offset))
    log_likelihood = optimum.value - (seen.x @ counts) * np.log(mean_age)
    report = problem.report(optimum, ("r", "alpha", "a", "b"), log_likelihood, TO_LOGS)
    return TO_LOGS @ optimum.point + offset, report
