"""What the networks read. None of it needs JAX."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from clv_tasks.neural.covariates import Calendar, Statics
from clv_tasks.neural.rfm_steps import with_clumpiness
from clv_tasks.neural.sequences import MAX_WEEKS, as_counts, with_weeks

AS_OF = date(2026, 3, 2)


def weeks_of(*events):
    """Each event is (customer, days before the as-of date, purchases, mailings)."""
    rows = pd.DataFrame(events, columns=["customer_id", "back", "purchases", "mailings"])
    rows["date"] = pd.Timestamp(AS_OF) - pd.to_timedelta(rows["back"], "D")
    return with_weeks(pd.DataFrame({"customer_id": ["b", "a"]}), rows, AS_OF).set_index(
        "customer_id"
    )


def test_weeks_run_from_the_first_purchase_and_break_exactly_at_seven_days():
    weeks = weeks_of(
        ("a", 22, 1, 0), ("a", 8, 1, 0), ("a", 7, 1, 0), ("a", 1, 1, 0), ("b", 3, 1, 0)
    )
    assert weeks["weekly_purchases"].to_dict() == {"a": "1012", "b": "1"}


def test_nothing_from_the_as_of_date_on_or_of_other_customers_is_read():
    known = [("a", 10, 1, 0), ("b", 20, 1, 0), ("b", 9, 0, 1)]
    unknown = [("a", 0, 1, 1), ("b", -5, 1, 1), ("c", 3, 1, 1)]
    pd.testing.assert_frame_equal(weeks_of(*known), weeks_of(*known, *unknown))


def test_a_mailing_before_the_first_purchase_starts_no_history():
    weeks = weeks_of(("a", 40, 0, 1), ("a", 15, 1, 0), ("a", 8, 0, 12), ("b", 1, 1, 0))
    assert weeks.loc["a"].tolist() == ["100", "070"]


def test_an_old_customer_keeps_only_the_last_three_years():
    weeks = weeks_of(("a", 2000, 1, 0), ("b", 1, 1, 0))
    assert weeks.loc["a", "weekly_purchases"] == "0" * MAX_WEEKS


def test_counts_line_up_on_the_last_week():
    assert as_counts(np.array(["12", "10003"]), 4).tolist() == [[-1, -1, 1, 2], [0, 0, 0, 3]]


def test_an_event_flags_its_week_whether_past_or_planned():
    calendar = Calendar(AS_OF, False, {"sale": (date(2026, 3, 1), date(2026, 3, 9)), "none": ()})
    read = calendar.read(range(-2, 2))
    assert read[:, -1].tolist() == [0, 1, 0, 1]
    assert not read[:, :-1].any()


def test_a_customers_attributes_read_the_same_alone_as_in_a_crowd():
    frame = pd.DataFrame({"region": ["north", "south"] * 50, "income": [*range(99), np.nan]})
    statics = Statics.learn(frame)
    everyone = statics.read(frame)
    assert np.allclose(everyone.std(axis=0, ddof=1), [1, 1, 1])
    assert np.array_equal(statics.read(frame.tail(1)), everyone[-1:])


@pytest.mark.parametrize(
    ("days_back", "expected"),
    [([30], 0), ([30, 20, 10], 0), ([100, 99, 98], 0.8981)],
)
def test_clumpiness_is_zero_for_even_gaps_and_high_for_a_burst(days_back, expected):
    days = pd.Timestamp(AS_OF) - pd.to_timedelta([*days_back, -4], "D")
    purchases = pd.DataFrame({"customer_id": "a", "order_date": days, "gross_sales": 5.0})
    history = pd.DataFrame(
        {
            "customer_id": ["a"],
            "last_purchase_date": days[-2:-1],
            "days_since_last_purchase": days_back[-1],
            "purchases": len(days_back),
        }
    )
    assert with_clumpiness(history, purchases)["clumpiness"][0] == pytest.approx(expected, abs=1e-4)
