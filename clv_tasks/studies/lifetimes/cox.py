"""Three nested Cox models with time-varying covariates, on the same customer-months."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from lifelines import CoxTimeVaryingFitter
from lifelines.exceptions import ConvergenceError, ConvergenceWarning
from scipy.special import chdtrc, ndtr

from clv_tasks.errors import NotEnoughData
from clv_tasks.studies.lifetimes.terms import Plan, design
from clv_tasks.studies.lifetimes.variables import VARIABLES

NO_RISK = -50.0  # the log hazard of a customer on the safe side of a decisive variable


@dataclass(frozen=True)
class CoxFit:
    """Signs are reversed, as in the paper: a positive effect is a longer lifetime."""

    effects: np.ndarray
    covariance: np.ndarray
    log_likelihood: float
    unbounded: int = 0  # further effects, too strong for a finite estimate

    @property
    def size(self) -> int:
        return len(self.effects) + self.unbounded

    @property
    def standard_errors(self) -> np.ndarray:
        return np.sqrt(np.diag(self.covariance))

    @property
    def p_values(self) -> np.ndarray:
        return 2 * ndtr(-np.abs(self.effects / self.standard_errors))

    def p_against(self, smaller: "CoxFit") -> float:
        """The likelihood-ratio test against a model nested in this one."""
        added = self.size - smaller.size
        return float(chdtrc(added, max(2 * (self.log_likelihood - smaller.log_likelihood), 0)))


@dataclass(frozen=True)
class NestedCox:
    plan: Plan
    steps: dict[int, CoxFit]  # each holds the plan's first terms; step 0 holds none
    # The card and demographics alone. They act through buying, which the steps hold fixed.
    profile: CoxFit

    @property
    def full(self) -> CoxFit:
        return self.steps[max(self.steps)]

    def r_squared(self, step: int) -> float:
        g_squared = 2 * (self.steps[step].log_likelihood - self.steps[0].log_likelihood)
        return float(-np.expm1(-g_squared / self.plan.spells["customer_id"].nunique()))

    def log_hazard(self, values: pd.DataFrame) -> np.ndarray:
        """Against the average customer-month, for which a gap also stands. Never extrapolated."""
        plan = self.plan
        seen = design(plan.values, plan.terms)
        centred = design(values, plan.terms).clip(seen.min(0), seen.max(0)) - seen.mean(0)
        return np.where(plan.can_end(values), -np.nan_to_num(centred) @ self.full.effects, NO_RISK)


def fit_nested(spells: pd.DataFrame, values: pd.DataFrame) -> NestedCox:
    """`spells` has customer_id, month and ended, and `values` the variables of the same rows."""
    plan = Plan.of(spells, values)
    matrix, steps = design(plan.values, plan.terms), {0: _null_fit(plan.spells)}
    of_terms = [VARIABLES[term.variable].step for term in plan.terms]
    of_decisive = [VARIABLES[name].step for name in plan.decisive]
    for step in sorted({*of_terms, *of_decisive}):
        rows, width = plan.can_end(plan.values, step), sum(s <= step for s in of_terms)
        fit = fit_cox(plan.spells[rows], matrix[rows, :width], steps[max(steps)].effects)
        steps[step] = replace(fit, unbounded=sum(s <= step for s in of_decisive))
    profile = fit_cox(plan.spells, design(plan.values, plan.profile_terms), np.empty(0))
    return NestedCox(plan, steps, profile)


def fit_cox(spells: pd.DataFrame, matrix: np.ndarray, first_effects: np.ndarray) -> CoxFit:
    """`first_effects` start the search for the first columns; the rest start at zero."""
    if not matrix.shape[1]:
        return _null_fit(spells)
    month = spells["month"].to_numpy()
    table = pd.DataFrame(matrix).add_prefix("z")
    table = table.assign(start=month, stop=month + 1, ended=spells["ended"].to_numpy())
    start = np.pad(-first_effects, (0, matrix.shape[1] - len(first_effects)))
    # Newton's full steps can overshoot when a variable all but decides who ends.
    for step_size in (0.95, 0.2):
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            # lifelines only warns when it has not converged.
            warnings.filterwarnings("error", "Newton-Raphson|The log-lik", ConvergenceWarning)
            try:
                fitted = CoxTimeVaryingFitter().fit(
                    table,
                    "ended",
                    initial_point=start * matrix.std(axis=0, ddof=1),  # it standardises inside
                    fit_options={"step_size": step_size, "precision": 1e-6},
                )
            except (ConvergenceError, ConvergenceWarning):
                continue
        covariance = fitted.variance_matrix_.to_numpy()
        return CoxFit(-fitted.params_.to_numpy(), covariance, fitted.log_likelihood_)
    raise NotEnoughData(
        "The Cox model does not converge: some variables tell exactly which lifetimes end, "
        "so their effects have no finite estimate."
    )


def _null_fit(spells: pd.DataFrame) -> CoxFit:
    """Efron's likelihood with no variables: d endings among n give 1 / n(n−1)…(n−d+1)."""
    months = spells.groupby("month")["ended"].agg(["size", "sum"]).to_numpy()
    log_likelihood = -sum(np.log(n - np.arange(d)).sum() for n, d in months)
    return CoxFit(np.empty(0), np.empty((0, 0)), float(log_likelihood))
