"""Lifetime value three ways: one figure for all, one for each cohort, one for each customer."""

import numpy as np
import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.findings import Chart, Finding
from clv_tasks.models import BetaGeoNBD, GammaGamma

TITLE = "Three ways to customer lifetime value"
COLUMNS = ["customer_id", "first_purchase_date", "x", "t_x", "tenure_weeks", "gross_sales"]
DAYS_PER_MONTH, SILENT_DAYS, HORIZON_DAYS = 30, 12 * 7, 10_000


def _days(weeks: pd.Series) -> pd.Series:
    return (7 * weeks).round()


def _age_months(customers: pd.DataFrame) -> pd.Series:
    """From the first purchase to the last."""
    return np.ceil(_days(customers["t_x"]) / DAYS_PER_MONTH).clip(lower=1)


def monthly_churn(customers: pd.DataFrame) -> float:
    gone = _days(customers["tenure_weeks"]) - _days(customers["t_x"]) > SILENT_DAYS
    if not gone.any():
        raise NotEnoughData("No customer has been silent for 12 weeks, so there is no churn rate.")
    return float(gone.sum() / _age_months(customers).sum())


def cohort_values(customers: pd.DataFrame, cohort: pd.Series) -> pd.Series:
    """For each customer, their cohort's spend rate over everyone's churn rate."""
    spend = customers["gross_sales"].groupby(cohort).transform("sum")
    months = _age_months(customers).groupby(cohort).transform("sum")
    return spend / months / monthly_churn(customers)


def aggregate_value(customers: pd.DataFrame) -> float:
    spend_rate = customers["gross_sales"].sum() / _age_months(customers).sum()
    return float(spend_rate / monthly_churn(customers))


def predicted_values(customers: pd.DataFrame) -> tuple[pd.Series, float]:
    """BG/NBD purchases times the mean Gamma/Gamma value of a repeat order, and that value."""
    x = customers["x"]
    history = x, _days(customers["t_x"]), _days(customers["tenure_weeks"])
    purchases = BetaGeoNBD.fit(*history).expected_purchases(HORIZON_DAYS, *history)
    repeat_sales = customers["gross_sales"] - customers["first_order_value"]
    repeat_mean = (repeat_sales / x).where(x > 0, 0.0)
    order_value = float(GammaGamma.fit(x, repeat_mean).expected_value(x, repeat_mean).mean())
    return pd.Series(purchases * order_value, customers.index), order_value


def three_ways(customers: pd.DataFrame) -> Finding:
    """`customers` has COLUMNS and first_order_value."""
    month = customers["first_purchase_date"].dt.to_period("M")
    values, sentences = {}, ["All three are gross sales per customer, not discounted."]
    try:
        values["Aggregate"] = pd.Series(aggregate_value(customers), customers.index)
        values["By cohort"] = cohort_values(customers, month)
        sentences.append(
            "The first two divide a monthly spend rate by a churn rate of "
            f"{monthly_churn(customers):.1%} a month, where 12 silent weeks count as gone. They "
            "value a whole lifetime, and run low where customers often pause for longer."
        )
    except NotEnoughData as reason:
        sentences.append(f"There is no aggregate or cohort value. {reason}")
    try:
        values["BG/NBD"], order_value = predicted_values(customers)
        sentences.append(
            f"BG/NBD values only the future: each customer's purchases over {HORIZON_DAYS:,} days "
            f"(27 years, far beyond the log) at {order_value:,.2f} each. To set a budget, use the "
            "discounted margin in the monthly run's `clv` column instead."
        )
    except NotEnoughData as reason:
        sentences.append(f"There is no BG/NBD value. {reason}")
    return _compare(pd.DataFrame(values), month, sentences) if values else Finding(TITLE, sentences)


def _compare(values: pd.DataFrame, month: pd.Series, sentences: list[str]) -> Finding:
    summary = values.agg(["mean", "median"]).T.rename(columns=str.title)
    cohorts = values.groupby(month).mean()
    cohorts.insert(0, "Customers", month.value_counts())
    cohorts.index = cohorts.index.astype(str)
    means = ", ".join(f"{way} {mean:,.2f}" for way, mean in summary["Mean"].items())
    chart = Chart(
        "Value by month of first purchase",
        f"Over all customers: {means}.",
        "line",
        "clv_by_cohort",
        "Cohort",
        tuple(values),
        "Month of first purchase",
        "Sales per customer",
    )
    keys = {"Aggregate": "aggregate", "By cohort": "cohort", "BG/NBD": "bg_nbd"}
    return Finding(
        TITLE,
        sentences,
        {
            "clv_three_ways": summary.rename_axis("Method").reset_index(),
            "clv_by_cohort": cohorts.rename_axis("Cohort").reset_index(),
        },
        [chart],
        {f"mean_{keys[way]}": mean for way, mean in summary["Mean"].items()},
    )
