"""Maximum likelihood for the Pareto/NBD.

The search runs in log r, the log of the mean purchase rate r/α, log s and the log of the mean
dropout rate s/β, then the purchase and the dropout effects of the standardised covariates. Time is
counted in mean ages. So no unit matters, and "no dropout" or "all alike" is one side of a box.
"""

from dataclasses import dataclass, replace

import numpy as np

from clv_tasks.errors import NotEnoughData
from clv_tasks.models.arguments import Floats, Histories
from clv_tasks.models.covariates import Term, first_redundant
from clv_tasks.models.estimation import LOG_SHAPE_LIMIT, FitReport, Problem
from clv_tasks.models.gamma_terms import GammaTerms
from clv_tasks.models.newton import Objective, Surface
from clv_tasks.models.pareto_kernel import ALPHA, BETA, PAIR, Bracket, R, S
from clv_tasks.models.rows import Positions, blocks, distinct

LOWER = np.array([-LOG_SHAPE_LIMIT, np.log(1e-8), -LOG_SHAPE_LIMIT, np.log(1e-10)])
UPPER = np.array([LOG_SHAPE_LIMIT, np.log(1e8), LOG_SHAPE_LIMIT, np.log(1e6)])
MAX_EFFECT = 10.0  # per standard deviation, on a log rate
# (s, dropouts per mean age): an ordinary base; a few who leave at once; all leaving alike.
DROPOUT_GUESSES = ((0.7, 1.0), (0.05, 100.0), (20.0, 0.1))


@dataclass(frozen=True)
class Likelihood:
    seen: Histories
    z: Floats  # terms × rows
    weights: Floats
    gamma_terms: GammaTerms

    def __call__(self, logs: Floats) -> Surface:
        """In log r, log α, log s, log β, and the terms' effects on log α and on log β."""
        r, s, terms = np.exp(logs[R]), np.exp(logs[S]), len(self.z)
        effects = {ALPHA: slice(4, 4 + terms), BETA: slice(4 + terms, None)}
        gradient, hessian = np.zeros(len(logs)), np.zeros((len(logs), len(logs)))
        value, slope, curve = self.gamma_terms.at(r)
        gradient[R], hessian[R, R] = r * slope, r * slope + r * r * curve
        for block in blocks(len(self.weights)):
            z, weights = self.z[:, block], self.weights[block]
            alpha, beta = (
                np.exp(logs[scale] + (logs[own] @ z if terms else 0))
                for scale, own in effects.items()
            )
            values, slopes, curves = Bracket(r, s, alpha, beta, self.seen.take(block)).derivatives()
            value += float(values @ weights)
            gradient[:4] += slopes @ weights
            hessian[:4, :4] += (curves @ weights)[PAIR]
            weighted = z * weights
            for scale, own in effects.items() if terms else ():
                gradient[own] += weighted @ slopes[scale]
                hessian[own, :4] += weighted @ curves[PAIR[scale]].T
                for other_scale, other in effects.items():
                    hessian[own, other] += (weighted * curves[PAIR[scale, other_scale]]) @ z.T
        hessian[:4, 4:] = hessian[4:, :4].T
        return Surface(value, gradient, hessian)


def estimate(
    seen: Histories,
    weights: Floats | None,
    terms: tuple[Term, ...],
    z: Floats,
    ridge: float,
    start: Floats | None,
) -> tuple[Floats, FitReport]:
    """Log r, log α, log s, log β and the coefficients, in the caller's units, as is `start`."""
    rows, counts = distinct([seen.x, seen.T, seen.t_x, *z], weights)
    seen, z = seen.take(rows), z.take(rows, axis=1)
    if terms and not ridge and (redundant := first_redundant(z)) is not None:
        raise NotEnoughData(
            f"covariates: {terms[redundant].name} follows from the covariates before it. "
            "Leave it out, or set a ridge penalty."
        )
    mean_age, means = np.average(seen.T, weights=counts), z @ counts / counts.sum()
    z -= means[:, None]
    spreads = np.sqrt(z**2 @ counts / counts.sum())
    z /= spreads[:, None]
    seen = Histories(seen.x, seen.t_x / mean_age, seen.T / mean_age)
    precision = np.r_[np.zeros(4), np.full(2 * len(terms), ridge)]
    problem = _problem(seen, z, counts, precision)

    jacobian = _to_callers_units(means, spreads) @ problem.to_logs
    offset = np.zeros(len(precision))
    offset[[ALPHA, BETA]] = np.log(mean_age)
    optimum = problem.solve(None if start is None else np.linalg.inv(jacobian) @ (start - offset))
    unpenalised = optimum.value + 0.5 * precision @ optimum.point**2
    names = ["r", "alpha", "s", "beta"]
    names += [f"{process}:{term.name}" for process in ("purchase", "dropout") for term in terms]
    log_likelihood = unpenalised - (seen.x @ counts) * np.log(mean_age)
    report = problem.report(optimum, names, log_likelihood, jacobian)
    return jacobian @ optimum.point + offset, replace(report, ridge=ridge)


def _problem(seen: Histories, z: Floats, counts: Floats, precision: Floats) -> Problem:
    to_logs = -np.eye(len(precision))
    to_logs[[R, ALPHA, S, BETA], [R, R, S, S]] = 1

    def objective(rows: Positions, weights: Floats) -> Objective:
        part = seen.take(rows)
        likelihood = Likelihood(part, z.take(rows, axis=1), weights, GammaTerms.of(part.x, weights))
        return lambda point: (
            likelihood(to_logs @ point).through(to_logs).penalised(point, precision)
        )

    rate = seen.rough_rate(counts)
    no_effects, limit = np.zeros(2 * len(z)), np.full(2 * len(z), MAX_EFFECT)
    guesses = [np.r_[np.log([0.7, rate, *dropout]), no_effects] for dropout in DROPOUT_GUESSES]
    return Problem(objective, counts, guesses, np.r_[LOWER, -limit], np.r_[UPPER, limit], to_logs)


def _to_callers_units(means: Floats, spreads: Floats) -> Floats:
    """From effects on log α per standard deviation, to effects on the log rate per unit."""
    matrix = np.diag(np.r_[np.ones(4), -1 / spreads, -1 / spreads])
    matrix[ALPHA, 4 : 4 + len(means)] = matrix[BETA, 4 + len(means) :] = -means / spreads
    return matrix


def with_coefficients(terms: tuple[Term, ...], coefficients: Floats) -> tuple[Term, ...]:
    purchase, dropout = coefficients.reshape(2, len(terms)).tolist()
    return tuple(
        replace(term, purchase=purchase[place], dropout=dropout[place])
        for place, term in enumerate(terms)
    )
