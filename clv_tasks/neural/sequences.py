"""A customer's weeks as one string with a digit for each, such as "1001020".

It runs from the week of their first purchase to the last week before the as-of date. A history
then travels in its customer's row, and becomes an array only for the batch that needs it.
"""

from datetime import date

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

MAX_WEEKS = 156
MAX_COUNT = 7  # a purchase is a customer-day
WEEK_COLUMNS = ["weekly_purchases", "weekly_mailings"]
BEFORE_FIRST_PURCHASE = -1
_BLOCK_ROWS = 10_000


def with_weeks(customers: pd.DataFrame, events: pd.DataFrame, as_of: date) -> pd.DataFrame:
    """Adds WEEK_COLUMNS, from rows of customer_id, date, purchases and mailings.

    Nothing on or after `as_of` counts. Weekly rows will do if their weeks end at `as_of`.
    """
    row = pd.Index(customers["customer_id"]).get_indexer(events["customer_id"])
    week = week_numbers(events["date"], as_of)
    lengths = np.zeros(len(customers), int)
    bought = (row >= 0) & (events["purchases"].to_numpy() > 0)
    np.maximum.at(lengths, row[bought], np.minimum(-week[bought], MAX_WEEKS))

    kept = (row >= 0) & (week >= -MAX_WEEKS) & (week < 0)
    cells, shape = (row[kept], week[kept] + MAX_WEEKS), (len(customers), MAX_WEEKS)
    columns = {}
    for name, source in zip(WEEK_COLUMNS, ("purchases", "mailings"), strict=True):
        counts = coo_array((events[source].to_numpy(np.int32)[kept], cells), shape)
        columns[name] = pd.array(_as_digits(counts, lengths), "string[pyarrow]")
    return customers.assign(**columns)


def week_numbers(days: pd.Series, as_of: date) -> np.ndarray:
    """Week 0 starts on `as_of`, and week -1 ends the day before."""
    return (days - pd.Timestamp(as_of)).dt.days.to_numpy() // 7


def as_counts(histories: np.ndarray, weeks: int) -> np.ndarray:
    """Customers × their last `weeks` weeks."""
    filler = chr(ord("0") + BEFORE_FIRST_PURCHASE)
    text = "".join(history[-weeks:].rjust(weeks, filler) for history in histories)
    return np.frombuffer(text.encode(), np.int8).reshape(-1, weeks) - ord("0")


def _as_digits(counts: coo_array, lengths: np.ndarray) -> list[str]:
    by_row, histories = counts.tocsr(), []
    for start in range(0, len(lengths), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        digits = (by_row[block].toarray().clip(max=MAX_COUNT) + ord("0")).astype(np.uint8)
        for line, length in zip(digits, lengths[block], strict=True):
            histories.append(line[MAX_WEEKS - length :].tobytes().decode())
    return histories
