"""What the models expect beside what happened, as tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betainc, ndtr

from clv_tasks.errors import NotEnoughData
from clv_tasks.models.arguments import Floats, columns, require_positive
from clv_tasks.models.gamma_gamma import MIN_BUYERS, GammaGamma, orders
from clv_tasks.models.rows import sorted_groups
from clv_tasks.models.sample import PurchaseModel, Sample

FREQUENCY_DRAWS = 500_000
INDEPENDENCE_ROWS = 50_000


def frequency_counts(
    model: PurchaseModel,
    x: ArrayLike,
    T: ArrayLike,
    covariates: Any = None,
    *,
    top: int = 7,
    seed: int = 0,
) -> pd.DataFrame:
    """Customers with 0, 1, … and `top` or more repeat purchases, observed and expected.

    The expected counts come from simulating new customers up to the same ages.
    """
    counts, ages = columns(x=x, T=T)
    sample = Sample.of([ages], covariates)
    copies, zeros = FREQUENCY_DRAWS // len(sample.rows), np.zeros(len(sample.rows))
    newcomers = model.customers(zeros, zeros, zeros, sample.covariates())
    who = np.tile(np.arange(len(zeros)), copies)
    drawn = newcomers.simulate(ages[sample.rows][who], who, np.random.default_rng(seed))
    return pd.DataFrame(
        {
            "repeat_purchases": _labels(top),
            "observed": _by_count(counts, top),
            "expected": _by_count(drawn, top, sample.weights[who] / copies),
        }
    )


def tracking(
    model: PurchaseModel,
    T: ArrayLike,
    actual: ArrayLike,
    covariates: Any = None,
    *,
    period: float = 1.0,
    periods_ahead: int = 0,
) -> pd.DataFrame:
    """Repeat purchases in each period, expected from the customers' dates of birth alone.

    `actual` counts them in consecutive periods, of which the last `periods_ahead` come after the
    end of observation. `time` is each period's end, counted from the end of observation.
    """
    require_positive(period=period)
    (ages,), (counted,) = columns(T=T), columns(actual=actual)
    sample = Sample.of([ages], covariates)
    times = (np.arange(-len(counted), 1) + periods_ahead) * period
    then = np.maximum(times[:, None] + ages[sample.rows], 0)
    if covariates is None:  # one newcomer stands for everyone
        which, horizons = pd.factorize(then.ravel().round(9))
        so_far = model.customers(0, 0, 0).expected_purchases(horizons)[which].reshape(then.shape)
    else:
        newcomers = model.customers(0, 0, 0, sample.covariates())
        so_far = np.array([newcomers.expected_purchases(horizons) for horizons in then])
    expected = np.diff(so_far @ sample.weights)
    return pd.DataFrame({"time": times[1:], "actual": counted, "expected": expected})


def holdout_by_frequency(
    x: ArrayLike, expected: ArrayLike, actual: ArrayLike, *, top: int = 7
) -> pd.DataFrame:
    """Mean purchases in a later window, by repeat purchases before it. Empty groups are omitted."""
    counts, forecasts, outcomes = columns(x=x, expected=expected, actual=actual)
    customers = _by_count(counts, top)
    table = pd.DataFrame({"repeat_purchases": _labels(top), "customers": customers})
    for name, values in (("actual", outcomes), ("expected", forecasts)):
        table[name] = _by_count(counts, top, values) / np.maximum(customers, 1)
    return table[customers > 0].reset_index(drop=True)


@dataclass(frozen=True)
class Independence:
    customers: int
    pearson: float  # of orders with mean value: the figure that papers quote
    correlation: float  # of log orders with the mean value's percentile under the model
    p_value: float

    @property
    def is_doubtful(self) -> bool:
        """In a large base any trace is significant, so the size has to matter too."""
        return self.p_value < 0.01 and abs(self.correlation) > 0.1


def spend_independence(
    model: GammaGamma, n_orders: ArrayLike, mean_value: ArrayLike
) -> Independence:
    """Gamma/Gamma assumes that how much customers spend says nothing of how often they buy.

    One large customer can decide a plain correlation, and a rank correlation is biased, because
    the mean of a few orders is more skewed than that of many. A percentile has neither fault.
    """
    n, value = orders(n_orders, mean_value)
    order, _ = sorted_groups([n, value])
    order = order[n[order] > 0]
    if len(order) > INDEPENDENCE_ROWS:
        order = order[np.linspace(0, len(order) - 1, INDEPENDENCE_ROWS).astype(np.intp)]
    n, value = n[order], value[order]
    if len(n) < MIN_BUYERS or np.ptp(n) == 0:
        raise NotEnoughData(
            f"The check needs {MIN_BUYERS} customers with orders, and not all with the same number."
        )
    if np.ptp(value) <= 1e-9 * value.max():  # one price for everyone depends on nothing
        return Independence(len(n), 0.0, 0.0, 1.0)
    percentile = betainc(model.p * n, model.q, n * value / (n * value + model.gamma))
    correlation = float(np.corrcoef(np.log(n), percentile)[0, 1])
    p_value = float(2 * ndtr(-abs(correlation) * np.sqrt(len(n) - 1)))
    return Independence(len(n), float(np.corrcoef(n, value)[0, 1]), correlation, p_value)


def _labels(top: int) -> list[str]:
    return [*map(str, range(top)), f"{top}+"]


def _by_count(counts: Floats, top: int, weights: Floats | None = None) -> Any:
    return np.bincount(np.minimum(counts, top).astype(np.intp), weights, minlength=top + 1)
