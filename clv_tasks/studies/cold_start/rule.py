"""The thesis's rule for a good customer, and how it is scored against what they then did.

A forecast has p_alive, expected_purchases and expected_net_sales; a finished one also has
actual_purchases and actual_net_sales.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

from clv_tasks.errors import NotEnoughData

MIN_EACH_WAY = 10
SURELY_ALIVE = 0.99


def nearest_corner(forecast: pd.DataFrame) -> float:
    """The P(alive) from which to call a customer active: nearest the ROC curve's top left."""
    bought = forecast["actual_purchases"] > 0
    _require_both(bought, "bought again")
    if forecast["p_alive"].min() > SURELY_ALIVE:
        return 0.0  # the model sees no dropout, and a cut-off would divide rounding errors
    false_rate, true_rate, cutoffs = roc_curve(bought, forecast["p_alive"], drop_intermediate=False)
    # The first point calls nobody active, at an infinite cut-off.
    return float(cutoffs[1 + np.argmin(np.hypot(false_rate, 1 - true_rate)[1:])])


def is_good(forecast: pd.DataFrame, cutoff: float, spend: float) -> pd.Series:
    return (forecast["p_alive"] >= cutoff) & (forecast["expected_net_sales"] > spend)


def confusion(predicted: pd.Series, actual: pd.Series) -> dict[str, float]:
    return {
        "Good, called good": (predicted & actual).sum(),
        "Good, missed": (~predicted & actual).sum(),
        "Other, called good": (predicted & ~actual).sum(),
        "Other, called other": (~predicted & ~actual).sum(),
        "Sensitivity": predicted[actual].mean(),
        "Specificity": (~predicted)[~actual].mean(),
    }


def holdout_errors(forecast: pd.DataFrame, cutoff: float) -> dict[str, float]:
    errors = {}
    for column, label in (("purchases", "Purchases"), ("net_sales", "Net sales")):
        expected, actual = forecast[f"expected_{column}"], forecast[f"actual_{column}"]
        errors[f"{label} expected"], errors[f"{label} seen"] = expected.sum(), actual.sum()
        errors[f"{label}: RMSE"] = np.sqrt(((expected - actual) ** 2).mean())
    active = confusion(forecast["p_alive"] >= cutoff, forecast["actual_purchases"] > 0)
    return errors | {f"Active: {k.lower()}": active[k] for k in ("Sensitivity", "Specificity")}


def chance_of_good(finished: pd.DataFrame, forecast: pd.DataFrame, spend: float) -> np.ndarray:
    """How often customers with a like forecast passed `spend` in a finished window."""
    good = finished["actual_net_sales"] > spend
    _require_both(good, "turned out good")

    def nearness(rows: pd.DataFrame) -> np.ndarray:
        return np.log((rows[["expected_net_sales"]].to_numpy() / spend).clip(min=1e-6))

    return (
        LogisticRegression().fit(nearness(finished), good).predict_proba(nearness(forecast))[:, 1]
    )


def _require_both(outcome: pd.Series, what: str) -> None:
    if min(outcome.sum(), (~outcome).sum()) < MIN_EACH_WAY:
        raise NotEnoughData(
            f"Of {len(outcome):,} customers in a past window, {outcome.sum():,} {what}; it takes "
            f"{MIN_EACH_WAY} who did and {MIN_EACH_WAY} who did not."
        )


def in_words(matrix: dict[str, float]) -> str:
    found, missed = matrix["Good, called good"], matrix["Good, missed"]
    return (
        f"the rule found {found:,} of the {found + missed:,} who turned out good, and wrongly "
        f"called {matrix['Other, called good']:,} others good."
    )
