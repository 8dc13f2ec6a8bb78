"""The `lstm` policy: the LSTM's purchases times Gamma/Gamma's order value, less returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from clv_tasks.errors import ClvError
from clv_tasks.neural import extra
from clv_tasks.targeting.timeline import Known, known_in_the_past

if TYPE_CHECKING:
    from clv_tasks.neural.lstm import Lstm
    from clv_tasks.neural.training import Curves


def fit_lstm(known: Known) -> tuple["Lstm", "Curves"]:
    settings, today = known.settings, known.today
    covariates = known_in_the_past(today.base.covariates)  # it learns from past weeks
    return _lstm().fit(today.customers, today.as_of, settings.neural, settings.seed, covariates)


def net_order_value(customers: pd.DataFrame) -> np.ndarray:
    return (customers["expected_order_value"] * (1 - customers["return_rate"])).to_numpy()


@dataclass(frozen=True)
class LstmSales:
    files: dict[str, bytes]  # so that the scorer can be saved and listed without JAX
    horizon_weeks: float

    @classmethod
    def fit(cls, known: Known) -> "LstmSales":
        return cls(fit_lstm(known)[0].to_files(), known.today.base.horizon_weeks)

    def predict(self, customers: pd.DataFrame) -> np.ndarray:
        purchases = _lstm().from_files(self.files).forecast(customers, self.horizon_weeks)
        return purchases.sum(axis=1) * net_order_value(customers)


def _lstm() -> type["Lstm"]:
    if not extra.is_installed():
        raise ClvError(f"The policy `lstm` cannot run. {extra.HOW_TO_INSTALL}")
    from clv_tasks.neural.lstm import Lstm

    return Lstm
