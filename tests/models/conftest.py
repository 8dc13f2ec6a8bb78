from importlib.metadata import distribution

import numpy as np
import pandas as pd
import pytest

from clv_tasks.models.synthetic import gamma_spend, pareto_customers


@pytest.fixture(scope="session")
def cdnow():
    """The 2,357-customer sample up to 1997-09-30, from the log that ships with lifetimes."""
    path = distribution("lifetimes").locate_file("lifetimes/datasets/CDNOW_sample.txt")
    log = pd.read_csv(path, sep=r"\s+", names=["master", "id", "date", "discs", "amount"])
    log["day"] = (pd.to_datetime(log["date"], format="%Y%m%d") - pd.Timestamp("1997-09-30")).dt.days
    days = log.groupby(["id", "day"], as_index=False)["amount"].sum()
    seen = days[days["day"] <= 0].groupby("id")
    x = seen.size() - 1
    summary = {
        "x": x,
        "t_x": (seen["day"].max() - seen["day"].min()) / 7,
        "T": -seen["day"].min() / 7,
        "repeat_value": ((seen["amount"].sum() - seen["amount"].first()) / x).where(x > 0, 0),
        "later": days.groupby("id").size() - 1 - x,
    }
    return pd.DataFrame(summary)


@pytest.fixture(scope="session")
def make_customers():
    """Born on any day of three years, unless `T` is given. `later` covers 26 weeks."""

    def make(size=1500, r=0.55, alpha=10.6, s=0.6, beta=11.7, seed=0, T=None):
        rng = np.random.default_rng(seed)
        ages = rng.integers(0, 1096, size) / 7 if T is None else np.full(size, T)
        customers = pareto_customers(rng, ages, r, alpha, s, beta, horizon=26)
        customers["n"] = customers["x"] + 1
        so_far, later = gamma_spend(rng, [customers["n"], customers["later"]], 6.25, 3.74, 15.44)
        return customers.assign(value=so_far / customers["n"], later_spend=later)

    return make


@pytest.fixture(scope="session")
def make_features(make_customers):
    """As in the features mart. Every fifth customer sends back half of what they buy."""

    def make(**settings):
        customers = make_customers(**settings)
        gross = customers["n"] * customers["value"]
        returns = gross * 0.5 * (customers.index % 5 == 0)
        return customers.rename(
            columns={"T": "tenure_weeks", "n": "purchases", "value": "mean_order_value"}
        ).assign(
            customer_id=[f"c{number:05}" for number in customers.index],
            gross_sales=gross,
            returns=returns,
            net_sales=gross - returns,
            gross_margin=0.3 * (gross - returns),
            mailing_cost=np.nan,
        )

    return make
