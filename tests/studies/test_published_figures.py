import pandas as pd
import pytest

from clv_tasks.models import ParetoNBD
from clv_tasks.studies import three_ways
from clv_tasks.studies.cold_start.by_cohort import first_year_purchases


@pytest.fixture(scope="module")
def cdnow(cdnow_orders):
    orders = cdnow_orders.query("dollar_value > 0")
    days = orders.groupby(["customer_id", "date"], as_index=False)["dollar_value"].sum()
    by_customer = days.groupby("customer_id")
    first, last = by_customer["date"].min(), by_customer["date"].max()
    return pd.DataFrame(
        {
            "first_purchase_date": first,
            "x": by_customer.size() - 1,
            "t_x": (last - first).dt.days / 7,
            "tenure_weeks": (last.max() - first).dt.days / 7,
            "gross_sales": by_customer["dollar_value"].sum(),
            "first_order_value": by_customer["dollar_value"].first(),
        }
    )


def to_the_cent(*figures):
    return pytest.approx(figures, abs=0.005)


def test_retina_aggregate_value(cdnow):
    assert (three_ways.aggregate_value(cdnow),) == to_the_cent(123.05)


def test_retina_cohorts_of_one(cdnow):
    values = three_ways.cohort_values(cdnow, cdnow.index.to_series())
    assert (values.mean(), values.median()) == to_the_cent(174.66, 105.67)


def test_retina_predicted_values(cdnow):
    values, order_value = three_ways.predicted_values(cdnow)
    assert (order_value, values.mean(), values.median()) == to_the_cent(36.18, 424.09, 97.81)


def test_without_churn_the_predicted_value_still_comes(cdnow):
    finding = three_ways.three_ways(cdnow[cdnow["tenure_weeks"] - cdnow["t_x"] < 11])
    assert "No customer has been silent for 12 weeks" in finding.sentences[1]
    assert finding.tables["clv_three_ways"]["Method"].tolist() == ["BG/NBD"]


def test_guivernau_cohorts_four_to_six():
    table_3_3 = [
        ParetoNBD(r=0.29086, alpha=6.81391, s=0.26912, beta=12.84206),
        ParetoNBD(r=0.22710, alpha=3.74683, s=0.19805, beta=5.14648),
        ParetoNBD(r=0.29512, alpha=5.90027, s=0.23873, beta=4.02244),
    ]
    assert tuple(map(first_year_purchases, table_3_3)) == to_the_cent(1.70, 2.29, 1.70)
