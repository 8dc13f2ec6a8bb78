"""A randomised campaign whose response window has closed, one row for each household."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from clv_tasks.mailing.holdout import BANDS


@dataclass(frozen=True)
class Campaign:
    """`households` has key, holdout, probability, band, cost, sales, forecast and order_value."""

    name: str
    mail_date: date
    households: pd.DataFrame

    @classmethod
    def from_ledger(cls, name: str, mail_date: date, members: pd.DataFrame) -> "Campaign":
        """Anyone at the address may order from the catalogue, so every member's sales count."""
        forecast = members["expected_sales"].fillna(0).clip(lower=0)
        households = (
            members.assign(
                key=pd.util.hash_pandas_object(members["household"], index=False),
                expected_sales=forecast,
            )
            .groupby("key", as_index=False)
            .agg(
                holdout=("holdout", "first"),
                probability=("probability", "first"),
                band=("band", "first"),
                cost=("cost", "max"),  # one piece a household
                sales=("response_net_sales", "sum"),
                forecast=("expected_sales", "sum"),
                order_value=("expected_order_value", "max"),
            )
        )
        # Without a chance of either arm, or without a forecast, there is nothing to compare with.
        was_drawn = households["probability"].between(0, 1, inclusive="neither")
        usable = was_drawn & (households["order_value"] > 0)
        return cls(name, mail_date, households[usable].astype({"holdout": bool, "band": int}))

    @classmethod
    def from_own_test(cls, name: str, mail_date: date, customers: pd.DataFrame) -> "Campaign":
        """A test from the mailings input: drawn by customer, each with the same chance."""
        standing = customers["expected_sales"].rank(ascending=False, pct=True, na_option="bottom")
        members = customers.assign(
            household=customers["customer_id"],
            band=np.ceil(BANDS * standing),
            probability=1 - customers["holdout"].mean(),
        )
        return cls.from_ledger(name, mail_date, members)
