"""The paper's nine hypotheses, judged by the fullest Cox model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from clv_tasks.studies.lifetimes.cox import CoxFit, NestedCox
from clv_tasks.studies.lifetimes.terms import Plan, Term
from clv_tasks.studies.lifetimes.variables import VARIABLES

SIGNIFICANCE = 0.05
SUPPORTED, PARTLY, CONTRADICTED = "Supported", "Partly supported", "Contradicted"
UNCLEAR, UNTESTED = "No clear effect", "Not tested"


@dataclass(frozen=True)
class Hypothesis:
    claim: str
    variable: str
    sign: int  # of the claimed effect on lifetime; 0 for either
    change: str  # the subject of a sentence; {} is a typical difference


@dataclass(frozen=True)
class Verdict:
    result: str
    words: str


HYPOTHESES = {
    "H1": Hypothesis("Bigger spenders last longer", "spend", 1, "Spending {} more a month"),
    "H2": Hypothesis("Cross-buyers last longer", "cross_buying", 1, "One more department"),
    "H3": Hypothesis("Focused buying matters", "focus", 0, "Buying in one department only"),
    "H4": Hypothesis("A middling time between purchases lasts longest", "ait", 0, ""),
    "H5": Hypothesis("Returns shorten it", "returns", -1, "Returning {}% more of one's spend"),
    "H6": Hypothesis("A loyalty card lengthens it", "loyalty", 1, "Holding a loyalty card"),
    "H7": Hypothesis("Mailings lengthen it", "mailings", 1, "One more recent mailing"),
    "H8": Hypothesis(
        "It is longer in thinly populated areas", "population_density", -1, "A density {} higher"
    ),
    "H9": Hypothesis("A higher income lengthens it", "income", 1, "An income {} higher"),
}


def verdicts(cox: NestedCox) -> dict[str, Verdict]:
    return {name: _judge(cox, hypothesis) for name, hypothesis in HYPOTHESES.items()}


def peak_interpurchase_days(cox: NestedCox) -> float | None:
    """The top of the inverted U, if both terms are significant and it lies within the data."""
    both = cox.plan.positions("ait") + cox.plan.positions("ait_squared")
    if len(both) < 2 or cox.full.p_values[both].max() >= SIGNIFICANCE:
        return None
    linear, squared = cox.full.effects[both]
    peak = float(-linear / (2 * squared))
    seen = cox.plan.values["ait"]
    return peak if squared < 0 and seen.min() < peak < seen.max() else None


def _judge(cox: NestedCox, hypothesis: Hypothesis) -> Verdict:
    name, plan = hypothesis.variable, cox.plan
    if name in plan.left_out:
        return Verdict(UNTESTED, f"Left out, because {plan.left_out[name]}.")
    if decisive := plan.decisive.get(name):
        side = "above" if decisive.sign > 0 else "below"
        words = (
            f"Hardly any lifetime ended with “{VARIABLES[name].label.lower()}” {side} "
            f"{decisive.value:,g}. The effect is too strong to measure."
        )
        return Verdict(SUPPORTED if hypothesis.sign * decisive.sign >= 0 else CONTRADICTED, words)
    if name == "ait":
        return _judge_timing(cox)
    verdict = _judge_effect(hypothesis, plan, plan.terms, cox.full)
    if verdict.result == UNCLEAR and VARIABLES[name].is_profile:
        alone = _judge_effect(hypothesis, plan, plan.profile_terms, cox.profile)
        if alone.result != UNCLEAR:
            words = f"{alone.words} Among customers who buy alike, it makes no clear difference."
            return Verdict(f"{alone.result}, through buying", words)
    return verdict


def _judge_effect(hypothesis: Hypothesis, plan: Plan, terms: list[Term], fit: CoxFit) -> Verdict:
    name = hypothesis.variable
    weights = np.array([term.variable == name for term in terms], float)
    if isinstance(plan.values[name].dtype, pd.CategoricalDtype):
        return _judge_bands(hypothesis, np.flatnonzero(weights), plan.values[name].cat.ordered, fit)
    # Each variable of the interaction is read at the other's mean among those who ended: the
    # model has next to no evidence about customers who are at no risk.
    partner = {"spend": "returns", "returns": "spend"}.get(name)
    if partner and (both := plan.positions("returns_x_spend")):
        weights[both] = plan.values.loc[plan.spells["ended"], partner].mean()
    units = 1.0
    if "{" in hypothesis.change:  # a typical difference, or less where that would say "100% lower"
        units = float(f"{min(plan.values[name].std(), 1 / abs(weights @ fit.effects)):.1g}")
    amount = f"{100 * units if name == 'returns' else units:,.10g}"
    return _judge_contrast(fit, units * weights, hypothesis.sign, hypothesis.change.format(amount))


def _judge_contrast(fit: CoxFit, weights: np.ndarray, sign: int, change: str) -> Verdict:
    effect = weights @ fit.effects
    if 2 * ndtr(-abs(effect) / np.sqrt(weights @ fit.covariance @ weights)) >= SIGNIFICANCE:
        return Verdict(UNCLEAR, f"{change} makes no difference that chance could not explain.")
    risk = float(np.expm1(-effect))
    size = "over 99%" if risk < -0.99 else f"{abs(risk):,.0%}"
    words = (
        f"{change} goes with a monthly risk of ending {size} {'lower' if risk < 0 else 'higher'}."
    )
    return Verdict(SUPPORTED if sign * effect >= 0 else CONTRADICTED, words)


def _judge_bands(hypothesis: Hypothesis, rows: np.ndarray, ordered: bool, fit: CoxFit) -> Verdict:
    """The slope of a weighted line through the bands' effects, from the lowest band up."""
    precision = np.linalg.inv(fit.covariance[np.ix_(rows, rows)])
    if not ordered:
        if chdtrc(len(rows), fit.effects[rows] @ precision @ fit.effects[rows]) >= SIGNIFICANCE:
            return Verdict(UNCLEAR, "The bands do not differ by more than chance.")
        return Verdict(PARTLY, "The bands differ, but their names give no order to read.")
    ranks, weights = np.arange(1, len(rows) + 1), np.zeros(len(fit.effects))
    weights[rows] = precision @ ranks / (ranks @ precision @ ranks)
    return _judge_contrast(fit, weights, hypothesis.sign, "Being one band higher")


def _judge_timing(cox: NestedCox) -> Verdict:
    if peak := peak_interpurchase_days(cox):
        return Verdict(SUPPORTED, f"Lifetime is longest at {peak:,.0f} days between purchases.")
    both = cox.plan.positions("ait") + cox.plan.positions("ait_squared")
    if cox.full.p_values[both].min() >= SIGNIFICANCE:
        return Verdict(UNCLEAR, "The time between purchases makes no clear difference.")
    linear, squared = np.append(cox.full.effects[both], 0.0)[:2]
    low, high = (
        linear + 2 * squared * days for days in cox.plan.values["ait"].quantile([0.1, 0.9])
    )
    if low < 0 < high and cox.full.p_values[both].max() < SIGNIFICANCE:
        trough = -linear / (2 * squared)
        return Verdict(
            CONTRADICTED, f"Lifetime is shortest at {trough:,.0f} days between purchases."
        )
    direction = "longer" if low + high > 0 else "shorter"
    return Verdict(PARTLY, f"Longer gaps go with a {direction} lifetime, with no clear peak.")
