import numpy as np
import pandas as pd
import pytest

from clv_tasks.errors import NotEnoughData
from clv_tasks.studies.cohorts import acquisition_cohorts, count_inherited
from clv_tasks.studies.cold_start import rule


def arrivals(per_month):
    months = pd.date_range("2020-01-01", periods=len(per_month), freq="MS")
    return pd.DataFrame({"first_purchase_date": months.repeat(per_month)})


@pytest.mark.parametrize(
    ("months", "first_name"),
    [(3, "2020-01"), (12, "2020-01 to 2020-03"), (36, "2020-01 to 2020-06")],
)
def test_cohorts_are_few_and_hold_everyone_once(months, first_name):
    customers = arrivals([10] * months)
    cohorts = acquisition_cohorts(customers, None)
    assert cohorts[0].name == first_name
    assert sum(len(cohort.members(customers)) for cohort in cohorts) == len(customers)


@pytest.mark.parametrize(
    ("sizes", "inherited"),
    [
        ([900, 400, 100, 110, 90, 5], 2),
        ([100, 110, 90, 5], 0),
        ([50, 100, 200, 400], 0),
        ([100], 0),
    ],
)
def test_only_an_opening_crowd_counts_as_older_than_the_log(sizes, inherited):
    customers = arrivals(sizes)
    assert count_inherited(acquisition_cohorts(customers, 1), customers) == inherited


def roc_table(p_alive):
    """The three levels hold 60%, 30% and 10% of buyers; 10%, 20% and 70% of others."""
    buyers, others = np.repeat(p_alive, [60, 30, 10]), np.repeat(p_alive, [10, 20, 70])
    return pd.DataFrame({"p_alive": [*buyers, *others], "actual_purchases": [1] * 100 + [0] * 100})


def test_the_cutoff_is_the_roc_point_nearest_the_corner():
    assert rule.nearest_corner(roc_table([0.9, 0.5, 0.1])) == 0.5  # 0.32 away, against 0.41


def test_there_is_no_cutoff_when_the_model_sees_no_dropout():
    assert rule.nearest_corner(roc_table([1, 1 - 1e-9, 1 - 1e-8])) == 0


def test_a_cutoff_needs_both_outcomes():
    with pytest.raises(NotEnoughData, match="200 bought again"):
        rule.nearest_corner(roc_table([0.9, 0.5, 0.1]).assign(actual_purchases=1))


def test_a_good_customer_is_both_alive_and_valuable():
    forecast = pd.DataFrame({"p_alive": [0.9, 0.9, 0.4], "expected_net_sales": [1001, 999, 5000]})
    assert rule.is_good(forecast, 0.475, 1000).tolist() == [True, False, False]


def test_the_confusion_matrix_of_the_thesis_gives_its_rates():
    cells = [37, 15, 11, 2825]
    called, good = (pd.Series(np.repeat(v, cells) > 0) for v in ([1, 0, 1, 0], [1, 1, 0, 0]))
    assert list(rule.confusion(called, good).values()) == pytest.approx(
        [*cells, 0.7115385, 0.9961213]
    )
