"""Newton's method in a box, with a trust region.

SciPy's methods take exact second derivatives or bounds; the one that takes both (trust-constr)
needs many times the passes over the data, and passes are what a fit costs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clv_tasks.models.arguments import Floats

TOLERANCE = 1e-6  # in log-likelihood
MAX_PASSES = 300
MAX_STEP = 8.0  # parameters are logarithms, or effects per standard deviation
FLAT = 1e-9  # the least curvature that is told from none


@dataclass(frozen=True)
class Surface:
    """A log-likelihood and its first two derivatives at one point."""

    value: float
    gradient: Floats
    hessian: Floats

    def penalised(self, offset: Floats, precision: Floats) -> "Surface":
        """Less half of precision × offset², as under a normal prior."""
        return Surface(
            self.value - 0.5 * float(precision @ offset**2),
            self.gradient - precision * offset,
            self.hessian - np.diag(precision),
        )

    def through(self, matrix: Floats) -> "Surface":
        """In new coordinates, where the old ones are `matrix` times the new."""
        return Surface(self.value, self.gradient @ matrix, matrix.T @ self.hessian @ matrix)


Objective = Callable[[Floats], Surface]


@dataclass(frozen=True)
class Optimum:
    point: Floats
    value: float
    hessian: Floats
    at_bound: NDArray[np.bool_]
    passes: int
    remaining_gain: float  # what one more Newton step promises

    def covariance(self) -> Floats:
        """The inverse of the observed information, with parameters at a bound held fixed."""
        free = np.ix_(~self.at_bound, ~self.at_bound)
        curvatures, axes = np.linalg.eigh(-self.hessian[free])
        covariance = np.zeros_like(self.hessian)
        covariance[free] = (axes / np.maximum(curvatures, FLAT)) @ axes.T
        return covariance


def maximise(
    objective: Objective, start: Floats, lower: Floats, upper: Floats, tolerance: float = TOLERANCE
) -> Optimum:
    point, radius, passes = np.clip(start, lower, upper), 2.0, 1
    here, on_tail = objective(point), False
    while True:
        step, gain, held = _step(here, point <= lower, point >= upper, radius, on_tail)
        if gain < tolerance or passes >= MAX_PASSES or radius < 1e-10:
            break
        target = _stop_at_box(point, step, lower, upper)
        step = target - point
        with np.errstate(all="ignore"):  # a step too far gives NaN, and is taken back below
            there = objective(target)
        passes += 1
        promised = step @ here.gradient + 0.5 * step @ here.hessian @ step
        # The last term forgives rounding in a sum over millions of customers.
        achieved = there.value - here.value + 1e-14 * abs(here.value)
        if is_better := achieved > 0 and np.isfinite(there.hessian).all():
            point, here = target, there
        # Toward a limit such as "no dropout" the gain is c·e^−θ. Each step is then 1 long and
        # gains 1.26 times its promise, and plain steps would take a dozen passes to arrive.
        on_tail = bool(is_better and achieved > 1.2 * promised and gain < 0.5)
        if not is_better or achieved < 0.25 * promised:
            radius = float(np.linalg.norm(step)) / 3
        elif achieved > 0.7 * promised:
            radius = min(max(radius, 2 * float(np.linalg.norm(step))), MAX_STEP)
    if gain < tolerance and np.linalg.norm(step) < min(0.02, radius / 2):
        # This close, the quadratic is exact: the last step needs no pass to check it.
        point = np.clip(point + step, lower, upper)
        return Optimum(point, here.value + gain, here.hessian, held, passes, gain)
    return Optimum(point, here.value, here.hessian, held, passes, gain)


def _step(
    here: Surface,
    at_lower: NDArray[np.bool_],
    at_upper: NDArray[np.bool_],
    radius: float,
    on_tail: bool,
) -> tuple[Floats, float, NDArray[np.bool_]]:
    """The best step within the radius, the gain of a full one, and who is held at a bound."""
    held = (at_lower & (here.gradient < 0)) | (at_upper & (here.gradient > 0))
    while True:
        curvatures, axes = np.linalg.eigh(-here.hessian[np.ix_(~held, ~held)])
        curvatures = np.maximum(np.abs(curvatures), FLAT)  # so that a saddle is left uphill
        slopes = here.gradient[~held] @ axes
        gain, step = 0.5 * float(slopes**2 @ (1 / curvatures)), np.zeros_like(here.gradient)
        if on_tail:
            curvatures[np.abs(slopes) > 0.8 * curvatures] /= 4
        step[~held] = axes @ (slopes / (curvatures + _damping(slopes, curvatures, radius)))
        leaves = (at_lower & (step < 0)) | (at_upper & (step > 0))
        if not leaves.any():
            return step, gain, held
        held |= leaves


def _damping(slopes: Floats, curvatures: Floats, radius: float) -> float:
    """What to add to every curvature to shorten the step to the radius (Moré and Sorensen)."""
    damping = 0.0
    for _ in range(30):
        step = slopes / (curvatures + damping)
        if (length := np.sqrt(step @ step)) <= 1.05 * radius:
            break
        damping += (length / radius - 1) * length**2 / (step**2 @ (1 / (curvatures + damping)))
    return damping


def _stop_at_box(point: Floats, step: Floats, lower: Floats, upper: Floats) -> Floats:
    """Shortens the whole step, because clipping one coordinate would leave a narrow ridge."""
    wall = np.where(step < 0, lower, upper)
    room = np.divide(wall - point, step, out=np.full_like(step, np.inf), where=step != 0)
    share = min(1.0, room.min())
    return np.where(room <= share, wall, point + share * step)
