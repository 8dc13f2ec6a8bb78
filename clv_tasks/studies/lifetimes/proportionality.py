"""Whether each effect is the same early and late in a lifetime, as the Cox model assumes."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Finding
from clv_tasks.studies.lifetimes.cox import NestedCox
from clv_tasks.studies.lifetimes.hypotheses import SIGNIFICANCE
from clv_tasks.studies.lifetimes.terms import design

TITLE = "Do the effects hold throughout a lifetime?"


def check(cox: NestedCox) -> Finding:
    """The score test for adding each term times log(month), from the Schoenfeld residuals.

    lifelines has this test only for covariates that do not vary in time.
    """
    terms = cox.plan.terms
    if not terms:
        raise NotEnoughData("The Cox model has no effect of finite size to test.")
    score, variance = _drift(cox)
    statistics = score**2 / np.diag(variance)
    p_all = float(chdtrc(len(terms), score @ np.linalg.pinv(variance, hermitian=True) @ score))
    table = pd.DataFrame(
        {
            "Variable": [term.label for term in terms],
            "With age, its effect on lifetime": np.where(score < 0, "rises", "falls"),
            "Chi-square": statistics,
            "p-value": chdtrc(1, statistics),
        }
    )
    changing = table["Variable"][table["p-value"] < SIGNIFICANCE / len(terms)]  # Bonferroni
    return Finding(
        TITLE,
        [_verdict(p_all, "; ".join(changing).lower())],
        {"proportional_hazards": table},
        metrics={"proportional_hazards_p": p_all},
    )


def _drift(cox: NestedCox) -> tuple[np.ndarray, np.ndarray]:
    """The score of the added terms, and its variance given that the others were fitted."""
    plan = cox.plan
    rows = plan.can_end(plan.values)
    matrix = design(plan.values[rows], plan.terms)
    month, ended = (plan.spells[name].to_numpy()[rows] for name in ("month", "ended"))
    months = np.unique(month[ended])
    if len(months) < 3:
        raise NotEnoughData("It needs lifetimes that ended at three or more different ages.")
    log_hazard, z = -matrix @ cox.full.effects, (matrix - matrix.mean(axis=0)) / matrix.std(axis=0)
    parts = [_residual(z[month == m], log_hazard[month == m], ended[month == m]) for m in months]
    residuals, informations = (np.array(part) for part in zip(*parts, strict=True))
    age = np.log(months + 1)
    plain, mixed, added = (np.tensordot(age**power, informations, 1) for power in range(3))
    explained = mixed @ np.linalg.inv(plain)
    variance = added - explained @ mixed
    if (np.diag(variance) < 1e-9 * np.diag(added)).any():
        raise NotEnoughData("A variable differs between customers at only one age.")
    return age @ residuals - explained @ residuals.sum(axis=0), variance


def _residual(
    z: np.ndarray, log_hazard: np.ndarray, ended: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One month's endings less what the model expected of them, with Efron's rule for ties."""
    risk, gone = np.exp(log_hazard - log_hazard.max()), np.arange(ended.sum()) / ended.sum()
    at_risk = risk.sum() - gone * risk[ended].sum()
    means = (risk @ z - np.outer(gone, risk[ended] @ z[ended])) / at_risk[:, None]
    weights = risk * ((1 / at_risk).sum() - ended * (gone / at_risk).sum())
    return z[ended].sum(axis=0) - means.sum(axis=0), (z.T * weights) @ z - means.T @ means


def _verdict(p_value: float, changing: str) -> str:
    shown = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    test = f"The test of proportional hazards ({shown})"
    if p_value >= SIGNIFICANCE:
        return f"{test} finds no sign that the effects change with a customer's age."
    return (
        f"{test} shows that effects change with a customer's age, so read the Cox model's as "
        "averages over a lifetime." + (f" These clearly change: {changing}." if changing else "")
    )
