"""The paper's twelve variables and its interaction, from the marts to columns of numbers."""

from dataclasses import dataclass

import pandas as pd

from clv_tasks.targeting.rules import band_start

MAX_BANDS = 12
CAP_QUANTILE = 0.99


@dataclass(frozen=True)
class Variable:
    label: str
    step: int  # the first of the three nested models that holds it
    needs: str = "orders"

    @property
    def is_profile(self) -> bool:
        """It describes the customer, not their dealings with the business."""
        return self.needs.startswith("customers.")


VARIABLES = {
    "spend": Variable("Spend a month", 1),
    "cross_buying": Variable("Departments in six months", 1, "orders.category"),
    "focus": Variable("Buys in one department only", 1, "orders.category"),
    "ait": Variable("Days between purchases", 1),
    "ait_squared": Variable("Days between purchases, squared", 1),
    "returns": Variable("Share of value returned", 2),
    "returns_x_spend": Variable("Share returned × spend", 2),
    "loyalty": Variable("Loyalty card", 2, "customers.loyalty_card"),
    "mailings": Variable("Recent mailings", 2, "a mailings input"),
    "product_group": Variable("Buys mainly in the main product group", 2, "orders.category"),
    "population_density": Variable("Population density", 3, "customers.population_density"),
    "income": Variable("Income", 3, "customers.income"),
    "age": Variable("Age", 3, "customers.age"),
}


def measure(months: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
    """A column for each variable: numbers, or categories in rising order where it is banded."""
    people = attributes[["loyalty_card", "population_density"]].assign(
        income=numbers_or_bands(attributes["income"]), age=numbers_or_bands(attributes["age"])
    )
    people = people.reindex(months["customer_id"]).set_index(months.index)
    spend = _capped(months["net_sales_6m"] / months["month"].clip(upper=6))
    ait = _capped(months["mean_interpurchase_days"].fillna(months["days_since_last_purchase"]))
    returns = months["return_share"]
    dated_card = months["has_loyalty_card"].astype(float)
    columns = {
        "spend": spend,
        "cross_buying": months["categories_6m"].astype(float),
        "focus": months["is_focused"].astype(float),
        "ait": ait,
        "ait_squared": ait**2,
        "returns": returns,
        "returns_x_spend": returns * spend,
        "loyalty": dated_card.fillna(people["loyalty_card"].astype(float)),
        "mailings": months["mailings_decayed"].astype(float),
        "product_group": months["in_main_group"].astype(float),
        "population_density": _capped(people["population_density"]),
        "income": people["income"],
        "age": people["age"],
    }
    return pd.DataFrame(columns)


def _capped(values: pd.Series) -> pd.Series:
    """A variable enters the hazard through exp(), where one wholesaler would decide the fit."""
    values = values.astype(float)
    return values.clip(0, values[values > 0].quantile(CAP_QUANTILE))


def numbers_or_bands(values: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    # A stray "unknown" among numbers is a gap, not a reason to treat every number as a band.
    if numbers.count() >= 0.9 * values.count():
        return _capped(numbers)
    counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    bands = pd.DataFrame({"name": counts.index[:MAX_BANDS]})
    bands["start"] = band_start(bands["name"])
    bands["from_start"] = bands["name"].str.match(r"[^\w<]*\d")  # "Under 15K" before "15-24K"
    ordered = bands.sort_values(["start", "from_start", "name"])["name"]
    kind = pd.CategoricalDtype(ordered, ordered=bool(bands["start"].notna().all()))
    return values.where(values.isin(ordered)).astype(kind)
