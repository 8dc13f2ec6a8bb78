"""Whether each effect is the same early and late in a lifetime, as the Cox model assumes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Finding
from clv_tasks.studies.lifetimes.cox import NestedCox, fit_cox
from clv_tasks.studies.lifetimes.hypotheses import SIGNIFICANCE
from clv_tasks.studies.lifetimes.terms import design

TITLE = "Do the effects hold throughout a lifetime?"


def proportional_hazards(cox: NestedCox) -> Finding:
    """Cox's own test: add each term times log(month), and see whether the fit improves.

    lifelines' residual test does not take time-varying covariates.
    """
    plan = cox.plan
    if not plan.terms:
        raise NotEnoughData("The Cox model has no effect of finite size to test.")
    rows = plan.can_end(plan.values)
    spells, matrix = plan.spells[rows], design(plan.values[rows], plan.terms)
    month = spells["month"].to_numpy() + 1
    ending_months = month[spells["ended"]]
    early, late = np.quantile(ending_months, [0.1, 0.9], method="nearest")
    if early == late:
        raise NotEnoughData("Nearly all the lifetimes that ended did so in the same month.")
    centre = np.log(ending_months).mean()
    drifting = (matrix - matrix.mean(axis=0)) * (np.log(month) - centre)[:, None]
    wider = fit_cox(spells, np.hstack([matrix, drifting]), cox.full.effects)
    level, slope = np.split(wider.effects, 2)
    p_terms, p_all = wider.p_values[len(slope) :], wider.p_against(replace(cox.full, unbounded=0))
    table = pd.DataFrame({"Variable": [term.label for term in plan.terms]})
    for when in (early, late):
        table[f"Effect on lifetime in month {when}"] = level + slope * (np.log(when) - centre)
    table["p-value of the change"] = p_terms
    changing = table["Variable"][p_terms < SIGNIFICANCE / len(slope)]  # Bonferroni
    return Finding(
        TITLE,
        [_verdict(p_all, "; ".join(changing).lower())],
        {"proportional_hazards": table},
        metrics={"proportional_hazards_p": p_all},
    )


def _verdict(p_value: float, changing: str) -> str:
    test = "The test of proportional hazards " + (
        "(p < 0.001)" if p_value < 0.001 else f"(p = {p_value:.3f})"
    )
    if p_value >= SIGNIFICANCE:
        return f"{test} finds no sign that the effects change with a customer's age."
    return (
        f"{test} shows that effects change with a customer's age, so read the Cox model's as "
        "averages over a lifetime." + (f" These clearly change: {changing}." if changing else "")
    )
