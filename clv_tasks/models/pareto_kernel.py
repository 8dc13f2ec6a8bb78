"""The Pareto/NBD likelihood of a block of customers, for fitting and for scoring.

With k = r + x and A(t) = (α+t)^−k (β+t)^−s, a customer's likelihood is

    Γ(k)/Γ(r) · α^r β^s · [ A(T) + ∫ from t_x to T of s·A(τ)/(β+τ) dτ ]

The first term is "still alive", and the integrand is "left at τ". Both are divided by A(t_x) here,
which keeps the bracket between 0 and 1 for any number of purchases.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clv_tasks.models.arguments import Floats, Histories
from clv_tasks.models.quadrature import Integrand

R, ALPHA, S, BETA = range(4)
# Where each pair of parameters is kept among a Hessian's ten distinct entries.
PAIR = np.array([[0, 1, 2, 3], [1, 4, 5, 6], [2, 5, 7, 8], [3, 6, 8, 9]])


@dataclass(frozen=True)
class Bracket:
    r: float
    s: float
    alpha: Any  # one value, or one per customer
    beta: Any
    seen: Histories

    def log_p_alive(self) -> Floats:
        integrand, upper, factor = self._left()
        fall = self._fall(*self._silences())
        return np.minimum(-fall - np.log(np.exp(-fall) + factor * integrand.integral(upper)), 0)

    def _silences(self) -> tuple[Floats, Floats]:
        """log((α+T)/(α+t_x)), and the same for β."""
        t_x, silence = self.seen.t_x, self.seen.T - self.seen.t_x
        return np.log1p(silence / (self.alpha + t_x)), np.log1p(silence / (self.beta + t_x))

    def _fall(self, silence_alpha: Floats, silence_beta: Floats) -> Floats:
        return (self.r + self.seen.x) * silence_alpha + self.s * silence_beta

    def _left(self) -> tuple[Integrand, Floats, Floats]:
        """The integral in v = (τ − t_x)/(min(α, β) + t_x): integrand, upper limit and factor."""
        x, t_x, T = self.seen.x, self.seen.t_x, self.seen.T
        unit = np.minimum(self.alpha, self.beta) + t_x
        p, q = unit / (self.alpha + t_x), unit / (self.beta + t_x)
        return (
            Integrand(self.r + x, p, np.full(len(x), self.s + 1), q),
            (T - t_x) / unit,
            self.s * q,
        )

    def derivatives(self) -> tuple[Floats, Floats, Floats]:
        """Each customer's log-likelihood, gradient and Hessian in log r, log α, log s and log β.

        The Γ terms are left to the caller. By Louis's identity, the gradient is the mean of the
        gradient given the time of leaving, and the Hessian is the mean Hessian plus the variance
        of that gradient. So the nodes of the integral give all three.
        """
        r, s, alpha, beta = self.r, self.s, self.alpha, self.beta
        x, t_x, T = self.seen.x, self.seen.t_x, self.seen.T
        k, age_alpha, age_beta = r + x, T / (alpha + T), T / (beta + T)
        bracket, left, gap, hessian = self._moments()
        gradient = gap + np.stack(
            [-r * np.log1p(T / alpha), k * age_alpha - x, -s * np.log1p(T / beta), s * age_beta]
        )
        # The means of τ/(α+τ), τ/(β+τ) and their squares follow from the moments of the gaps.
        mean_alpha = age_alpha + gap[ALPHA] / k
        square_alpha = (
            k * age_alpha**2 + 2 * age_alpha * gap[ALPHA] + hessian[PAIR[ALPHA, ALPHA]] / k
        )
        shift, stayed = 1 + s * age_beta, (1 - left) * age_beta
        mean_beta = stayed + (gap[BETA] + shift * left) / (s + 1)
        square_beta = hessian[PAIR[BETA, BETA]] + shift * (2 * gap[BETA] + shift * left)
        square_beta = s * stayed * age_beta + square_beta / (s + 1)

        for i in range(4):
            hessian[PAIR[i, i] : PAIR[i, -1] + 1] -= gap[i] * gap[i:]
        hessian[PAIR[R, R]] += gradient[R]
        hessian[PAIR[R, ALPHA]] += r * mean_alpha
        hessian[PAIR[ALPHA, ALPHA]] += square_alpha - k * mean_alpha
        hessian[PAIR[S, S]] += gradient[S] - left
        hessian[PAIR[S, BETA]] += s * mean_beta
        hessian[PAIR[BETA, BETA]] += square_beta - gradient[BETA] - left
        scale = r * np.log1p(t_x / alpha) + x * np.log(alpha + t_x) + s * np.log1p(t_x / beta)
        return np.log(bracket) - scale, gradient, hessian

    def _moments(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The bracket, P(left), and the first and second moments of the gaps.

        A gap is the gradient given that the customer left at τ, less the gradient given that they
        stayed. Staying has no gap, so only the nodes add to the moments.
        """
        r, s, alpha, beta = self.r, self.s, self.alpha, self.beta
        t_x, T, k = self.seen.t_x, self.seen.T, self.r + self.seen.x
        silence_alpha, silence_beta = self._silences()
        stay = np.stack(
            [
                r * silence_alpha,
                k * alpha / (alpha + T),
                s * silence_beta + 1,
                s * beta / (beta + T),
            ]
        )
        pull_alpha, pull_beta = k * alpha / (alpha + t_x), (s + 1) * beta / (beta + t_x)
        integrand, upper, factor = self._left()
        # Filled in the order of the nodes and put back at once, which is five times as fast.
        sums, places, done = np.empty((15, len(k))), np.empty(len(k), dtype=np.intp), 0
        for nodes in integrand.nodes(upper):
            rows, gaps = nodes.rows, np.empty((4, *nodes.mass.shape))
            np.multiply(nodes.log_p, r, out=gaps[R])
            np.divide(pull_alpha[rows], 1 + nodes.vp, out=gaps[ALPHA])
            np.multiply(nodes.log_q, s, out=gaps[S])
            np.divide(pull_beta[rows], 1 + nodes.vq, out=gaps[BETA])
            np.subtract(stay.take(rows, axis=1)[:, None], gaps, out=gaps)
            _sum_moments(nodes.mass, gaps, sums[:, done : done + len(rows)])
            places[rows] = np.arange(done, done + len(rows))
            done += len(rows)
        sums = sums.take(places, axis=1)
        bracket = np.exp(-self._fall(silence_alpha, silence_beta)) + factor * sums[0]
        sums *= factor / bracket
        return bracket, sums[0], sums[1:5], sums[5:]


def _sum_moments(mass: Floats, gaps: Floats, out: Floats) -> None:
    """Over the nodes: the mass, then times each gap, then times each of the ten pairs."""
    mass.sum(axis=0, out=out[0])
    for i, gap in enumerate(gaps):
        weighted = mass * gap
        weighted.sum(axis=0, out=out[1 + i])
        np.einsum("nr,jnr->jr", weighted, gaps[i:], out=out[5 + PAIR[i, i] : 6 + PAIR[i, -1]])
