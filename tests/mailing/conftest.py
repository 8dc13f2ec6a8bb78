from datetime import date

import numpy as np
import pandas as pd
import pytest

from clv_tasks.config.reading import parse_settings
from clv_tasks.mailing import waterfall
from clv_tasks.mailing.eligibility import Restrictions
from clv_tasks.mailing.selection import select
from clv_tasks.targeting.lift.estimate import Lift
from clv_tasks.windows import RunDates


class Shop:
    """Customers c0, c1, ... at separate addresses. A piece pays above 20 of expected sales."""

    secret = b"test secret"
    dates = RunDates(date(2027, 1, 1), date(2027, 1, 1), date(2027, 1, 8), "2027-01")
    lift = Lift(0.1, 0.05, 0.2, "assumed")

    def __init__(self, sales):
        ids = [f"c{i}" for i in range(len(sales))]
        sales = np.array(sales, dtype=float)
        self.forecast = pd.DataFrame(
            {
                "customer_id": ids,
                "p_alive": 0.9,
                "expected_purchases": sales / 50,
                "expected_order_value": 50.0,
                "expected_sales": sales,
                "clv": sales * 4,
                "npv_ecm": sales * 3,
                "score": sales,
                "margin_rate": 0.5,
            }
        )
        self.contacts = pd.DataFrame(
            {
                "customer_id": ids,
                "first_name": "Ada",
                "last_name": "Byron",
                "address1": [f"{i + 1} Main St" for i in range(len(ids))],
                "address2": None,
                "city": "Springfield",
                "postal_code": [f"0{1000 + i % 7}" for i in range(len(ids))],
                "country": "US",
                "email": [f"{id_}@example.com" for id_ in ids],
            }
        )

    @staticmethod
    def settings(piece_cost=1.0, **mailing):
        values = {
            "inputs": {"orders": {"path": "orders.csv"}},
            "economics": {"piece_cost": piece_cost},
            "mailing": {"holdout_share": 0} | mailing,
        }
        return parse_settings(values, "clv.yml")

    def move_in(self, who, with_whom):
        place = ["address1", "postal_code"]
        self.contacts.loc[who, place] = self.contacts.loc[with_whom, place]

    def select(self, suppressions=(), erasures=(), mailings=(), **options):
        """The selection and its summary."""
        settings = self.settings(**options)
        restrictions = Restrictions(
            pd.DataFrame(suppressions), set(erasures), pd.DataFrame(mailings)
        )
        selection = select(
            self.forecast, self.contacts, restrictions, self.lift, settings, self.dates, self.secret
        )
        return selection, waterfall.summarise(selection, self.lift, settings)

    def reasons(self, **options):
        return self.select(**options)[0].reasons.tolist()


@pytest.fixture(scope="session")
def shop_of():
    return Shop
