"""Whether covariates explain more than chance would."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from clv_tasks.models.arguments import InvalidArgument
from clv_tasks.models.covariates import as_frame
from clv_tasks.models.pareto_nbd import ParetoNBD

ALL = "(all)"


@dataclass(frozen=True)
class LikelihoodRatio:
    statistic: float
    degrees_of_freedom: int
    p_value: float


def likelihood_ratio_test(restricted: ParetoNBD, full: ParetoNBD) -> LikelihoodRatio:
    """Both are unpenalised fits of the same customers, and `full` adds covariates."""
    if not (restricted.report and full.report) or (
        restricted.report.customers != full.report.customers
    ):
        raise InvalidArgument("restricted and full must both be fitted, to the same customers.")
    if not set(restricted.parameters) < set(full.parameters):
        raise InvalidArgument(
            "full must have every covariate of restricted, and at least one more."
        )
    if restricted.report.ridge or full.report.ridge:
        raise InvalidArgument("The test does not hold under a ridge penalty. Refit with ridge=0.")
    statistic = max(2 * (full.report.log_likelihood - restricted.report.log_likelihood), 0.0)
    added = len(full.parameters) - len(restricted.parameters)
    return LikelihoodRatio(statistic, added, float(chdtrc(added, statistic)))


def covariate_tests(
    model: ParetoNBD, x: ArrayLike, t_x: ArrayLike, T: ArrayLike, covariates: Any
) -> pd.DataFrame:
    """A row for leaving each covariate out of both processes, and one for leaving out all.

    The arguments are those that `model` was fitted to. A penalised model is refitted without it.
    """
    frame = as_frame(covariates)
    full = ParetoNBD.fit(x, t_x, T, frame, start=model)
    left_out = {name: [name] for name in frame} if len(frame.columns) > 1 else {}
    rows = []
    for label, names in (left_out | {ALL: list(frame)}).items():
        restricted = ParetoNBD.fit(x, t_x, T, frame.drop(columns=names))
        rows.append({"covariate": label} | asdict(likelihood_ratio_test(restricted, full)))
    return pd.DataFrame(rows)
