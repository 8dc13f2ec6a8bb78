"""The paper's tables 2, 5 and 6."""

from itertools import pairwise

import numpy as np
import pandas as pd
from lifelines import KaplanMeierFitter

from clv_tasks.studies.lifetimes.cox import NestedCox
from clv_tasks.studies.lifetimes.hypotheses import HYPOTHESES, verdicts

STEP_NAMES = {1: "1: buying", 2: "2: + returns, card, mailings, product", 3: "3: + demographics"}


def survival(lifetimes: pd.DataFrame) -> KaplanMeierFitter:
    return KaplanMeierFitter().fit(lifetimes["month"], lifetimes["ended"])


def lifetime_summary(lifetimes: pd.DataFrame) -> dict[str, float]:
    """The mean counts a running lifetime at its length so far, as the paper does."""
    ended = lifetimes[lifetimes["ended"]]
    return {
        "Customers": len(lifetimes),
        "Mean lifetime so far (months)": lifetimes["month"].mean(),
        "Standard deviation (months)": lifetimes["month"].std(),
        "Still running (%)": 100 * (1 - lifetimes["ended"].mean()),
        "Correctly classified (%)": 100 * (1 - lifetimes["bought_later"].mean()),
        "Ended but bought again (% of ended)": 100 * ended["bought_later"].mean(),
    }


def coefficient_table(cox: NestedCox) -> pd.DataFrame:
    table = pd.DataFrame({"Variable": [term.label for term in cox.plan.terms]})
    for step, fit in cox.steps.items():
        if step:
            table[f"Model {step} effect on lifetime"] = pd.Series(fit.effects, dtype=float)
            table[f"Model {step} standard error"] = pd.Series(fit.standard_errors)
    table["Change in risk per unit (%)"] = 100 * np.expm1(-cox.full.effects)
    table["p-value"] = cox.full.p_values
    if rows := [cox.plan.terms.index(term) for term in cox.plan.profile_terms]:
        table["Effect, buying not held fixed"] = pd.Series(cox.profile.effects, rows)
        table["Its standard error"] = pd.Series(cox.profile.standard_errors, rows)
    return table


def step_table(cox: NestedCox) -> pd.DataFrame:
    rows = [
        {
            "Model": STEP_NAMES[step],
            "Terms": cox.steps[step].size,
            "−2 log-likelihood": -2 * cox.steps[step].log_likelihood,
            "R²": cox.r_squared(step),
            "p-value of the step": cox.steps[step].p_against(cox.steps[before]),
        }
        for before, step in pairwise(cox.steps)
    ]
    return pd.DataFrame(rows)


def verdict_table(cox: NestedCox) -> pd.DataFrame:
    rows = [
        (f"{name}: {HYPOTHESES[name].claim}", verdict.result, verdict.words)
        for name, verdict in verdicts(cox).items()
    ]
    return pd.DataFrame(rows, columns=["Hypothesis", "Verdict", "In plain words"])
