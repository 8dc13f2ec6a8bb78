"""The champion, trained for one date: from a customer's features to their row of the forecast."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import skops.io

from clv_tasks.classifiers.registry import TRUSTED_TYPES
from clv_tasks.models.customer_base import CustomerBaseModel
from clv_tasks.neural.policy import LstmSales
from clv_tasks.neural.sequences import WEEK_COLUMNS
from clv_tasks.targeting.backtest import Trial
from clv_tasks.targeting.blend import Blend
from clv_tasks.targeting.calibration import Calibration
from clv_tasks.targeting.learned import FEATURES, Response, ResponseTimesAmount
from clv_tasks.targeting.margins import margin_rates, overall_margin_rate
from clv_tasks.targeting.policies import POLICIES, Ranker
from clv_tasks.targeting.rules import DEMOGRAPHICS, AdvancedRfm, ByColumn, RfmCells
from clv_tasks.targeting.timeline import BaseScores, Known

FEATURE_COLUMNS = [
    *FEATURES,
    *("x", "t_x", "gross_sales", "returns", "gross_margin", "mailing_cost", "units"),
    *("net_sales_3m", "net_sales_12m", "net_sales_year_ago", "net_sales_two_years_ago"),
    "categories_6m",
]
FILE_NAMES = ("scorer.json", "ranker.skops")
BATCH_ROWS = 200_000
_RANKERS = (AdvancedRfm, Blend, ByColumn, LstmSales, Response, ResponseTimesAmount, RfmCells)
_TRUSTED = [*TRUSTED_TYPES, *(f"{t.__module__}.{t.__name__}" for t in (*_RANKERS, Calibration))]


def attribute_columns(covariates: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys([*DEMOGRAPHICS, *covariates]))


@dataclass(frozen=True)
class Scorer:
    policy: str
    base: BaseScores
    ranker: Ranker
    calibration: Calibration | None
    overall_margin_rate: float
    scale: float = 1.0

    @classmethod
    def fit(cls, policy: str, known: Known, trials: list[Trial], season_factor: float) -> "Scorer":
        """Whichever policy shares the sales out, they add up to the seasonal total."""
        customers = known.today.base.add_to(known.today.customers, lifetime=True)
        ranker, calibration = POLICIES[policy].fit(known), None
        if not POLICIES[policy].predicts_sales:
            windows = [(t.scores[policy], t.outcomes["revenue"].to_numpy(float)) for t in trials]
            calibration = Calibration.fit(windows, ranker.predict(customers))
        margin = overall_margin_rate(customers, known.settings.economics.margin)
        scorer = cls(policy, known.today.base, ranker, calibration, margin)
        unscaled = scorer._forecast(customers)["expected_sales"].sum()
        total = season_factor * customers["expected_net_sales"].sum()
        return replace(scorer, scale=float(total / unscaled) if unscaled > 0 else 0.0)

    @property
    def attributes(self) -> list[str]:
        demographics = DEMOGRAPHICS if isinstance(self.ranker, AdvancedRfm) else ()
        return list(dict.fromkeys([*demographics, *self.base.covariates]))

    @property
    def input_columns(self) -> list[str]:
        weeks = ["customer_id", *WEEK_COLUMNS] if isinstance(self.ranker, LstmSales) else []
        return [*FEATURE_COLUMNS, *self.attributes, *weeks]

    def score(self, customers: pd.DataFrame) -> pd.DataFrame:
        """Each row from that row alone, under the same index."""
        starts = range(0, max(len(customers), 1), BATCH_ROWS)
        batches = (customers.iloc[start : start + BATCH_ROWS] for start in starts)
        return pd.concat(self._forecast(self.base.add_to(b, lifetime=True)) for b in batches)

    def _forecast(self, customers: pd.DataFrame) -> pd.DataFrame:
        predicted = self.ranker.predict(customers)
        margins = margin_rates(customers, self.overall_margin_rate)
        if self.calibration is None:
            predicted = sales = self.scale * predicted
        else:
            sales = self.scale * self.calibration.predict(predicted)
        return customers[["p_alive", "expected_purchases", "expected_order_value"]].assign(
            expected_sales=np.asarray(sales),
            clv=customers["discounted_net_sales"] * margins,
            npv_ecm=customers["npv_ecm"],
            score=POLICIES[self.policy].score(predicted, margins),
            margin_rate=margins,
        )

    def to_files(self) -> dict[str, bytes]:
        """JSON and skops: loading them runs no code from the files."""
        plain = {
            "policy": self.policy,
            "overall_margin_rate": self.overall_margin_rate,
            "scale": self.scale,
            "base": vars(self.base) | {"model": self.base.model.to_dict()},
        }
        return {
            "scorer.json": json.dumps(plain, indent=2).encode(),
            "ranker.skops": skops.io.dumps((self.ranker, self.calibration)),
        }

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> "Scorer":
        plain = json.loads(files["scorer.json"])
        saved = plain.pop("base")
        saved["model"] = CustomerBaseModel.from_dict(saved["model"])
        saved["covariates"] = tuple(saved["covariates"])
        ranker, calibration = skops.io.loads(files["ranker.skops"], trusted=_TRUSTED)
        return cls(base=BaseScores(**saved), ranker=ranker, calibration=calibration, **plain)
