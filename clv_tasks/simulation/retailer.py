"""When the simulated customers buy, on their own and because of a catalogue."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from clv_tasks.simulation.population import draw_population

QUARTER_DAYS = 91
_SEASON = np.array([0.85, 0.8, 0.9, 0.95, 1.0, 0.9, 0.8, 0.85, 1.0, 1.15, 1.45, 1.35])
# Gamma(shape, scale) days from a catalogue to its order. A quarter of them come after the month
# is out, and a twelfth after 45 days, so one campaign's effect runs into the next.
_RESPONSE_DELAY = (2, 11)


@dataclass(frozen=True)
class Retailer:
    """Days count from `first_day`. Purchases are frames of `customer`, `day` and `value`."""

    first_day: date
    days: int
    people: pd.DataFrame
    demand: np.ndarray  # the season's weight, summed up to the start of each day
    mail_effect: float  # a catalogue adds this share of a quarter's unprompted purchases

    @classmethod
    def draw(
        cls, customers: int, first_day: date, days: int, mail_effect: float, seed: int
    ) -> "Retailer":
        months = pd.date_range(first_day, periods=days + QUARTER_DAYS).month.to_numpy()
        demand = np.concatenate([[0], np.cumsum(_SEASON[months - 1])])
        people = draw_population(customers, days, np.random.default_rng([seed, 0]))
        return cls(first_day, days, people, demand, mail_effect)

    def dates(self, days: np.ndarray) -> np.ndarray:
        return np.datetime64(self.first_day) + days.astype("timedelta64[D]")

    def unprompted_purchases(self, rng: np.random.Generator) -> pd.DataFrame:
        """A renewal process for each customer, on a clock that runs faster in the high season."""
        people, calendar = self.people, np.arange(len(self.demand))
        shape, rate = people["regularity"].to_numpy(), people["daily_rate"].to_numpy()
        stop = np.interp(np.minimum(people["left_day"], self.days), calendar, self.demand)
        active = np.arange(len(people))
        clock = self.demand[people["joined_day"]]
        customers, clocks = [], []
        while len(active):
            customers.append(active)
            clocks.append(clock)
            clock = clock + rng.gamma(shape[active], 1 / (shape[active] * rate[active]))
            staying = clock < stop[active]
            active, clock = active[staying], clock[staying]
        days = np.searchsorted(self.demand, np.concatenate(clocks), side="right") - 1
        return self._priced(np.concatenate(customers), days, rng)

    def prompted_purchases(
        self, mailed: np.ndarray, day: int, rng: np.random.Generator
    ) -> pd.DataFrame:
        """What a catalogue sent on `day` adds. Those who have left for good add nothing."""
        buyers = np.repeat(mailed, rng.poisson(self._extra_purchases(day)[mailed]))
        days = day + rng.gamma(*_RESPONSE_DELAY, len(buyers)).astype(int)
        return self._priced(buyers[days < self.days], days[days < self.days], rng)

    def true_extra_sales(self, day: int) -> np.ndarray:
        """The net sales that a catalogue sent on `day` would cause, for each customer."""
        kept_value = self.people["order_value"] * (1 - self.people["return_share"])
        return self._extra_purchases(day) * kept_value.to_numpy()

    def _extra_purchases(self, day: int) -> np.ndarray:
        people = self.people
        is_customer = (people["joined_day"] < day) & (day < people["left_day"])
        quarter = people["daily_rate"] * (self.demand[day + QUARTER_DAYS] - self.demand[day])
        return (self.mail_effect * people["responsiveness"] * quarter * is_customer).to_numpy()

    def _priced(
        self, customers: np.ndarray, days: np.ndarray, rng: np.random.Generator
    ) -> pd.DataFrame:
        spread = 0.55
        noise = rng.lognormal(-(spread**2) / 2, spread, len(customers))  # its mean is 1
        value = self.people["order_value"].to_numpy()[customers] * noise
        return pd.DataFrame({"customer": customers, "day": days, "value": value})
