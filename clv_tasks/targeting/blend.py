"""Who will buy how much: Pareto/NBD × Gamma/Gamma, the customer's own season, and corrections.

    sales ∝ (Σ weight × view) × exp(Σ slope × trait)

Each view is one guess at a customer's sales, scaled to the base model's total. Only shares of a
window's sales are learned here, so that a busy season is never taken for a kind of customer.
The total is level.py's business.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from clv_tasks.targeting.timeline import Known, Snapshot
from clv_tasks.windows import DAYS_PER_MONTH

# What is believed before any window has closed. A few hundred customers move it little.
PRIOR_WEIGHTS = {
    "model": 0.70,
    "last 3 months": 0.05,
    "last 12 months": 0.10,
    "same months last year": 0.10,
    "same months two years ago": 0.03,
    "same months in both years": 0.02,
}
LOG_WEIGHT_PRIOR_SD = 1.0
SLOPE_PRIOR_SD = 0.1
# Sales vary more than Poisson counts do, and one customer appears in several windows.
DISPERSION = 8.0


@dataclass(frozen=True)
class Blend:
    weights: np.ndarray
    slopes: np.ndarray
    view_scales: np.ndarray
    horizon_months: int

    @classmethod
    def fit(cls, known: Known) -> "Blend":
        months = known.settings.horizon_months
        lessons = [_Lesson.of(s, weight, months) for s, weight in _training_windows(known)]
        prior = np.log(list(PRIOR_WEIGHTS.values()))
        n_traits = _traits(known.today.customers.head(1)).shape[1]
        sd = np.repeat([LOG_WEIGHT_PRIOR_SD, SLOPE_PRIOR_SD], [len(prior), n_traits])
        centre = np.concatenate([prior, np.zeros(n_traits)])

        def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
            log_weights, slopes = np.split(centre + sd * steps, [len(prior)])
            value, gradient = steps @ steps / 2, steps.copy()
            for lesson in lessons:
                misfit, slope = lesson.misfit(np.exp(log_weights), slopes)
                value, gradient = value + misfit, gradient + sd * slope
            return value, gradient

        limits = [(-8.0, 8.0)] * len(sd)
        best = minimize(loss, np.zeros(len(sd)), jac=True, method="L-BFGS-B", bounds=limits).x
        log_weights, slopes = np.split(centre + sd * best, [len(prior)])
        weights = np.exp(log_weights)
        scales = _view_scales(known.today.customers, months)
        return cls(weights / weights.sum(), slopes, scales, months)

    def predict(self, customers: pd.DataFrame) -> np.ndarray:
        views = _views(customers, self.view_scales, self.horizon_months)
        correction = np.exp((_traits(customers) * self.slopes).sum(axis=1))
        return (views * self.weights).sum(axis=1) * correction


def _training_windows(known: Known) -> list[tuple[Snapshot, float]]:
    """A year of windows that do not overlap, and this season's window in each earlier year."""
    months = known.settings.horizon_months
    windows = []
    for snapshot in known.closed:
        back = known.months_before(snapshot)
        if back % 12 == 0 or (back % months == 0 and back < 12):
            # A model fitted on a few months errs in ways that today's does not.
            maturity = min(snapshot.history_months / known.today.history_months * 2, 1.0) ** 2
            windows.append((snapshot, maturity * (2.0 if back % 12 == 0 else 1.0)))
    return windows


@dataclass(frozen=True)
class _Lesson:
    """One closed window, in units of each customer's order value, which evens out the noise."""

    views: np.ndarray
    traits: np.ndarray
    orders: np.ndarray

    @classmethod
    def of(cls, snapshot: Snapshot, weight: float, horizon_months: int) -> "_Lesson":
        rows = snapshot.customers
        order_value = rows["expected_order_value"].to_numpy(float)
        views = _views(rows, _view_scales(rows, horizon_months), horizon_months)
        orders = rows["outcome_net_sales"].to_numpy(float).clip(min=0) / order_value
        return cls(views / order_value[:, None], _traits(rows), orders * weight / DISPERSION)

    def misfit(self, weights: np.ndarray, slopes: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log-likelihood of who got the window's orders, and its gradient."""
        mixed = self.views @ weights + 1e-300
        shares = mixed * np.exp(self.traits @ slopes)
        shares /= shares.sum()
        excess = shares * self.orders.sum() - self.orders
        gradient = np.concatenate([(excess / mixed) @ self.views * weights, excess @ self.traits])
        return -self.orders @ np.log(shares + 1e-300), gradient


def _raw_views(customers: pd.DataFrame, horizon_months: int) -> np.ndarray:
    """In the order of PRIOR_WEIGHTS. NaN where the customer is too new for the view."""
    age_months = customers["tenure_weeks"].to_numpy(float) * 7 / DAYS_PER_MONTH

    def sales(column: str, from_age_months: float) -> np.ndarray:
        values = customers[column].to_numpy(float).clip(min=0)
        return np.where(age_months > from_age_months, values, np.nan)

    one_year = sales("net_sales_year_ago", 12 - horizon_months)
    two_years = sales("net_sales_two_years_ago", 24 - horizon_months)
    return np.column_stack(
        [
            customers["expected_net_sales"],
            sales("net_sales_3m", 3),
            sales("net_sales_12m", 3) / age_months.clip(3, 12),
            one_year,
            two_years,
            np.sqrt(one_year * two_years),
        ]
    )


def _view_scales(customers: pd.DataFrame, horizon_months: int) -> np.ndarray:
    raw = _raw_views(customers, horizon_months)
    totals, model_totals = np.nansum(raw, axis=0), raw[:, 0] @ ~np.isnan(raw)
    return np.divide(model_totals, totals, out=np.full(len(totals), np.nan), where=totals > 0)


def _views(customers: pd.DataFrame, scales: np.ndarray, horizon_months: int) -> np.ndarray:
    """Where a view has nothing to say, the model speaks for it."""
    raw = _raw_views(customers, horizon_months)
    scaled = raw * scales
    return np.where(np.isnan(scaled), raw[:, :1], scaled)


def _traits(customers: pd.DataFrame) -> np.ndarray:
    """Each is free of the currency, or a logarithm, so that the unit of money changes nothing."""

    def column(name: str) -> np.ndarray:
        return np.nan_to_num(customers[name].astype(float).to_numpy())

    return np.column_stack(
        [
            np.log(column("purchases")),
            np.log1p(column("purchases_3m")),
            np.log1p(column("days_since_last_purchase") / DAYS_PER_MONTH),
            np.log(column("expected_order_value")),
            2 * column("p_alive"),
            column("purchases") == 1,
            2 * column("return_rate"),
            np.log1p(column("categories")),
            2 * column("has_loyalty_card"),
        ]
    )
