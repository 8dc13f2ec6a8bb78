"""The simulated retailer's exports and clv.yml, as a user would have them."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from clv_tasks.simulation.contacts import draw_contacts, draw_opt_outs
from clv_tasks.simulation.history import trade
from clv_tasks.simulation.order_lines import DEPARTMENTS, order_lines
from clv_tasks.simulation.retailer import Retailer
from clv_tasks.windows import add_months

DEMO_CUSTOMERS = 10_000
HISTORY_MONTHS = 36
MAIL_EFFECT = 0.15
MARGIN = 0.35
PIECE_COST = 0.75
_TESTS = 4

_SETTINGS = """\
# A simulated catalogue retailer. Every name, address and order is made up.
inputs:
  orders: {{path: orders.csv}}
  customers: {{path: customers.csv}}
  mailings: {{path: mailings.csv}}  # the last {tests} catalogues had a random holdout
  suppressions: {{path: do_not_mail.csv}}
economics:
  margin: {margin}
  piece_cost: {piece_cost}
  assumed_lift: 0.10
mailing:
  publish: {publish}
"""


def write_retailer(
    folder: Path,
    customers: int = DEMO_CUSTOMERS,
    seed: int = 0,
    today: date | None = None,
    publish: bool = True,
) -> Path:
    """Write three years of trade that end yesterday, and return the path of clv.yml."""
    today = today or date.today()
    first_day = add_months(today, -HISTORY_MONTHS)
    retailer = Retailer.draw(customers, first_day, (today - first_day).days, MAIL_EFFECT, seed)
    rng = np.random.default_rng([seed, 1])
    purchases, mailings = trade(retailer, retailer.days, _TESTS, rng)
    contacts = draw_contacts(customers, rng)
    ids = pa.array(contacts["customer_id"])

    folder.mkdir(parents=True, exist_ok=True)
    write = pyarrow.csv.write_csv
    write(_orders(retailer, order_lines(retailer, purchases, rng), ids), folder / "orders.csv")
    write(_customers(retailer, contacts), folder / "customers.csv")
    write(_mailings(retailer, mailings, ids), folder / "mailings.csv")
    draw_opt_outs(contacts, rng).to_csv(folder / "do_not_mail.csv", index=False)
    config = folder / "clv.yml"
    config.write_text(
        _SETTINGS.format(
            tests=_TESTS, margin=MARGIN, piece_cost=PIECE_COST, publish=str(publish).lower()
        )
    )
    return config


def _orders(retailer: Retailer, lines: pd.DataFrame, ids: pa.Array) -> pa.Table:
    return pa.table(
        {
            "order_id": lines["order"],
            "customer_id": ids.take(lines["customer"].to_numpy()),
            "order_date": retailer.dates(lines["day"].to_numpy()),
            "product_id": lines["product"],
            "category": pa.array(list(DEPARTMENTS)).take(lines["department"].to_numpy()),
            "quantity": lines["quantity"],
            "amount": lines["amount"],
        }
    )


def _customers(retailer: Retailer, contacts: pd.DataFrame) -> pa.Table:
    people = retailer.people
    known = ["income", "age", "population_density", "share_of_wallet"]
    table = pa.table(contacts.join(people[known]))
    joined = retailer.dates(people["joined_day"].to_numpy())
    return table.append_column(
        "loyalty_card", pa.array(joined, mask=~people["has_card"].to_numpy())
    )


def _mailings(retailer: Retailer, mailings: pd.DataFrame, ids: pa.Array) -> pa.Table:
    catalogue, days = pd.factorize(mailings["day"])
    dates = retailer.dates(days.to_numpy())
    names = [f"catalogue-{month}" for month in dates.astype("datetime64[M]")]
    return pa.table(
        {
            "customer_id": ids.take(mailings["customer"].to_numpy()),
            "mail_date": dates[catalogue],
            "campaign": pa.array(names).take(catalogue),
            "cost": np.where(mailings["holdout"], 0, PIECE_COST),
            "holdout": mailings["holdout"],
        }
    )
