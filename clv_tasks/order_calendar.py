"""Finds the days of an order log that look like missing data, not like quiet trade."""

from datetime import date

import numpy as np
import pandas as pd

_TAIL_DAYS = 60
_USUAL_WEEKS = 4
# With fewer customers than this expected over a stretch, an empty one can be chance.
_TELLING_CUSTOMERS = 30


def every_day(order_days: pd.DataFrame, as_of: date) -> pd.DataFrame:
    """A row for each day from the first order to the eve of `as_of`, zero where none was placed."""
    by_day = order_days.set_index("order_date")
    days = pd.date_range(by_day.index.min(), as_of, inclusive="left")
    return by_day.reindex(days, fill_value=0)


def nearly_empty_tail(customers: pd.Series, share: float) -> pd.Series:
    """True for the closing stretch of days that each have under `share` of the usual customers.

    One such day is an export made in the morning, so it takes two.
    """
    counts = customers.to_numpy(dtype=float)
    flags = pd.Series(False, index=customers.index)
    for start in range(max(len(counts) - _TAIL_DAYS, 7 * _USUAL_WEEKS), len(counts) - 1):
        usual, actual = _usual_from(counts, start), counts[start:]
        trading = usual > 0
        is_thin = trading[0] and (actual[trading] < share * usual[trading]).all()
        is_telling = trading.sum() >= 2 and usual.sum() >= _TELLING_CUSTOMERS
        # A small shop's days are too noisy to judge one by one, so its stretch is judged whole.
        is_sparse = actual[0] == 0 and actual.sum() < share * usual.sum() / 4
        if is_telling and (is_thin or is_sparse):
            flags.iloc[start:] = True
            break
    return flags


def _usual_from(counts: np.ndarray, start: int) -> np.ndarray:
    """The same weekday in the weeks before `start` or, if lower, the same day a year earlier."""
    by_weekday = np.median(counts[start - 7 * _USUAL_WEEKS : start].reshape(-1, 7), axis=0)
    usual = np.resize(by_weekday, len(counts) - start)
    if start >= 364:  # 52 weeks: a lull that comes every year is a season
        usual = np.minimum(usual, counts[start - 364 : -364])
    return usual


def long_gaps(customers: pd.Series, max_gap_days: int) -> pd.Series:
    """For each day inside an overlong gap, that gap's dates as text. Null on other days."""
    active = customers[customers > 0]
    gaps = pd.Series(None, index=customers.index, dtype=object)
    one_day = pd.Timedelta(days=1)
    empty_days = active.index.to_series().diff().dt.days - 1
    for end, days in empty_days[empty_days > max_gap_days].items():
        first, last = end - days * one_day, end - one_day
        if customers.median() * days >= _TELLING_CUSTOMERS:
            gaps[first:last] = f"{first:%Y-%m-%d} to {last:%Y-%m-%d}"
    return gaps
