"""Tests that the user ran before this tool: they have a holdout, but no stored forecast."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from datetime import date

import numpy as np
import pandas as pd

from clv_tasks.targeting.level import total_at
from clv_tasks.targeting.season import RepeatSales
from clv_tasks.targeting.timeline import Snapshot

_MAX_IMBALANCE_Z = 4  # a random draw goes beyond this about once in 16,000 comparisons
_BALANCED_COLUMNS = ["days_since_last_purchase", "purchases", "gross_sales", "tenure_weeks"]


def snapshots_needed(mail_dates: Iterable[date], snapshot_dates: Sequence[date]) -> list[date]:
    """The last one on or before each test."""
    positions = {bisect_right(snapshot_dates, day) - 1 for day in mail_dates}
    return [snapshot_dates[position] for position in sorted(positions) if position >= 0]


def forecast_as_of(
    mail_date: date, features: pd.DataFrame, snapshots: Sequence[Snapshot], sales: RepeatSales
) -> pd.DataFrame:
    """`features` as they stood on the mail date, scored by the model and season known then.

    A test older than every snapshot borrows the oldest one's parameters. They describe the whole
    base, so they favour neither arm.
    """
    snapshot = next((s for s in reversed(snapshots) if s.as_of <= mail_date), snapshots[0])
    scores = snapshot.base.add_to(features)
    return scores[["expected_order_value"]].assign(
        expected_sales=total_at(snapshot, sales).factor * scores["expected_net_sales"]
    )


def looks_random(customers: pd.DataFrame) -> bool:
    """False if the two arms differed before the mailing by more than chance allows.

    A `holdout` column that marks the names left over, and not a draw, would otherwise credit
    the mail with the whole gap between good and poor customers. Ranks keep outliers out of it.
    """
    holdout = customers["holdout"]
    held, total = int(holdout.sum()), len(holdout)
    if held in (0, total):
        return False
    ranks = customers[_BALANCED_COLUMNS].rank()
    gap = ranks[holdout].mean() - ranks[~holdout].mean()
    standard_error = ranks.std() * np.sqrt(1 / held + 1 / (total - held))
    return not ((gap.abs() > _MAX_IMBALANCE_Z * standard_error) & (standard_error > 0)).any()
