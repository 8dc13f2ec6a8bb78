"""Two past windows: the rule is set on the first and judged on the second."""

from dataclasses import dataclass, replace

import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.models.customer_base import CustomerBaseModel
from clv_tasks.studies.cohorts import Cohort, count_inherited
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
        cohorts, skip = sample.cohorts, _cohorts_to_skip(sample)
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
            )
        set_on, judged_on = dates[-1 - 2 * months], dates[-1 - months]
        if stated := sample.settings.study.good_customer_spend:
            spend = stated * months / 12
        else:
            sales = pd.Series(sample.growth(sample.on(set_on), judged_on, "net_sales"))
            if not (sales > 0).any():
                raise NotEnoughData("No customer bought again in the window that sets the rule.")
            spend = float(f"{sales[sales > 0].quantile(GOOD_QUANTILE):.2g}")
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


def _cohorts_to_skip(sample: Sample) -> int:
    if (stated := sample.settings.study.skip_first_cohorts) is not None:
        return stated
    if sample.first_order < sample.cohorts[0].start:  # the log began before the months followed
        return 0
    return count_inherited(sample.cohorts, sample.today)
