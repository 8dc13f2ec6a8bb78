"""The business's season, told apart from the fading of new customers and from growth.

Repeat sales are laid out by month of acquisition and by month of sale, and explained as

    log sales = the cohort's size and quality + fading with age + trend + season + the month's luck

Cohorts of different ages live through the same months, which is what separates season from age.
Every term has a normal prior, and the data set the width of the season's, so a business without
a season, or with too few orders to show one, gets almost none.
"""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from clv_tasks.windows import add_months, months_between

FITTED_MONTHS = 36
OLDEST_COHORT_MONTHS = 72  # customers acquired before that form one cohort
MIN_REPEAT_PURCHASES = 50
CAP_QUANTILE = 0.95  # one huge order is no season
NEWTON_STEPS = 15

# Prior standard deviations, in logs.
FADING_SD = 0.5
FIRST_BURST_SD = 0.3
COHORT_SD = 0.4
TREND_SD_PER_YEAR = 0.1
DRIFT_SD_PER_MONTH = 0.02
LUCK_SD = 0.08
SEASON_SD = 0.1  # counts for as much as one month of evidence
NEXT_MONTH_CORRELATION = 0.6

_SEASON = slice(-12, None)  # the last twelve terms


@dataclass(frozen=True)
class RepeatSales:
    """Sales after a customer's first month. Month -1 ends on the day before `as_of`."""

    as_of: date
    cohort: np.ndarray  # these three have a row for each customer-day
    month: np.ndarray
    net_sales: np.ndarray
    acquired: np.ndarray  # each customer's cohort

    @classmethod
    def of(cls, purchases: pd.DataFrame, as_of: date) -> "RepeatSales":
        starts = pd.to_datetime([add_months(as_of, m) for m in range(1 - OLDEST_COHORT_MONTHS, 1)])
        month = starts.searchsorted(purchases["order_date"], side="right") - OLDEST_COHORT_MONTHS
        bought = pd.Series(np.where(purchases["gross_sales"] > 0, month, 0), purchases.index)
        by_customer = bought.groupby(purchases["customer_id"])
        cohort = by_customer.transform("min").to_numpy()
        net = (purchases["gross_sales"] - purchases["returns"]).to_numpy(float)
        later = month > cohort
        acquired = by_customer.min().to_numpy()
        return cls(as_of, cohort[later], month[later], net[later], acquired).known_on(as_of)

    def known_on(self, day: date) -> "RepeatSales":
        """As it stood on one of the monthly snapshot dates, and counted from there."""
        month = -months_between(day, self.as_of)
        rows, acquired = self.month < month, self.acquired[self.acquired < month]
        cohort, sold = self.cohort[rows] - month, self.month[rows] - month
        return RepeatSales(day, cohort, sold, self.net_sales[rows], acquired - month)


@dataclass(frozen=True)
class CohortForecast:
    total: float  # today's customers' net sales in the horizon
    season: float  # the horizon's months against the months behind us, as a factor
    level_variance: float  # of the log of the total, the season apart
    season_variance: float  # of the log of the factor


