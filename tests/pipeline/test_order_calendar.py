import numpy as np
import pandas as pd
import pytest

from clv_tasks.order_calendar import long_gaps, nearly_empty_tail


def days(counts):
    return pd.Series(counts, index=pd.date_range("2025-01-06", periods=len(counts)))


def thin_days(counts):
    return int(nearly_empty_tail(days(counts), 0.2).sum())


def test_a_closing_stretch_of_thin_days_is_found():
    assert thin_days([100] * 90 + [3, 0, 2]) == 3


def test_one_stray_order_after_the_real_end_is_found_in_a_small_shop():
    assert thin_days([3] * 90 + [0] * 20 + [1]) == 21


def test_an_export_made_in_the_morning_passes():
    assert thin_days([100] * 90 + [3]) == 0


def test_a_weekend_that_is_always_quiet_passes():
    assert thin_days([100, 100, 100, 100, 100, 0, 4] * 12) == 0


def test_a_lull_that_also_came_last_year_passes():
    year = [100] * 354 + [2] * 10
    assert thin_days(year) == 10
    assert thin_days(year * 2) == 0


@pytest.mark.parametrize("customers_a_day", [0.3, 2, 8, 50])
def test_steady_trade_never_raises_an_alarm(customers_a_day):
    draws = np.random.default_rng(0).poisson(customers_a_day, (100, 120))
    assert sum(map(thin_days, draws)) == 0


def test_a_missing_month_is_named():
    gaps = long_gaps(days([20] * 54 + [0] * 31 + [20] * 60), 21)
    assert gaps.dropna().unique().tolist() == ["2025-03-01 to 2025-03-31"]
