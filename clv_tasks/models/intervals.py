"""Prediction intervals, from simulated futures of each customer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from clv_tasks.models.arguments import Floats, InvalidArgument, columns, require_positive
from clv_tasks.models.beta_geo import BetaGeoCustomers
from clv_tasks.models.estimation import Estimated
from clv_tasks.models.gamma_gamma import GammaGamma, orders
from clv_tasks.models.pareto_nbd import ParetoCustomers
from clv_tasks.models.rows import Positions, blocks, sorted_groups
from clv_tasks.models.sample import PurchaseModel, Sample

CELLS = 100_000  # customers × futures at a time
TOTAL_CELLS = 2_000_000
TOTAL_FUTURES = 4000


@dataclass(frozen=True)
class Interval:
    expected: float
    low: float
    high: float


@dataclass(frozen=True)
class Forecast:
    """Some customers' purchases and spend over a horizon. Make one with `forecast`."""

    purchases: PurchaseModel
    spend: GammaGamma
    horizon: float
    data: list[Floats]  # x, t_x, T, n_orders, mean_value
    covariates: Any
    customers: ParetoCustomers | BetaGeoCustomers

    def per_customer(self, level: float = 0.8, futures: int = 1000, seed: int = 0) -> pd.DataFrame:
        """A row for each customer, in the order given. The parameters are taken as known.

        Purchases are whole numbers and often 0, so an interval holds at least `level`.
        """
        require_positive(futures=futures)
        tails, rng = _tails(level), np.random.default_rng(seed)
        order, starts = sorted_groups([*self.customers.traits(), *self.data[3:]])
        limits = np.empty((4, len(starts)))
        for block, drawn in self._futures(order[starts], futures, rng):
            both = np.quantile(drawn, tails, axis=2, method="inverted_cdf")
            limits[:, block] = both.swapaxes(0, 1).reshape(4, -1)
        by_row = np.empty((4, len(order)))
        by_row[:, order] = np.repeat(limits, np.diff(starts, append=len(order)), axis=1)
        purchases, spend = self._expected()
        names = ["purchases", "purchases_low", "purchases_high", "spend", "spend_low", "spend_high"]
        return pd.DataFrame(
            dict(zip(names, [purchases, *by_row[:2], spend, *by_row[2:]], strict=True))
        )

    def total(self, level: float = 0.8, seed: int = 0) -> dict[str, Interval]:
        """All customers' `purchases` and `spend`, allowing for the error of fitted parameters.

        Groups of customers are independent. So a large base needs only a few futures for each
        group, which can be combined at random into thousands of futures for the whole.
        """
        tails, rng = _tails(level), np.random.default_rng(seed)
        order, _ = sorted_groups([*self.customers.traits(), *self.data[3:]])
        futures = int(np.clip(TOTAL_CELLS // max(len(order), 1), 8, TOTAL_FUTURES))
        expected = np.array([values[order].sum() for values in self._expected()])
        totals = np.tile(expected[:, None], TOTAL_FUTURES)
        for _, drawn in self._futures(order, futures, rng):
            for group in np.array_split(drawn, min(drawn.shape[1], 800 // futures + 1), axis=1):
                sums = group.sum(axis=1)
                swings = (sums - sums.mean(axis=1, keepdims=True)) / np.sqrt(1 - 1 / futures)
                totals += swings[:, rng.integers(futures, size=TOTAL_FUTURES)]
        if expected.all():
            totals *= np.exp(self._relative_errors()[:, None] * rng.standard_normal(TOTAL_FUTURES))
        low, high = np.maximum(np.quantile(totals, tails, axis=1), 0)
        return {
            name: Interval(float(expected[place]), float(low[place]), float(high[place]))
            for place, name in enumerate(("purchases", "spend"))
        }

    def _expected(self) -> tuple[Floats, Floats]:
        purchases = self.customers.expected_purchases(self.horizon)
        return purchases, purchases * self.spend.expected_value(*self.data[3:])

    def _futures(
        self, rows: Positions, futures: int, rng: np.random.Generator
    ) -> Iterator[tuple[slice, Floats]]:
        """Blocks of (purchases, spend) × customers × futures."""
        n_orders, mean_value = self.data[3:]
        for block in blocks(len(rows), max(CELLS // futures, 1)):
            who = np.repeat(rows[block], futures)
            drawn = np.zeros((2, len(who)))
            alive = np.flatnonzero(rng.random(len(who)) < self.customers.p_alive[who])
            drawn[0, alive] = self.customers.simulate(self.horizon, who[alive], rng)
            buys = np.flatnonzero(drawn[0])
            buyers = who[buys]
            drawn[1, buys] = self.spend.simulate(
                drawn[0, buys], n_orders[buyers], mean_value[buyers], rng
            )
            yield block, drawn.reshape(2, -1, futures)

    def _relative_errors(self) -> Floats:
        """The standard errors of the logs of the two expected totals."""
        sample = Sample.of(self.data, self.covariates)
        x, t_x, T, n_orders, mean_value = (column[sample.rows] for column in self.data)

        def counts(model: PurchaseModel) -> Floats:
            customers = model.customers(x, t_x, T, sample.covariates())
            return sample.weights * customers.expected_purchases(self.horizon)

        def log_totals(counted: Floats, spend: GammaGamma) -> Floats:
            return np.log([counted.sum(), counted @ spend.expected_value(n_orders, mean_value)])

        fitted = counts(self.purchases)
        return np.sqrt(
            _variance(self.purchases, lambda model: log_totals(counts(model), self.spend))
            + _variance(self.spend, lambda model: log_totals(fitted, model))
        )


def forecast(
    purchases: PurchaseModel,
    spend: GammaGamma,
    horizon: float,
    x: ArrayLike,
    t_x: ArrayLike,
    T: ArrayLike,
    n_orders: ArrayLike,
    mean_value: ArrayLike,
    covariates: Any = None,
) -> Forecast:
    if np.ndim(horizon) or not 0 <= horizon < np.inf:
        raise InvalidArgument("horizon must be one finite number, 0 or more.")
    data = columns(x=x, t_x=t_x, T=T, n_orders=n_orders, mean_value=mean_value)
    orders(*data[3:])
    customers = purchases.customers(data[0], data[1], data[2], covariates)
    return Forecast(purchases, spend, horizon, data, covariates, customers)


def _tails(level: float) -> list[float]:
    if not 0 < level < 1:
        raise InvalidArgument(f"level must lie between 0 and 1, such as 0.8, not {level}.")
    return [(1 - level) / 2, (1 + level) / 2]


def _variance(model: Estimated, figures: Callable[[Any], Floats]) -> Floats:
    """By the delta method. A model that was given its parameters has none."""
    if model.report is None:
        return np.zeros(2)
    covariance = np.array(model.report.covariance)
    steps = 1e-3 * np.clip(np.sqrt(np.abs(np.diag(covariance))), 1e-12, 1)
    changes = [figures(model.moved(step)) - figures(model.moved(-step)) for step in np.diag(steps)]
    slopes = np.array(changes) / (2 * steps[:, None])
    return np.abs(np.diag(slopes.T @ covariance @ slopes))
