"""What the LSTM reads beside a customer's weeks: the calendar, and their attributes."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from clv_tasks.models.attributes import Attribute, learn_attributes, read_attributes
from clv_tasks.neural.sequences import week_numbers

WEEKS_OF_YEAR = 52
HARMONICS = 4


@dataclass(frozen=True)
class Calendar:
    as_of: date
    has_season: bool  # in under a year, the season cannot be told from customers' ageing
    events: dict[str, tuple[date, ...]]

    def read(self, weeks: range) -> np.ndarray:
        """A row for each week. Week 0 starts on `as_of`."""
        middles = pd.Timestamp(self.as_of) + pd.to_timedelta(7 * np.array(weeks) + 3, "D")
        through_year = (middles.dayofyear.to_numpy() - 0.5) / 366
        # The waves let neighbouring weeks share evidence. The flags catch a one-week shutdown.
        angles = 2 * np.pi * np.outer(through_year, np.arange(1, HARMONICS + 1))
        flags = np.eye(WEEKS_OF_YEAR)[(through_year * WEEKS_OF_YEAR).astype(int)]
        season = np.hstack([np.sin(angles), np.cos(angles), flags]) * self.has_season
        events = [
            np.isin(weeks, week_numbers(pd.Series(days, dtype="datetime64[s]"), self.as_of))
            for _, days in sorted(self.events.items())
        ]
        return np.column_stack([season, *events]).astype(np.float32)


@dataclass(frozen=True)
class Statics:
    """Customers' attributes as standardised numbers, with a flag for each level of a category."""

    attributes: tuple[Attribute, ...]
    means: dict[str, float]
    spreads: dict[str, float]

    @classmethod
    def learn(cls, frame: pd.DataFrame) -> "Statics":
        attributes = learn_attributes(frame)
        numbers = _numbers(attributes, frame)
        return cls(attributes, numbers.mean().to_dict(), numbers.std().to_dict())

    def read(self, customers: pd.DataFrame) -> np.ndarray:
        numbers = _numbers(self.attributes, customers).reindex(columns=self.means, fill_value=0)
        spreads = [self.spreads[name] for name in self.means]
        return ((numbers.to_numpy(float) - list(self.means.values())) / spreads).astype(np.float32)


def _numbers(attributes: tuple[Attribute, ...], frame: pd.DataFrame) -> Any:
    if not attributes:
        return pd.DataFrame(index=frame.index)
    return pd.get_dummies(read_attributes(attributes, frame), prefix_sep="=").astype(float)
