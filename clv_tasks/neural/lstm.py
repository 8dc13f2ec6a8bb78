"""The LSTM of Valendin et al. (2022): from a customer's weeks so far to next week's purchases."""

import math
from dataclasses import dataclass, replace
from datetime import date
from itertools import cycle

import numpy as np
import pandas as pd
from pydantic import BaseModel

from clv_tasks.config.neural import NeuralSettings
from clv_tasks.errors import NotEnoughData
from clv_tasks.models.arguments import InvalidArgument
from clv_tasks.neural import lstm_layers, training
from clv_tasks.neural.covariates import WEEKS_OF_YEAR, Calendar, Statics
from clv_tasks.neural.lstm_layers import Batch
from clv_tasks.neural.sequences import MAX_WEEKS, WEEK_COLUMNS, as_counts
from clv_tasks.targeting.ranking import seeded_draw

MIN_WEEKS = 4
MAILING_CYCLE_WEEKS = 13
FUTURES_PER_BATCH = 8192


class Setup(BaseModel, frozen=True):
    """All but the weights."""

    calendar: Calendar
    statics: Statics
    reads_mailings: bool
    futures: int
    seed: int

    def batch(self, customers: "_Rows", rows: np.ndarray, calendar: np.ndarray) -> Batch:
        counts, mailings = (as_counts(weeks[rows], len(calendar)).T for weeks in customers.weeks)
        mailings = mailings.clip(min=0) * np.float32(self.reads_mailings)
        return Batch(counts, mailings, calendar, customers.statics[rows])


@dataclass(frozen=True)
class _Rows:
    weeks: np.ndarray  # the strings of WEEK_COLUMNS
    statics: np.ndarray

    @classmethod
    def of(cls, customers: pd.DataFrame, statics: Statics) -> "_Rows":
        if absent := [name for name in WEEK_COLUMNS if name not in customers]:
            raise InvalidArgument(f"The customers lack {absent[0]}. Add it with `with_weeks`.")
        return cls(customers[WEEK_COLUMNS].to_numpy().T, statics.read(customers))


@dataclass(frozen=True)
class Lstm:
    setup: Setup
    weights: training.Weights

    @classmethod
    def fit(
        cls,
        customers: pd.DataFrame,
        as_of: date,
        settings: NeuralSettings,
        seed: int = 0,
        covariates: tuple[str, ...] = (),
    ) -> tuple["Lstm", training.Curves]:
        """`customers` has customer_id, WEEK_COLUMNS as of that date, and the `covariates`."""
        learners, held_out = training.split(customers["customer_id"], seed)
        statics = Statics.learn(customers[list(covariates)])
        rows = _Rows.of(customers, statics)
        weeks = max(map(len, rows.weeks[0]))
        if weeks < MIN_WEEKS:
            raise NotEnoughData(f"The LSTM needs {MIN_WEEKS} weeks of orders, and has {weeks}.")
        setup = Setup(
            calendar=Calendar(as_of, weeks > WEEKS_OF_YEAR, settings.events),
            statics=statics,
            reads_mailings=settings.mailings,
            futures=settings.futures,
            seed=seed,
        )
        past, rng = range(-weeks, 0), np.random.default_rng(seed)
        calendar = setup.calendar.read(past)
        validation = setup.batch(rows, held_out, calendar)
        drawn = training.shuffled_batches(learners, settings.batch_customers, rng)
        # With the season hidden from every other batch, customers' own histories must explain
        # what they can. Otherwise a cohort's youth is learned as last year's spring.
        calendars = cycle([calendar, replace(setup.calendar, has_season=False).read(past)])
        weights, curves = training.train(
            f"LSTM at {as_of}",
            lstm_layers.loss,
            lstm_layers.initial_weights(validation, settings.hidden_units, rng),
            (setup.batch(rows, chosen, next(calendars)) for chosen in drawn),
            validation,
            settings,
        )
        return cls(setup, weights), curves

    def forecast(
        self, customers: pd.DataFrame, weeks: float, planned_mailings: np.ndarray | None = None
    ) -> np.ndarray:
        """Expected purchases, customers × weeks. A last part-week counts in proportion.

        `planned_mailings` has the same shape. Without it, each customer goes on being mailed as
        in their last 13 weeks.
        """
        setup, ahead = self.setup, np.arange(math.ceil(weeks))
        shape = len(customers), len(ahead)
        if planned_mailings is not None and planned_mailings.shape != shape:
            raise InvalidArgument(f"planned_mailings must be customers × weeks, which is {shape}.")
        rows = _Rows.of(customers, setup.statics)
        calendar = setup.calendar.read(range(-MAX_WEEKS, len(ahead)))
        keys = (seeded_draw(customers["customer_id"], setup.seed) * 2**32).astype(np.uint32)
        evenly = np.tile(np.arange(setup.futures) / setup.futures, (len(ahead), 1))
        strata = np.random.default_rng(setup.seed).permuted(evenly, axis=1)

        expected = np.empty(shape, np.float32)
        for chosen in training.filled_batches(len(customers), FUTURES_PER_BATCH // setup.futures):
            batch = setup.batch(rows, chosen, calendar[:MAX_WEEKS])
            plan = batch.mailings[ahead % MAILING_CYCLE_WEEKS - MAILING_CYCLE_WEEKS]
            if planned_mailings is not None:
                plan = planned_mailings[chosen].T
            batch = batch._replace(mailings=np.vstack([batch.mailings, plan]), calendar=calendar)
            expected[chosen] = lstm_layers.simulate(self.weights, batch, strata, keys[chosen]).T
        expected *= np.minimum(weeks - ahead, 1)
        return expected

    def to_files(self) -> dict[str, bytes]:
        return {
            "lstm.json": self.setup.model_dump_json(indent=2).encode(),
            "lstm.npz": training.weights_to_bytes(self.weights),
        }

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> "Lstm":
        setup = Setup.model_validate_json(files["lstm.json"])
        return cls(setup, training.weights_from_bytes(files["lstm.npz"]))
