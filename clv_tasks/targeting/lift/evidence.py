"""From the assumption to the measurement, as randomised campaigns accumulate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from clv_tasks.config.lift import LiftSettings
from clv_tasks.models.estimation import Z_95
from clv_tasks.targeting.lift.campaign import Campaign
from clv_tasks.targeting.lift.effect import Effect, measure_lift, spread
from clv_tasks.targeting.lift.estimate import Lift
from clv_tasks.windows import DAYS_PER_MONTH

_MIN_ASSUMPTION_WIDTH = 0.10  # a low guess is no surer than a high one
_SEGMENTS = 3
_SEGMENT_P_VALUE = 0.01  # strict, because the question is asked again every month


@dataclass(frozen=True)
class Evidence:
    lift: Lift
    assumption: Effect
    measured: Effect | None  # the campaigns alone


def weigh_evidence(
    campaigns: Sequence[Campaign], assumed_lift: float, settings: LiftSettings
) -> Evidence:
    """The assumption is a normal prior, and the pooled campaigns update it."""
    width = settings.assumption_width or max(assumed_lift, _MIN_ASSUMPTION_WIDTH)
    prior = Effect(assumed_lift, width / Z_95)
    frames = [campaign.households for campaign in campaigns]
    relevance = recency_weights(campaigns, settings)
    measured = measure_lift(frames, relevance)
    if measured is None:
        return Evidence(Lift(prior.value, prior.low, prior.high, "assumed"), prior, None)

    weight = prior.standard_error**2 / (prior.standard_error**2 + measured.standard_error**2)
    blend = Effect(
        weight * measured.value + (1 - weight) * prior.value,
        measured.standard_error * weight**0.5,
    )
    edges, offsets = _segments(frames, relevance)
    values = tuple(blend.value + offset for offset in offsets)
    lift = Lift(blend.value, blend.low, blend.high, "measured", weight, edges, values)
    return Evidence(lift, prior, measured)


def recency_weights(campaigns: Sequence[Campaign], settings: LiftSettings) -> list[float]:
    """Catalogues and customers change, so a campaign counts half after each half-life."""
    newest = max((campaign.mail_date.toordinal() for campaign in campaigns), default=0)
    half_life_days = settings.half_life_months * DAYS_PER_MONTH
    return [0.5 ** ((newest - c.mail_date.toordinal()) / half_life_days) for c in campaigns]


def _segments(
    campaigns: list[pd.DataFrame], relevance: list[float]
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Edges in expected sales, and how far each segment's lift lies from the overall one.

    Both are empty unless Cochran's Q shows a difference. The offsets are then shrunk by the part
    of their variance that is noise (DerSimonian and Laird).
    """
    edges = np.quantile(
        np.concatenate([c["forecast"] for c in campaigns]),
        np.arange(1, _SEGMENTS) / _SEGMENTS,
        weights=np.concatenate(  # so that the segments hold about equal evidence
            [c["forecast"] / spread(c["forecast"], c["order_value"]) for c in campaigns]
        ),
        method="inverted_cdf",
    )
    labels = [np.searchsorted(edges, c["forecast"], side="right") for c in campaigns]
    effects = []
    for segment in range(_SEGMENTS):
        parts = [c[label == segment] for c, label in zip(campaigns, labels, strict=True)]
        effect = measure_lift(parts, relevance)
        if effect is None:
            return (), ()
        effects.append(effect)

    values = np.array([effect.value for effect in effects])
    precision = np.array([effect.standard_error for effect in effects]) ** -2
    gaps = values - np.average(values, weights=precision)
    q = precision @ gaps**2
    if chdtrc(_SEGMENTS - 1, q) > _SEGMENT_P_VALUE:
        return (), ()
    between = (q - _SEGMENTS + 1) / (precision.sum() - precision @ precision / precision.sum())
    return tuple(edges.tolist()), tuple((gaps * between / (between + 1 / precision)).tolist())
