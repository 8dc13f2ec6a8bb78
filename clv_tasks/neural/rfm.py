"""The network of Salehinejad and Rahnamayan (2016): from R, F and M so far to next month's."""

import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import BaseModel

from clv_tasks.config.neural import NeuralSettings
from clv_tasks.errors import NotEnoughData
from clv_tasks.neural import rfm_layers, training
from clv_tasks.neural.rfm_layers import Batch
from clv_tasks.neural.rfm_steps import VARIABLES, Steps

MAX_IDENTITIES = 20_000  # their weights would otherwise grow with the base
STRANGER_SHARE = 0.5  # of training rows, whose identity is hidden
VALIDATION_MONTHS = 2
FORECAST_BATCH_CUSTOMERS = 1024


class Scaling(BaseModel, frozen=True):
    variables: list[str]
    typical_order: float
    means: list[float]
    spreads: list[float]

    @classmethod
    def learn(cls, steps: Steps, variables: list[str]) -> "Scaling":
        latest = steps.values[steps.ends - 1].astype(float)
        typical_order = np.median(latest[:, 2] / latest[:, 1])
        latest[:, 2] /= typical_order
        logs = np.log1p(latest)
        spreads = logs.std(axis=0).clip(min=0.1).tolist()
        means = logs.mean(axis=0).tolist()
        return cls(variables=variables, typical_order=typical_order, means=means, spreads=spreads)

    @property
    def units(self) -> np.ndarray:
        return np.array([1, 1, self.typical_order, 1], np.float32)[: len(self.variables)]

    def batch(self, steps: Steps, rows: np.ndarray, identity: np.ndarray, ahead: int) -> Batch:
        values, is_customer = steps.gather(rows)
        values /= self.units
        inputs = (np.log1p(values) - self.means) / self.spreads
        counted = is_customer[..., None] & (_target_months(len(values), ahead) < 0)
        return Batch(values, inputs, is_customer, identity, counted)


@dataclass(frozen=True)
class RfmNetwork:
    scaling: Scaling
    weights: training.Weights
    known_ids: pd.Index  # row 1 of the identity weights is the first's

    @classmethod
    def fit(
        cls, history: pd.DataFrame, months_ahead: int, settings: NeuralSettings, seed: int = 0
    ) -> tuple["RfmNetwork", training.Curves]:
        """`history` is rows of the history mart, with clumpiness if the settings ask for it."""
        variables = VARIABLES + ["clumpiness"] * settings.clumpiness
        steps, rng = Steps.of(history, variables), np.random.default_rng(seed)
        others, watched = training.split(steps.customer_ids, seed)
        if steps.months <= months_ahead + VALIDATION_MONTHS:
            raise NotEnoughData(
                f"The RFM network needs more than {months_ahead + VALIDATION_MONTHS} months of "
                "orders to learn from."
            )
        # Identity weights can memorise a customer's months, and only later months of the same
        # customers can show it. So the watched ones are trained on, all but their last months.
        everyone = np.concatenate([watched, others])
        known, identity = everyone[:MAX_IDENTITIES], np.zeros(len(everyone), np.int32)
        identity[known] = np.arange(1, len(known) + 1)
        is_watched = np.isin(np.arange(len(everyone)), watched)
        is_late = _target_months(steps.months, months_ahead) >= -VALIDATION_MONTHS
        scaling = Scaling.learn(steps, variables)

        def lesson(rows: np.ndarray) -> Batch:
            shown = identity[rows] * (rng.random(len(rows)) > STRANGER_SHARE)
            batch = scaling.batch(steps, rows, shown, months_ahead)
            return batch._replace(counted=batch.counted & ~(is_late & is_watched[rows, None]))

        exam = scaling.batch(steps, watched, identity[watched], months_ahead)
        sizes = len(variables), months_ahead, len(known), settings.hidden_units
        weights, curves = training.train(
            f"RFM network at {history['as_of_date'].max():%Y-%m-%d}",
            rfm_layers.loss,
            rfm_layers.initial_weights(*sizes, rng),
            map(lesson, training.shuffled_batches(everyone, settings.batch_customers, rng)),
            exam._replace(counted=exam.counted & is_late),
            settings,
        )
        return cls(scaling, weights, steps.customer_ids[known]), curves

    def forecast(self, history: pd.DataFrame) -> pd.DataFrame:
        """The variables of each customer, for each of `months_ahead` from the last date."""
        variables, ahead = self.scaling.variables, len(self.weights["output_bias"])
        steps = Steps.of(history, variables)
        ids = steps.customer_ids
        identity = self.known_ids.get_indexer(ids) + 1
        predicted = np.empty((len(ids), ahead, len(variables)))
        for rows in training.filled_batches(len(ids), FORECAST_BATCH_CUSTOMERS):
            batch = self.scaling.batch(steps, rows, identity[rows], ahead)
            predicted[rows] = rfm_layers.predict(self.weights, batch) * self.scaling.units
        keys = {"customer_id": ids, "months_ahead": range(1, ahead + 1)}
        index = pd.MultiIndex.from_product(keys.values(), names=keys)
        return pd.DataFrame(predicted.reshape(len(index), -1), index, variables).reset_index()

    def to_files(self) -> dict[str, bytes]:
        """The identity weights are a table by customer_id, so that `clv forget` finds them."""
        shared = dict(self.weights)
        identities = pd.DataFrame(shared.pop("identity")[1:]).add_prefix("unit_")
        table = identities.assign(customer_id=self.known_ids).to_parquet(index=False)
        return {
            "rfm.json": self.scaling.model_dump_json(indent=2).encode(),
            "rfm.npz": training.weights_to_bytes(shared),
            "rfm_identities.parquet": table,
        }

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> "RfmNetwork":
        table = pd.read_parquet(io.BytesIO(files["rfm_identities.parquet"]))
        ids = pd.Index(table.pop("customer_id"))
        identity = np.pad(table.to_numpy(np.float32), [(1, 0), (0, 0)])
        weights = training.weights_from_bytes(files["rfm.npz"]) | {"identity": identity}
        return cls(Scaling.model_validate_json(files["rfm.json"]), weights, ids)


def _target_months(months: int, ahead: int) -> np.ndarray:
    """Months × 1 × months ahead: when each target falls. The last month on record is -1."""
    return np.arange(-months, 0)[:, None, None] + np.arange(1, ahead + 1)
