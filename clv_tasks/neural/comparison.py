"""Both networks beside Pareto/NBD and the seasonal forecast, on a window that has closed."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from clv_tasks.models.customer_base import CustomerBaseModel, history_of
from clv_tasks.neural.policy import fit_lstm, net_order_value
from clv_tasks.neural.rfm import RfmNetwork
from clv_tasks.neural.sequences import week_numbers
from clv_tasks.neural.training import Curves
from clv_tasks.targeting.level import total_at
from clv_tasks.targeting.policies import DEFAULT_POLICY
from clv_tasks.targeting.scorer import Scorer
from clv_tasks.targeting.season import RepeatSales
from clv_tasks.targeting.timeline import Known, Snapshot
from clv_tasks.windows import horizon_weeks


@dataclass(frozen=True)
class Forecast:
    purchases: np.ndarray  # these two are each customer's, over the horizon
    net_sales: np.ndarray
    weekly: np.ndarray  # everyone's purchases in each whole week
    training_seconds: float  # of CPU time
    curves: Curves | None = None
    next_step: pd.DataFrame = field(default_factory=pd.DataFrame)


def actual(snapshot: Snapshot, events: pd.DataFrame) -> Forecast:
    """What the snapshot's customers went on to do, in the same form."""
    customers, weeks = snapshot.customers, int(snapshot.base.horizon_weeks)
    theirs = events[events["customer_id"].isin(customers["customer_id"])]
    weekly = theirs["purchases"].groupby(week_numbers(theirs["date"], snapshot.as_of)).sum()
    return Forecast(
        customers["outcome_purchases"].to_numpy(float),
        customers["outcome_net_sales"].to_numpy(float),
        weekly.reindex(range(weeks), fill_value=0).to_numpy(float),
        0.0,
    )


def errors(forecast: Forecast, truth: Forecast) -> dict[str, float]:
    """Biases and the tracking error are percentages of what happened."""
    missed = np.abs(forecast.weekly - truth.weekly).sum()
    return {
        "purchases_rmse": rmse(forecast.purchases, truth.purchases),
        "sales_rmse": rmse(forecast.net_sales, truth.net_sales),
        "purchases_bias": 100 * (forecast.purchases.sum() / truth.purchases.sum() - 1),
        "sales_bias": 100 * (forecast.net_sales.sum() / truth.net_sales.sum() - 1),
        "tracking_error": 100 * missed / truth.weekly.sum(),
        "training_seconds": forecast.training_seconds,
    }


def rmse(predicted: np.ndarray, happened: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(predicted - happened))))


def by_pareto_nbd(known: Known) -> Forecast:
    customers, base = known.today.customers, known.today.base
    given = customers[list(base.covariates)] if base.covariates else None
    model, seconds = _timed(CustomerBaseModel.fit, customers, given, known.settings.models.ridge)
    each = model.purchases.customers(*history_of(customers), model.read_covariates(given))
    so_far = [each.expected_purchases(week).sum() for week in range(int(base.horizon_weeks) + 1)]
    purchases = np.asarray(each.expected_purchases(base.horizon_weeks))
    return Forecast(purchases, purchases * net_order_value(customers), np.diff(so_far), seconds)


def by_seasonal_forecast(known: Known, snapshot: Snapshot, sales: RepeatSales) -> Forecast:
    """It forecasts the window's sales, so its purchases are derived, and even over the weeks."""
    customers, weeks = known.today.customers, snapshot.base.horizon_weeks
    scorer, seconds = _timed(
        lambda: Scorer.fit(DEFAULT_POLICY, known, [], total_at(snapshot, sales).factor)
    )
    net_sales = scorer.score(customers)["expected_sales"].to_numpy()
    purchases = net_sales / net_order_value(customers)
    return Forecast(purchases, net_sales, np.full(int(weeks), purchases.sum() / weeks), seconds)


def by_lstm(known: Known) -> Forecast:
    customers, weeks = known.today.customers, known.today.base.horizon_weeks
    (lstm, curves), seconds = _timed(fit_lstm, known)
    expected = lstm.forecast(customers, weeks)
    purchases, weekly = (expected.sum(axis=axis, dtype=float) for axis in (1, 0))
    net_sales = purchases * net_order_value(customers)
    return Forecast(purchases, net_sales, weekly[: int(weeks)], seconds, curves)


def by_rfm_network(known: Known, history: pd.DataFrame) -> Forecast:
    """Its months are spread evenly over their weeks."""
    customers, as_of, settings = known.today.customers, known.today.as_of, known.settings
    months, day = settings.horizon_months, pd.Timestamp(as_of)
    past = history[history["as_of_date"] <= day]
    (network, curves), seconds = _timed(
        RfmNetwork.fit, past, months, settings.neural, settings.seed
    )
    predicted = network.forecast(past)

    def on(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.set_index("customer_id").loc[
            customers["customer_id"], network.scaling.variables
        ]

    now = on(past[past["as_of_date"] == day])
    path = [now, *(on(rows) for _, rows in predicted.groupby("months_ahead"))]
    month_ends = [horizon_weeks(as_of, month) for month in range(months + 1)]
    totals = [step["purchases"].sum() for step in path]
    weekly = np.diff(np.interp(range(int(month_ends[-1]) + 1), month_ends, totals))
    next_day = history.loc[history["as_of_date"] > day, "as_of_date"].min()
    then = on(history[history["as_of_date"] == next_day])
    next_step = pd.DataFrame(
        {"network": rmse(path[1][name], then[name]), "unchanged": rmse(now[name], then[name])}
        for name in now
    ).set_axis(now.columns)
    added = path[-1] - now
    net_sales = added["gross_sales"].to_numpy() * (1 - customers["return_rate"].to_numpy())
    return Forecast(added["purchases"].to_numpy(), net_sales, weekly, seconds, curves, next_step)


def _timed(work: Callable, *arguments: object) -> tuple:
    start = time.process_time()
    return work(*arguments), time.process_time() - start
