"""What the covariates say about buying and leaving, in a circulation manager's words."""

import numpy as np
import pandas as pd

from clv_tasks.findings import Finding
from clv_tasks.models.covariates import Term
from clv_tasks.models.customer_base import history_of
from clv_tasks.models.estimation import Z_95
from clv_tasks.models.fit_finding import Fitted
from clv_tasks.models.likelihood_ratio import ALL, covariate_tests


def covariate_effects(fitted: Fitted, asked_for: tuple[str, ...]) -> Finding:
    sentences, tables = [], {}
    if unused := [name for name in asked_for if name not in fitted.model.covariate_names]:
        sentences.append(
            f"Left out of the model: {', '.join(unused)}. A covariate is left out when it is "
            "empty, is nearly the same for everyone, or repeats another."
        )
    if fitted.covariates is not None:
        model, rows = fitted.model.purchases, []
        errors = model.standard_errors
        for term in model.terms:
            label, size = _comparison(term, fitted.covariates)
            for process, effect in (("purchase", term.purchase), ("dropout", term.dropout)):
                # The error of an effect that is not identified is NaN, which blanks all three.
                margin = Z_95 * errors[f"{process}:{term.name}"] * np.array([0, -1, 1])
                rows.append((label, f"{process} rate", *np.exp((effect + margin) * size).round(3)))
        headers = ["Covariate", "Effect on", "Multiplies it by", "95% low", "95% high"]
        tables["covariate_effects"] = pd.DataFrame(rows, columns=headers)
        sentences.append(
            "A covariate's effect is an association, not a cause. A higher dropout rate means "
            "that customers stop buying sooner. An effect is blank if the orders cannot settle it."
        )
    return Finding("", sentences, tables)


def covariate_significance(fitted: Fitted) -> Finding:
    tests = covariate_tests(fitted.model.purchases, *history_of(fitted.features), fitted.covariates)
    p_value = float(tests.loc[tests["covariate"] == ALL, "p_value"].iloc[0])
    verdict = "more" if p_value < 0.05 else "no more"
    shown = "below 0.001" if p_value < 0.001 else f"{p_value:.3f}"
    sentence = f"Together the covariates explain {verdict} than chance would (p is {shown})."
    headers = ["Left out", "Likelihood ratio", "Degrees of freedom", "p-value"]
    tables = {"covariate_tests": tests.set_axis(headers, axis=1)}
    return Finding("", [sentence], tables, metrics={"covariates_p_value": p_value})


def _comparison(term: Term, covariates: pd.DataFrame) -> tuple[str, float]:
    """One unit of income is too little to see, so a number moves by a standard deviation."""
    if term.level is not None:
        return f"{term.covariate}: {term.level} against {term.reference}", 1.0
    values = covariates[term.covariate].astype(np.float64)
    if values.isin([0, 1]).all():
        return f"{term.covariate}: yes against no", 1.0
    size = float(f"{values.std():.2g}")
    return f"{term.covariate}: {size:,.12g} more", size
