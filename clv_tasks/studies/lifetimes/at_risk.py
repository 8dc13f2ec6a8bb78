"""Valuable customers who are still worth a mailing, but have probably stopped buying."""

import numpy as np
import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Finding
from clv_tasks.studies.lifetimes.pooled import Pooled
from clv_tasks.studies.lifetimes.variables import measure
from clv_tasks.windows import DAYS_PER_MONTH

TITLE = "Valuable customers at risk"
VALUABLE_SHARE, P_ALIVE_BELOW = 0.2, 0.5


def valuable_at_risk(customers: pd.DataFrame, attributes: pd.DataFrame, pooled: Pooled) -> Finding:
    """Over all `customers`, not only the sample that the models were fitted to."""
    sample, economics = pooled.sample, pooled.sample.settings.economics
    margin = customers["gross_margin"] - customers["mailing_cost"].astype(float).fillna(0)
    floor = margin.quantile(1 - VALUABLE_SHARE)
    rows = customers.assign(past_margin=margin)[margin >= floor]
    rows = rows.assign(
        month=np.ceil((7 * rows["tenure_weeks"] + 1) / DAYS_PER_MONTH),
        p_alive=sample.model.purchases.p_alive(rows["x"], rows["t_x"], rows["tenure_weeks"]),
        npv_ecm=sample.model.npv_ecm(rows, economics.annual_discount_rate),
    )
    try:
        rows["cox_relative_risk"] = np.exp(pooled.cox.log_hazard(measure(rows, attributes)))
    except NotEnoughData:  # the pooled finding says why
        rows["cox_relative_risk"] = np.nan
    at_risk = rows[(rows["p_alive"] < P_ALIVE_BELOW) & (rows["npv_ecm"] >= economics.piece_cost)]
    at_risk = at_risk.sort_values(["past_margin", "customer_id"], ascending=[False, True])
    columns = ["past_margin", "days_since_last_purchase", "p_alive", "npv_ecm", "cox_relative_risk"]
    sentences = [
        f"The top {VALUABLE_SHARE:.0%} of customers have each brought {floor:,.0f} or more in "
        f"margin. Of those {len(rows):,}, {len(at_risk):,} have more likely left than not, yet "
        f"are still worth a mailing. They brought {at_risk['past_margin'].sum():,.0f} in all.",
        "They are in customers_at_risk.csv, most valuable first. It is not a mail list: "
        "do-not-mail requests have not been applied.",
    ]
    return Finding(
        TITLE,
        sentences,
        metrics={"valuable_customers_at_risk": len(at_risk)},
        customer_tables={"customers_at_risk": at_risk[["customer_id", *columns]]},
    )
