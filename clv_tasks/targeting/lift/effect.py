"""Mailed against held-out households, in one campaign or pooled over several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clv_tasks.models.estimation import Z_95

_CAP_SPREADS = 10
_MIN_PURCHASES = 0.1  # keeps the cap above three typical orders, however small the forecast
_MIN_ARM = 5  # households, in one campaign
_MIN_BUYERS = 10  # to be expected in the smaller arms of all campaigns together


@dataclass(frozen=True)
class Effect:
    value: float
    standard_error: float

    @property
    def half_width(self) -> float:
        return Z_95 * self.standard_error

    @property
    def low(self) -> float:
        return self.value - self.half_width

    @property
    def high(self) -> float:
        return self.value + self.half_width


@dataclass(frozen=True)
class _Contrast:
    value: float
    influence: np.ndarray  # each household's part in the error of `value`
    precision: float  # what the design promises. It depends on no outcome.


def spread(forecast: pd.Series, order_value: pd.Series) -> np.ndarray:
    """The rough standard deviation of a household's sales, if its orders come at random."""
    return np.sqrt(np.maximum(forecast, _MIN_PURCHASES * order_value) * order_value).to_numpy()


def plain_difference(households: pd.DataFrame) -> Effect:
    """Extra sales a name, with no cap and no use of the forecast."""
    contrast = _contrast(households, households["sales"].to_numpy(), np.ones(len(households)))
    return Effect(contrast.value, float(np.linalg.norm(contrast.influence)))


def measure_lift(
    campaigns: Sequence[pd.DataFrame], relevance: Sequence[float] | None = None
) -> Effect | None:
    """Extra sales over forecast sales, or None if too few households bought to give an interval.

    Each campaign is compared within itself, so seasons cancel. Campaigns are weighted by design
    and not by their estimated errors, which would favour those whose holdout happened to buy less.
    """
    usable = [
        (households, weight)
        for households, weight in zip(campaigns, relevance or [1] * len(campaigns), strict=True)
        if is_comparable(households)
    ]
    buyers = sum(_smaller_arm(h) * (h["sales"] > 0).mean() for h, _ in usable)
    if buyers < _MIN_BUYERS:
        return None
    contrasts = [_robust_contrast(households) for households, _ in usable]
    shares = np.array([weight for _, weight in usable]) * [c.precision for c in contrasts]
    shares /= shares.sum()
    # A household that is in several campaigns is one cluster.
    clusters, _ = pd.factorize(np.concatenate([households["key"] for households, _ in usable]))
    influence = np.concatenate([s * c.influence for s, c in zip(shares, contrasts, strict=True)])
    error = float(np.linalg.norm(np.bincount(clusters, influence)))
    return Effect(float(shares @ [c.value for c in contrasts]), error) if error else None


def is_comparable(households: pd.DataFrame) -> bool:
    has_forecast = households["forecast"].to_numpy() > 0
    held = households["holdout"].to_numpy()
    return bool(min((has_forecast & held).sum(), (has_forecast & ~held).sum()) >= _MIN_ARM)


def _smaller_arm(households: pd.DataFrame) -> int:
    held = int(households["holdout"].sum())
    return min(held, len(households) - held)


def _robust_contrast(households: pd.DataFrame) -> _Contrast:
    """Scaled and capped, because one wholesale order or refund can outweigh a whole holdout."""
    scale = spread(households["forecast"], households["order_value"])
    forecast = households["forecast"].to_numpy() / scale
    sales = np.clip(households["sales"].to_numpy() / scale, -_CAP_SPREADS, forecast + _CAP_SPREADS)
    return _contrast(households, sales, forecast)


def _contrast(households: pd.DataFrame, sales: np.ndarray, base: np.ndarray) -> _Contrast:
    """The ratio of sales to `base` among the mailed, less that among the held out."""
    held, probability = households["holdout"].to_numpy(), households["probability"].to_numpy()
    value, variance, influence = 0.0, 0.0, np.zeros(len(held))
    for sign, arm, chance in ((1, ~held, probability), (-1, held, 1 - probability)):
        weight = 1 / chance[arm]
        weight /= weight @ base[arm]
        ratio = weight @ sales[arm]
        small_sample = np.sqrt(len(weight) / (len(weight) - 1))
        influence[arm] = sign * weight * (sales[arm] - ratio * base[arm]) * small_sample
        value += sign * ratio
        variance += weight @ weight
    return _Contrast(float(value), influence, 1 / variance)
