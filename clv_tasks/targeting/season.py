"""How much everyone will buy: the base model's total, times what this season did before."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from scipy import stats

from clv_tasks.targeting.timeline import Snapshot, Timeline

SEASON_SD = 0.25  # of the log of a season's factor, before any is seen
YEAR_TO_YEAR_SD = 0.07
PRIOR_ERRORS = 3
COVERAGE = 0.80


@dataclass(frozen=True)
class Window:
    """The totals of one snapshot."""

    as_of: date
    end: date
    history_months: float
    modelled: float
    actual: float  # NaN while the window is open
    chance_variance: float  # of the log of the total, from who happens to order

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Window":
        rows = snapshot.customers
        modelled = rows["expected_net_sales"].sum()
        variance = 2 * rows["expected_net_sales"] @ rows["expected_order_value"] / modelled**2
        actual = rows["outcome_net_sales"].astype(float).sum(min_count=1)
        return cls(
            snapshot.as_of, snapshot.window_end, snapshot.history_months, modelled, actual, variance
        )


@dataclass(frozen=True)
class Season:
    factor: float
    years: int  # how many earlier years it rests on


def season_at(today: Window, windows: list[Window]) -> Season:
    same_months = [
        w
        for w in windows
        if w.end <= today.as_of and w.as_of.month == today.as_of.month and w.actual > 0
    ]
    precision, evidence = SEASON_SD**-2, 0.0
    for w in same_months:
        age = today.as_of.year - w.as_of.year
        variance = YEAR_TO_YEAR_SD**2 * age + w.chance_variance + (3 / w.history_months) ** 6
        precision += 1 / variance
        evidence += np.log(w.actual / w.modelled) / variance
    return Season(float(np.exp(evidence / precision)), len(same_months))


@dataclass(frozen=True)
class Level:
    season: Season
    low: float  # the 80% range, as multiples of the forecast total
    high: float
    record: list[tuple[Window, Season]]  # each closed window, with the season as known at its start


def forecast_level(timeline: Timeline, with_season: bool) -> Level:
    windows = [Window.of(snapshot) for snapshot in timeline.snapshots]
    today = windows[-1]
    season = season_at(today, windows if with_season else [])
    record = [(w, season_at(w, windows)) for w in windows if w.end <= today.as_of]
    errors = np.array(
        [
            np.log(w.actual / w.modelled / then.factor)
            for w, then in record
            if w.actual > 0 and w.history_months >= 6 and bool(then.years) == bool(season.years)
        ]
    )
    overlap = timeline.settings.horizon_months
    prior = (0.12 if season.years else SEASON_SD) ** 2 + today.chance_variance
    freedom = PRIOR_ERRORS + len(errors) / overlap
    spread = np.sqrt((PRIOR_ERRORS * prior + errors @ errors / overlap) / freedom)
    reach = spread * stats.t.ppf((1 + COVERAGE) / 2, freedom)
    return Level(season, float(np.exp(-reach)), float(np.exp(reach)), record)
