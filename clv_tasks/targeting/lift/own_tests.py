"""Tests that the user ran before this tool: they have a holdout, but no stored forecast."""

from collections.abc import Iterable, Sequence
from datetime import date

import numpy as np
import pandas as pd

from clv_tasks.targeting.season import Window, season_at
from clv_tasks.targeting.timeline import Snapshot

_MAX_IMBALANCE_Z = 4  # a random draw goes beyond this about once in 16,000 comparisons
_BALANCED_COLUMNS = ["days_since_last_purchase", "purchases", "gross_sales", "tenure_weeks"]


def snapshots_needed(mail_dates: Iterable[date], snapshot_dates: Sequence[date]) -> list[date]:
    """The last before each test, the same month of earlier years for its season, and today's."""
    needed = {snapshot_dates[-1]}
    for mail_date in mail_dates:
        before = [day for day in snapshot_dates if day <= mail_date]
        needed.update(before[::-12])
    return sorted(needed)


def forecast_as_of(
    mail_date: date, features: pd.DataFrame, snapshots: Sequence[Snapshot]
) -> pd.DataFrame:
    """`features` as they stood on the mail date, scored by the model and season known then.

    A test older than every snapshot borrows the oldest one's parameters. They describe the whole
    base, so they favour neither arm.
    """
    before = [snapshot for snapshot in snapshots if snapshot.as_of <= mail_date] or snapshots[:1]
    windows = [Window.of(snapshot) for snapshot in before]
    scores = before[-1].base.add_to(features)
    return scores[["expected_order_value"]].assign(
        expected_sales=season_at(windows[-1], windows).factor * scores["expected_net_sales"]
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
