"""Monthly snapshots of the customers, and the one place that says what was known on a date."""

from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from clv_tasks.config.settings import Settings
from clv_tasks.errors import NotEnoughData
from clv_tasks.models.customer_base import CustomerBaseModel
from clv_tasks.neural.sequences import with_weeks
from clv_tasks.windows import DAYS_PER_MONTH, add_months, horizon_weeks, months_between

OUTCOME_COLUMNS = [
    "outcome_net_sales",
    "outcome_gross_sales",
    "outcome_purchases",
    "outcome_margin",
    "was_mailed",
]
MIN_BUYERS = 20  # in a window, to learn from it or be judged on it


def known_in_the_past(covariates: tuple[str, ...]) -> tuple[str, ...]:
    """Two attributes are undated and changed by buying, so they would give the outcome away."""
    return tuple(name for name in covariates if name not in ("loyalty_card", "share_of_wallet"))


@dataclass(frozen=True)
class BaseScores:
    """Pareto/NBD × Gamma/Gamma as fitted on one date, with all that it needs to score."""

    model: CustomerBaseModel
    covariates: tuple[str, ...]
    horizon_weeks: float
    annual_discount_rate: float

    def add_to(self, customers: pd.DataFrame, lifetime: bool = False) -> pd.DataFrame:
        """`lifetime` adds the discounted values, which cost more than all the rest."""
        scores = self.model.score(
            customers,
            self.horizon_weeks,
            self.annual_discount_rate if lifetime else None,
            customers[list(self.covariates)] if self.covariates else None,
        )
        return customers.assign(**dict(scores.items()))


@dataclass(frozen=True)
class Snapshot:
    as_of: date
    window_end: date  # the first day after the horizon
    history_months: float  # how much of the log stood behind it
    base: BaseScores
    customers: pd.DataFrame  # features, attributes, base scores and outcomes

    @property
    def buyers(self) -> int:
        return int((self.customers["outcome_net_sales"] > 0).sum())


@dataclass(frozen=True, eq=False)
class Known:
    """All that a policy may see on one date."""

    today: Snapshot  # without outcomes
    closed: tuple[Snapshot, ...]  # oldest first; their windows had ended by today
    settings: Settings

    @property
    def with_buyers(self) -> list[Snapshot]:
        """The closed windows, less any dead season, from which a ranking could learn nothing."""
        return [snapshot for snapshot in self.closed if snapshot.buyers >= MIN_BUYERS]

    def months_before(self, snapshot: Snapshot) -> int:
        return months_between(snapshot.as_of, self.today.as_of)


@dataclass(frozen=True)
class Timeline:
    snapshots: tuple[Snapshot, ...]  # oldest first, ending with the run's as-of date
    settings: Settings
    events: pd.DataFrame | None = None  # dated purchases and mailings, which the LSTM reads

    @classmethod
    def build(
        cls,
        history: pd.DataFrame,
        attributes: pd.DataFrame,
        model_today: CustomerBaseModel,
        first_order: date,
        settings: Settings,
    ) -> "Timeline":
        """Refit the customer model at each past date. A date with too little data is left out."""
        sampled = history[["customer_id"]].drop_duplicates()
        attributes = sampled.merge(attributes, on="customer_id")
        last_day = history["as_of_date"].max()
        snapshots = []
        for day, rows in history.groupby("as_of_date"):
            customers = rows.merge(attributes, on="customer_id", how="left", sort=True)
            model = model_today if day == last_day else None
            try:
                snapshots.append(_snapshot(day.date(), customers, model, first_order, settings))
            except NotEnoughData:
                continue
        return cls(tuple(snapshots), settings)

    @property
    def today(self) -> Known:
        return self.known_at(self.snapshots[-1])

    def closed_by(self, day: date) -> tuple[Snapshot, ...]:
        """On 1 July with a three-month horizon, the newest closed snapshot is 1 April's."""
        return tuple(snapshot for snapshot in self.snapshots if snapshot.window_end <= day)

    def known_at(self, snapshot: Snapshot) -> Known:
        customers = snapshot.customers.drop(columns=OUTCOME_COLUMNS)
        if self.events is not None:
            customers = with_weeks(customers, self.events, snapshot.as_of)
        return Known(
            today=replace(snapshot, customers=customers),
            closed=self.closed_by(snapshot.as_of),
            settings=self.settings,
        )


def _snapshot(
    as_of: date,
    customers: pd.DataFrame,
    model: CustomerBaseModel | None,
    first_order: date,
    settings: Settings,
) -> Snapshot:
    covariates = settings.models.covariates
    if model is None:
        covariates = known_in_the_past(covariates)
        given = customers[list(covariates)] if covariates else None
        model = CustomerBaseModel.fit(customers, given, settings.models.ridge)
    months = settings.horizon_months
    base = BaseScores(
        model, covariates, horizon_weeks(as_of, months), settings.economics.annual_discount_rate
    )
    history_months = (as_of - first_order).days / DAYS_PER_MONTH
    return Snapshot(as_of, add_months(as_of, months), history_months, base, base.add_to(customers))
