"""How much everyone will buy: the base model's total, moved by the season, with an 80% range."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from scipy import stats

from clv_tasks.targeting.season import RepeatSales, forecast_cohorts
from clv_tasks.targeting.timeline import Snapshot, Timeline
from clv_tasks.windows import months_between

COVERAGE = 0.80
RECORD_MONTHS = 24
# Standard deviations, in logs.
MODEL_BIAS_SD = 0.08  # of the base model's total, the season apart
UNKNOWN_SEASON_SD = 0.25
PRIOR_WINDOWS = 4  # how many windows of real errors the expected error counts for


@dataclass(frozen=True)
class Total:
    """One date's forecast for the backtest customers, from what was known on it."""

    as_of: date
    modelled: float  # by Pareto/NBD × Gamma/Gamma alone
    factor: float
    knows_season: bool
    variance: float  # of the log of the forecast, as the models see it
    actual: float  # NaN while the window is open

    @property
    def forecast(self) -> float:
        return self.modelled * self.factor


@dataclass(frozen=True)
class Level:
    today: Total
    low: float  # the range, as multiples of the forecast
    high: float
    record: list[Total]  # the closed windows, oldest first


def forecast_level(timeline: Timeline, sales: RepeatSales) -> Level:
    today = total_at(timeline.snapshots[-1], sales)
    record = [total_at(past, sales) for past in timeline.closed_by(today.as_of)[-RECORD_MONTHS:]]
    reach = _reach(today, record, timeline.settings.horizon_months)
    return Level(today, float(np.exp(-reach)), float(np.exp(reach)), record)


def total_at(snapshot: Snapshot, sales: RepeatSales) -> Total:
    rows = snapshot.customers
    modelled = float(rows["expected_net_sales"].sum())
    actual = float(rows["outcome_net_sales"].astype(float).sum(min_count=1))
    # Who happens to order, and for how much: about twice the variance of a count of orders.
    chance = float(2 * rows["expected_net_sales"] @ rows["expected_order_value"] / modelled**2)
    months = months_between(snapshot.as_of, snapshot.window_end)
    cohorts = forecast_cohorts(sales.known_on(snapshot.as_of), months)
    if cohorts is None:
        return Total(snapshot.as_of, modelled, 1.0, False, chance + UNKNOWN_SEASON_SD**2, actual)
    # The season moves the base model's total. What the two models still disagree on is split
    # by how sure each is.
    trust = MODEL_BIAS_SD**2 / (MODEL_BIAS_SD**2 + cohorts.level_variance)
    shift = np.log(cohorts.season) + trust * np.log(cohorts.total / cohorts.season / modelled)
    # A shift that is small against its own noise is mostly left out.
    noise = cohorts.season_variance + trust**2 * cohorts.level_variance
    shift *= shift**2 / (shift**2 + noise)
    variance = chance + cohorts.season_variance + trust * cohorts.level_variance
    return Total(snapshot.as_of, modelled, float(np.exp(shift)), True, variance, actual)


def _reach(today: Total, record: list[Total], horizon_months: int) -> float:
    """The models' own spread, rescaled by how far off they have really been in this business."""
    alike = [t for t in record if t.knows_season == today.knows_season and t.actual > 0]
    squares = sum(np.log(t.actual / t.forecast) ** 2 / t.variance for t in alike)
    # Monthly windows overlap, so a horizon's worth of them is one piece of evidence.
    freedom = PRIOR_WINDOWS + len(alike) / horizon_months
    scale = (PRIOR_WINDOWS + squares / horizon_months) / freedom
    return float(np.sqrt(scale * today.variance) * stats.t.ppf((1 + COVERAGE) / 2, freedom))