def forecast_cohorts(sales: RepeatSales, horizon_months: int) -> CohortForecast | None:
    """None with too few repeat purchases, or before any month of the year has come round again.

    Until then, a peak that has just passed cannot be told from growth.
    """
    recent = sales.net_sales[sales.month >= -FITTED_MONTHS]
    if (recent > 0).sum() < MIN_REPEAT_PURCHASES or recent.sum() <= 0:
        return None
    cohorts, sizes = np.unique(sales.acquired, return_counts=True)
    months = np.arange(max(cohorts[0] + 1, -FITTED_MONTHS), horizon_months)
    if months[0] >= -12:
        return None
    row, column = np.nonzero(months > cohorts[:, None])
    past, ahead = months[column] < 0, months[column] >= 0
    orders = _typical_orders(sales, cohorts, months)[row, column][past]
    exposure = sizes[row] * orders.sum() / sizes[row][past].sum()
    design, covariance = _terms(cohorts, months, row, column)
    effects, posterior = _fit(design[past], exposure[past], orders, covariance)

    expected = exposure * np.exp(design @ effects)
    flat = expected / np.exp(design[:, _SEASON] @ effects[_SEASON])
    coming, behind = (expected[part].sum() / flat[part].sum() for part in (ahead, past))
    # The slopes of the two logarithms carry the terms' uncertainty over to them.
    to_total, to_past = (np.average(design[p], axis=0, weights=expected[p]) for p in (ahead, past))
    to_season = np.zeros(len(effects))
    to_season[_SEASON] = (to_total - to_past)[_SEASON]
    to_level = to_total - to_season
    return CohortForecast(
        total=float(expected[ahead].sum() * recent.sum() / orders.sum()),
        season=float(coming / behind),
        level_variance=float(to_level @ posterior @ to_level),
        season_variance=float(to_season @ posterior @ to_season),
    )


def _typical_orders(sales: RepeatSales, cohorts: np.ndarray, months: np.ndarray) -> np.ndarray:
    """Cohort by month, in the unit that makes the variance of sales equal their mean."""
    rows = sales.month >= months[0]
    net = sales.net_sales[rows]
    cap = np.quantile(net[net > 0], CAP_QUANTILE)
    capped = net.clip(-cap, cap)
    table = np.zeros((len(cohorts), len(months)))
    cells = np.searchsorted(cohorts, sales.cohort[rows]), sales.month[rows] - months[0]
    np.add.at(table, cells, capped)
    table = table.clip(min=0)
    return table * table.sum() / (capped @ capped)


def _terms(
    cohorts: np.ndarray, months: np.ndarray, row: np.ndarray, column: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The design, and the prior covariance of all terms but the season's."""
    age = months[column] - cohorts[row]
    design = np.column_stack(
        [
            np.ones(len(age)),
            np.log(age),
            np.exp((1 - age) / 1.5),  # the burst after a first order is over in a few months
            np.eye(len(cohorts))[row],
            np.eye(len(months))[column],
            np.eye(12)[months[column] % 12],
        ]
    )
    elapsed = months - months[0]
    over_time = (
        np.outer(months, months) * (TREND_SD_PER_YEAR / 12) ** 2
        + np.minimum.outer(elapsed, elapsed) * DRIFT_SD_PER_MONTH**2
        + np.eye(len(months)) * LUCK_SD**2
    )
    single = np.square([10.0, FADING_SD, FIRST_BURST_SD, *[COHORT_SD] * len(cohorts)])
    return design, block_diag(np.diag(single), over_time)


def _fit(
    design: np.ndarray, exposure: np.ndarray, orders: np.ndarray, covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A Poisson regression's posterior mode and covariance.

    After each Newton step, MacKay's evidence update resets the width of the season's prior.
    """
    apart = np.abs(np.subtract.outer(np.arange(12), np.arange(12)))
    circle = NEXT_MONTH_CORRELATION**apart + NEXT_MONTH_CORRELATION ** (12 - apart)
    smooth, others = np.linalg.inv(circle), np.linalg.inv(covariance)
    effects, season_variance = np.zeros(design.shape[1]), (3 * SEASON_SD) ** 2
    for _ in range(NEWTON_STEPS):
        prior = block_diag(others, smooth / season_variance)
        expected = exposure * np.exp(design @ effects)
        rooted = design * np.sqrt(expected)[:, None]
        posterior = np.linalg.inv(rooted.T @ rooted + prior)
        step = posterior @ (design.T @ (orders - expected) - prior @ effects)
        effects += step / max(1.0, np.abs(step).max())
        season = effects[_SEASON]
        months_shown = 12 - np.trace(posterior[_SEASON, _SEASON] @ smooth) / season_variance
        season_variance = (season @ smooth @ season + SEASON_SD**2) / (months_shown + 1)
    return effects, posterior
