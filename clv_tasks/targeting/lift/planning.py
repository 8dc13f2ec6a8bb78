"""How much more mailing it takes to know the lift firmly."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import pandas as pd

from clv_tasks.models.estimation import Z_95
from clv_tasks.targeting.lift.campaign import Campaign
from clv_tasks.targeting.lift.effect import Effect, is_comparable, spread

_ORDER_VARIANCE = 2  # mean square order value over its squared mean, were values exponential


@dataclass(frozen=True)
class Need:
    more_names: int
    campaigns: int


def need_from_evidence(campaigns: Sequence[Campaign], measured: Effect, firm_width: float) -> Need:
    """The interval narrows with the square root of the names mailed."""
    sizes = [(~c.households["holdout"]).sum() for c in campaigns if is_comparable(c.households)]
    more = max(0, ceil(sum(sizes) * ((measured.half_width / firm_width) ** 2 - 1)))
    return Need(more, ceil(more * len(sizes) / sum(sizes)))


def need_from_forecast(
    listed: pd.DataFrame, holdout_share: float, window_share: float, firm_width: float
) -> Need:
    """Before any result, from the forecasts of a list of this kind.

    `window_share` is the response window's length over the horizon's.
    """
    sales = listed["expected_sales"]
    signal = (sales / spread(sales, listed["expected_order_value"])).mean()
    variance_a_name = _ORDER_VARIANCE * window_share / (holdout_share * signal**2)
    names = ceil(variance_a_name * (Z_95 / firm_width) ** 2)
    return Need(names, ceil(names / (len(listed) * (1 - holdout_share))))
