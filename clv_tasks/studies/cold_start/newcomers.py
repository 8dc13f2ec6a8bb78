"""A class and a probability for each customer who is still new."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Finding
from clv_tasks.models.customer_base import CustomerBaseModel
from clv_tasks.studies.cold_start import rule
from clv_tasks.studies.cold_start.first_orders import first_order_covariates
from clv_tasks.studies.cold_start.trial import Trial

TITLE = "Newly acquired customers"
MIN_NEWCOMERS = 100
RIDGE = 10.0  # a prior of about ±0.3 on each standardised effect, for the short early windows


def classify_newcomers(trial: Trial, customers: pd.DataFrame, attributes: pd.DataFrame) -> Finding:
    """Over all `customers`, not only the sample that the models are fitted to."""
    months, spend = trial.sample.settings.study.new_customer_months, trial.good_spend
    past = [_newest(trial.sample.on(day), months) for day in (trial.set_on, trial.judged_on)]
    setting, judged = _forecasts(trial, past, attributes)
    cutoff, good = rule.nearest_corner(setting), judged["actual_net_sales"] > spend
    matrix = rule.confusion(rule.is_good(judged, cutoff, spend), good)
    past_chance = rule.chance_of_good(setting, judged, spend)

    rows = _newest(customers[customers["first_purchase_date"] >= trial.cohorts[0].start], months)
    setting, forecast = _forecasts(trial, [past[1], rows], attributes)
    cutoff = rule.nearest_corner(setting)
    called = rule.is_good(forecast, cutoff, spend)
    classes = rows[["customer_id", "first_purchase_date"]].assign(
        predicted_class=np.where(called, "good", "other"),
        probability_good=rule.chance_of_good(judged, forecast, spend),
        p_alive=forecast["p_alive"],
        expected_net_sales=forecast["expected_net_sales"],
    )
    classes = classes.sort_values(["probability_good", "customer_id"], ascending=[False, True])
    metrics = {
        "called_good": int(called.sum()),
        "cutoff": cutoff,
        "auc": roc_auc_score(good, past_chance),
    }
    sentences = [
        f"Of {len(rows):,} customers acquired since {rows['first_purchase_date'].min().date()}, "
        f"{called.sum():,} are called good: expected to bring over {spend:,.0f} in the next "
        f"{trial.months} months. Some of the others will surprise, and the probabilities add up "
        f"to {classes['probability_good'].sum():,.0f}. "
        "new_customers.csv has each one's class and probability.",
        f"Among the newest customers on {trial.judged_on.date()}, {rule.in_words(matrix)} The "
        f"probabilities foresaw {past_chance.sum():,.0f} good ones, with an AUC of "
        f"{metrics['auc']:.2f}.",
    ]
    tables = {"confusion_matrix": pd.DataFrame([matrix])}
    return Finding(
        TITLE, sentences, tables, [], metrics, customer_tables={"new_customers": classes}
    )


def _newest(rows: pd.DataFrame, months: int) -> pd.DataFrame:
    """Counted back from the last arrival, so that a closed panel still has newest customers."""
    first = rows["first_purchase_date"]
    newest = rows[first > first.max() - pd.DateOffset(months=months)]
    if len(newest) < MIN_NEWCOMERS:
        raise NotEnoughData(
            f"It needs {MIN_NEWCOMERS} customers acquired within {months} months, now and in both "
            f"past windows, and one of those has {len(newest)}."
        )
    return newest


def _forecasts(
    trial: Trial, snapshots: list[pd.DataFrame], attributes: pd.DataFrame
) -> list[pd.DataFrame]:
    """All by the model of the last one's date, so that a cut-off carries over between them.

    A newcomer has little history, so the model learns from the older cohorts' first orders.
    """
    known = trial.sample.on(snapshots[-1]["as_of_date"].iloc[0])
    model = CustomerBaseModel.fit(known, first_order_covariates(known, attributes), ridge=RIDGE)
    return [trial.forecast(model, r, first_order_covariates(r, attributes)) for r in snapshots]
