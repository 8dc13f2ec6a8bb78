"""What the three models' fits share: the search, and the report of how it went."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np

from clv_tasks.errors import NotEnoughData
from clv_tasks.models.arguments import Floats
from clv_tasks.models.newton import TOLERANCE, Objective, Optimum, maximise
from clv_tasks.models.rows import Positions, thin

Z_95 = 1.959964  # standard errors on each side of a 95% interval
LOG_SHAPE_LIMIT = np.log(1e4)  # at a shape of 10,000, customers' rates differ by 1%
MAX_LOG_ERROR = 2.0  # beyond it, a 95% interval spans a factor of 2,500
ROUGH_TOLERANCE = 0.003  # in log-likelihood: enough to tell whether a second search leads higher
SAMPLE_ROWS = 1500
SAMPLE_GROWTH = 12


@dataclass(frozen=True)
class FitReport:
    """`covariance` is of the logarithms of the positive parameters, then any coefficients."""

    customers: int
    log_likelihood: float
    converged: bool
    passes: int  # over all the customers
    remaining_gain: float  # the log-likelihood that one more Newton step promised
    names: tuple[str, ...]
    covariance: tuple[tuple[float, ...], ...]
    at_bound: tuple[str, ...]
    not_identified: tuple[str, ...]  # at a bound, tied to one, or barely felt by the likelihood
    ridge: float = 0.0

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "FitReport":
        names = {key: tuple(saved[key]) for key in ("names", "at_bound", "not_identified")}
        return cls(**saved | names | {"covariance": tuple(map(tuple, saved["covariance"]))})

    def standard_errors(self, positives: Sequence[float]) -> dict[str, float]:
        """NaN where the parameter is not identified, since no error would describe it."""
        errors = np.sqrt(np.abs(np.diag(np.array(self.covariance))))
        errors[: len(positives)] *= positives
        return {
            name: np.nan if name in self.not_identified else float(error)
            for name, error in zip(self.names, errors, strict=True)
        }


class DidNotConverge(NotEnoughData):
    def __init__(self, report: FitReport) -> None:
        super().__init__(
            f"The fit of {', '.join(report.names[:4])} had not converged after {report.passes} "
            "passes, so it gives no scores. Use a longer history, fewer covariates, or a ridge "
            "penalty on them."
        )
        self.report = report


@dataclass(frozen=True)
class Problem:
    """A likelihood in coordinates that do not depend on the data's units."""

    objective: Callable[[Positions, Floats], Objective]  # of some rows, with their weights
    counts: Floats  # customers per row
    guesses: Sequence[Floats]
    lower: Floats
    upper: Floats
    to_logs: Floats  # the matrix from these coordinates to the parameters' logarithms

    def solve(self, start: Floats | None = None) -> Optimum:
        """Tries further guesses only while the answer lies on an edge or a plateau.

        Those are where these likelihoods have false summits.
        """
        whole = self.objective(np.arange(len(self.counts)), self.counts)
        best, passes = None, 0
        for guess in ([] if start is None else [start]) + list(self.guesses):
            point = guess if guess is start else self._approach(guess)
            if best is not None and best.remaining_gain < TOLERANCE:
                rough = maximise(whole, point, self.lower, self.upper, ROUGH_TOLERANCE)
                point, passes = rough.point, passes + rough.passes
                if rough.value + 2 * rough.remaining_gain < best.value + ROUGH_TOLERANCE:
                    continue
            found = maximise(whole, point, self.lower, self.upper)
            passes += found.passes
            if best is None or _merit(found) > _merit(best) + 10 * TOLERANCE:
                best = found
            if best.remaining_gain < TOLERANCE and not self.is_vague(best)[:4].any():
                break
        assert best is not None
        return replace(best, passes=passes)

    def _approach(self, guess: Floats) -> Floats:
        """Fits growing samples, so that only the last few steps read every row."""
        point, size = guess, SAMPLE_ROWS * max(1, len(guess) // 12)
        while size * 3 < len(self.counts):
            weight = self.counts.sum() / size
            sample = self.objective(*thin(self.counts, size))
            # A weak pull toward the guess keeps a sample's chance optimum off the plateaus.
            pull = np.full(len(guess), 0.05 * weight)
            objective = _pulled(sample, guess, pull)
            point = maximise(objective, point, self.lower, self.upper, 0.05 * weight).point
            size *= SAMPLE_GROWTH
        return point

    def is_vague(self, optimum: Optimum) -> Any:
        variances = np.diag(self.to_logs @ optimum.covariance() @ self.to_logs.T)
        return (variances > MAX_LOG_ERROR**2) | (np.abs(self.to_logs) @ optimum.at_bound > 0)

    def report(
        self, optimum: Optimum, names: Sequence[str], log_likelihood: float, jacobian: Floats
    ) -> FitReport:
        """`jacobian` is that of the reported logarithms and coefficients."""
        covariance = jacobian @ optimum.covariance() @ jacobian.T
        report = FitReport(
            customers=round(self.counts.sum()),
            log_likelihood=float(log_likelihood),
            converged=bool(optimum.remaining_gain < TOLERANCE),
            passes=optimum.passes,
            remaining_gain=optimum.remaining_gain,
            names=tuple(names),
            covariance=tuple(map(tuple, covariance.tolist())),
            at_bound=tuple(compress(names, optimum.at_bound)),
            not_identified=tuple(compress(names, self.is_vague(optimum))),
        )
        if not report.converged:
            raise DidNotConverge(report)
        return report


def _pulled(objective: Objective, centre: Floats, precision: Floats) -> Objective:
    return lambda point: objective(point).penalised(point - centre, precision)


def _merit(optimum: Optimum) -> float:
    """A search that stopped short wins only if it is clearly higher, and is then refused."""
    return optimum.value - (0 if optimum.remaining_gain < TOLERANCE else 0.01)


class Estimated:
    """The read-outs of a model that may have been fitted or given its parameters."""

    report: FitReport | None

    @property
    def parameters(self) -> dict[str, float]:
        raise NotImplementedError

    @property
    def log_likelihood(self) -> float | None:
        return self.report.log_likelihood if self.report else None

    @property
    def standard_errors(self) -> dict[str, float]:
        if self.report is None:
            return {}
        return self.report.standard_errors(list(self.parameters.values())[:4])

    def moved(self, offsets: Floats) -> Any:
        """The model at a nearby point, in the coordinates of `report.covariance`."""
        pairs = zip(self.parameters.items(), np.exp(offsets[:4]), strict=False)
        changes = {name: value * factor for (name, value), factor in pairs}
        return replace(self, **changes)  # type: ignore[type-var]  # every model is a dataclass

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)  # type: ignore[call-overload]

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        return cls(**saved | {"report": saved["report"] and FitReport.from_dict(saved["report"])})
