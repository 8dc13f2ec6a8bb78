"""Every way of ranking customers, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
import pandas as pd

from clv_tasks.classifiers.registry import LABELS
from clv_tasks.config.targeting import TargetingSettings
from clv_tasks.neural.policy import LstmSales
from clv_tasks.targeting.blend import Blend
from clv_tasks.targeting.learned import ResponseTimesAmount, fit_response
from clv_tasks.targeting.rules import AdvancedRfm, ByColumn, RfmCells
from clv_tasks.targeting.timeline import Known

DEFAULT_POLICY = "forecast"
SHORT_HISTORY_POLICY = "pareto_nbd"


class Ranker(Protocol):
    def predict(self, customers: pd.DataFrame) -> np.ndarray:
        """A score for each row, from that row alone. Higher is mailed first."""


@dataclass(frozen=True)
class Policy:
    label: str
    fit: Callable[[Known], Ranker]
    predicts_sales: bool = False  # its scores are in proportion to sales, so need only a level
    on_request: bool = False  # backtested only when clv.yml names it

    def score(self, predicted: np.ndarray, margin_rates: np.ndarray) -> np.ndarray:
        """A forecast of sales ranks by the margin on them."""
        return predicted * margin_rates if self.predicts_sales else predicted


POLICIES = {
    "forecast": Policy("Seasonal forecast", Blend.fit, predicts_sales=True),
    "pareto_nbd": Policy(
        "Pareto/NBD × Gamma/Gamma", lambda _: ByColumn("expected_net_sales"), predicts_sales=True
    ),
    "npv_ecm": Policy("NPV of expected contribution margin", lambda _: ByColumn("npv_ecm")),
    "rfm": Policy("RFM cells", RfmCells.fit),
    "advanced_rfm": Policy("Advanced RFM", AdvancedRfm.fit),
    "past_value": Policy("Past customer value", lambda _: ByColumn("gross_margin")),
    **{
        name: Policy(
            label, partial(fit_response, name), on_request=name not in ("logistic", "cart")
        )
        for name, label in LABELS.items()
    },
    **{
        f"{name}_amount": Policy(f"{LABELS[name]} × amount", partial(ResponseTimesAmount.fit, name))
        for name in ("logistic", "cart")
    },
    "lstm": Policy("LSTM × Gamma/Gamma", LstmSales.fit, predicts_sales=True, on_request=True),
}


def contenders(settings: TargetingSettings) -> list[str]:
    asked_for = {settings.policy, *settings.extra_policies}
    return [name for name, policy in POLICIES.items() if not policy.on_request or name in asked_for]
