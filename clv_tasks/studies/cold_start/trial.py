"""Two past windows: the rule is set on the first and judged on the second."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.models.customer_base import CustomerBaseModel
from clv_tasks.studies.cohorts import MIN_CUSTOMERS, Cohort
from clv_tasks.studies.sample import Sample
from clv_tasks.windows import horizon_weeks

MIN_WINDOW_MONTHS = 2
GOOD_QUANTILE = 0.75


@dataclass(frozen=True)
class Trial:
    """With 36 months: set on months 13-24, judged on months 25-36."""

    sample: Sample  # without the skipped cohorts
    cohorts: list[Cohort]
    skipped: list[Cohort]
    months: int  # in each window
    set_on: pd.Timestamp
    judged_on: pd.Timestamp
    good_spend: float  # net sales in one window

    @classmethod
    def plan(cls, sample: Sample) -> "Trial":
        cohorts, stated = sample.cohorts, sample.settings.study.skip_first_cohorts
        skip = len(sample.inherited_cohorts) if stated is None else stated
        if skip >= len(cohorts):
            raise NotEnoughData(f"study.skip_first_cohorts leaves none of {len(cohorts)} cohorts.")
        history = sample.history
        sample = replace(
            sample, history=history[history["first_purchase_date"] >= cohorts[skip].start]
        )
        dates = sample.dates
        months = min(12, len(dates) // 3)
        if months < MIN_WINDOW_MONTHS:
            raise NotEnoughData(
                f"It needs {3 * MIN_WINDOW_MONTHS} months of newly acquired customers, to fit, "
                f"set the cut-off and judge it, and there are {len(dates)}."
                f"{skipped_in_words(cohorts[:skip])}"
            )
        set_on, judged_on = dates[-1 - 2 * months], dates[-1 - months]
        if len(sample.on(set_on)) < MIN_CUSTOMERS:
            raise NotEnoughData(
                f"It needs {MIN_CUSTOMERS} new customers by {set_on.date()}, and there were "
                f"{len(sample.on(set_on))}.{skipped_in_words(cohorts[:skip])}"
            )
        spend = _good_spend(sample, set_on, judged_on, months)
        return cls(sample, cohorts[skip:], cohorts[:skip], months, set_on, judged_on, spend)

    def forecast(
        self, model: CustomerBaseModel, rows: pd.DataFrame, covariates: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """For one window from the rows' date, with what happened if it has finished."""
        day, dates = rows["as_of_date"].iloc[0], self.sample.dates
        forecast = model.score(rows, horizon_weeks(day.date(), self.months), covariates=covariates)
        if day == dates[-1]:
            return forecast
        end = dates[dates.index(day) + self.months]
        return forecast.assign(
            actual_purchases=self.sample.growth(rows, end, "purchases"),
            actual_net_sales=self.sample.growth(rows, end, "net_sales"),
        )


def _good_spend(sample: Sample, start: pd.Timestamp, end: pd.Timestamp, months: int) -> float:
    if stated := sample.settings.study.good_customer_spend:
        return stated * months / 12
    sales = sample.growth(sample.on(start), end, "net_sales")
    if not (sales > 0).any():
        raise NotEnoughData("No customer bought again in the window that sets the rule.")
    return float(f"{np.quantile(sales[sales > 0], GOOD_QUANTILE):.2g}")


def skipped_in_words(skipped: list[Cohort]) -> str:
    if not skipped:
        return ""
    return (
        f" Those first seen before {skipped[-1].end:%Y-%m} are left out, as older customers whom "
        "the log merely met first. To keep them, set study.skip_first_cohorts to 0."
    )
