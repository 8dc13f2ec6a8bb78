"""The rankings that mailers use today: one column, RFM cells and advanced RFM."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clv_tasks.targeting.learned import training_rows
from clv_tasks.targeting.timeline import Known

RFM_COLUMNS = ["days_since_last_purchase", "purchases", "net_sales"]
DEMOGRAPHICS = ("income", "age", "population_density")
QUINTILES = (0.2, 0.4, 0.6, 0.8)
CELL_PRIOR_CUSTOMERS = 5


@dataclass(frozen=True)
class ByColumn:
    name: str

    def predict(self, customers: pd.DataFrame) -> np.ndarray:
        return customers[self.name].to_numpy(float)


@dataclass(frozen=True)
class RfmCells:
    """125 cells of quintiles, ranked by their sales per name in the last closed window."""

    edges: np.ndarray
    cell_sales: np.ndarray

    @classmethod
    def fit(cls, known: Known) -> "RfmCells":
        past = known.with_buyers[-1].customers
        codes = _rfm_codes(past, _quintile_edges(past))
        sales = past["outcome_net_sales"].to_numpy(float)
        # A thin or empty cell leans on the average of its three quintiles.
        r, f, m = (_means(code, sales, np.full(5, sales.mean())) for code in codes)
        prior = (r[:, None, None] + f[:, None] + m) / 3
        cells = np.ravel_multi_index(codes, prior.shape)
        cell_sales = _means(cells, sales, prior.ravel()).reshape(prior.shape)
        return cls(_quintile_edges(known.today.customers), cell_sales)

    def predict(self, customers: pd.DataFrame) -> np.ndarray:
        return self.cell_sales[_rfm_codes(customers, self.edges)]


def _quintile_edges(customers: pd.DataFrame) -> np.ndarray:
    return np.quantile(customers[RFM_COLUMNS].to_numpy(float), QUINTILES, axis=0).T


def _rfm_codes(customers: pd.DataFrame, edges: np.ndarray) -> tuple[np.ndarray, ...]:
    """Cutting by value, not by rank, keeps equal values in one cell."""
    columns = zip(RFM_COLUMNS, edges, strict=True)
    return tuple(np.searchsorted(cuts, customers[name].to_numpy(float)) for name, cuts in columns)


def _means(groups: np.ndarray, values: np.ndarray, prior: np.ndarray) -> np.ndarray:
    totals = np.bincount(groups, values, len(prior)) + CELL_PRIOR_CUSTOMERS * prior
    return totals / (np.bincount(groups, minlength=len(prior)) + CELL_PRIOR_CUSTOMERS)


@dataclass(frozen=True)
class AdvancedRfm:
    """Reinartz and Kumar's rival: a season's sales regressed on the season before."""

    means: np.ndarray
    slopes: np.ndarray
    intercept: float

    @classmethod
    def fit(cls, known: Known) -> "AdvancedRfm":
        rows = training_rows(known)
        design = _season_design(rows)
        means = design.mean().fillna(0.0).to_numpy()
        sales = rows["outcome_net_sales"].to_numpy(float)
        slopes = np.linalg.lstsq(_centred(design, means), sales - sales.mean())[0]
        return cls(means, slopes, float(sales.mean()))

    def predict(self, customers: pd.DataFrame) -> np.ndarray:
        centred = _centred(_season_design(customers), self.means)
        return self.intercept + (centred * self.slopes).sum(axis=1)


def _centred(design: pd.DataFrame, means: np.ndarray) -> np.ndarray:
    """A gap counts as the average, so an input that was not given has no effect."""
    return np.nan_to_num(design.to_numpy() - means)


def _season_design(customers: pd.DataFrame) -> pd.DataFrame:
    design = customers[["purchases_3m", "net_sales_3m", "categories_6m", "units"]].assign(
        bought=customers["purchases_3m"] > 0,
        **{name: band_start(customers[name]) for name in DEMOGRAPHICS},
    )
    return design.astype(float)


def band_start(values: pd.Series) -> pd.Series:
    """A number as it is, and a band such as 35-49K by its first number."""
    if pd.api.types.is_numeric_dtype(values):
        return values
    distinct = pd.Series(values.dropna().unique(), dtype="string")
    numbers = distinct.str.replace(",", "").str.extract(r"(\d+\.?\d*)")[0].astype(float)
    return values.map(dict(zip(distinct, numbers, strict=True)))
