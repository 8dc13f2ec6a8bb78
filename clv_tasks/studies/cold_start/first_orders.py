"""Whether a first order says anything about how a customer will buy, and for how long."""

from dataclasses import replace

import numpy as np
import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Finding, combine
from clv_tasks.models.covariate_finding import covariate_effects, covariate_significance
from clv_tasks.models.customer_base import CustomerBaseModel
from clv_tasks.models.fit_finding import Fitted
from clv_tasks.studies.cold_start.trial import Trial

TITLE = "What a first order says"
COLUMNS = ["first_order_value", "first_order_lines", "first_order_categories", "first_category"]


def first_order_covariates(rows: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
    """Sizes count in doublings, since they span orders of magnitude."""
    first = attributes[COLUMNS].reindex(rows["customer_id"])
    return pd.DataFrame(
        {
            "Doublings of value": np.log2(first["first_order_value"].astype(float)),
            "Doublings of lines": np.log2(first["first_order_lines"].astype(float)),
            "Number of departments": first["first_order_categories"].astype(float),
            "Main department": first["first_category"],
        }
    )


def first_order_tests(trial: Trial) -> Finding:
    sample = trial.sample
    covariates = first_order_covariates(sample.today, sample.attributes)
    model = CustomerBaseModel.fit(sample.today, covariates)
    if not model.covariate_names:
        raise NotEnoughData("First orders differ too little to be compared.")
    used = model.read_covariates(covariates)
    fitted = Fitted(model, sample.today, used, None, sample.settings.seed)
    parts = [covariate_significance(fitted), covariate_effects(fitted, tuple(covariates))]
    finding = combine(TITLE, parts)
    opening = (
        f"The first orders of {len(covariates):,} customers enter Pareto/NBD as covariates, and "
        "each is tested by refitting without it."
    )
    return replace(finding, sentences=[opening, *finding.sentences])
