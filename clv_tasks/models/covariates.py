"""Static covariates as the columns of a design matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.models.arguments import Floats, InvalidArgument, refuse

MAX_TERMS = 100
FAR_FROM_ZERO = 20  # standard deviations


@dataclass(frozen=True)
class Term:
    """A number, or one level of a category against the category's commonest level."""

    covariate: str
    level: str | None = None
    reference: str | None = None
    origin: float = 0.0  # the value at which the model's α and β hold
    purchase: float = 0.0  # the effect of one unit on the log of the purchase rate
    dropout: float = 0.0  # and of the dropout rate: positive means leaving sooner

    @property
    def name(self) -> str:
        return self.covariate if self.level is None else f"{self.covariate}={self.level}"


def as_frame(covariates: Any) -> pd.DataFrame:
    """A DataFrame, a Series, a mapping of columns, or an array with a row per customer."""
    try:
        frame = pd.DataFrame(_by_position(covariates)).rename(columns=str).infer_objects()
    except ValueError:
        raise InvalidArgument("covariates must be a table with one row per customer.") from None
    if frame.columns.has_duplicates:
        raise InvalidArgument("covariates has two columns of one name. Rename or drop one.")
    return frame


def _by_position(covariates: Any) -> Any:
    if isinstance(covariates, dict):  # pandas would align Series on their indexes
        return {name: pd.Series(v).reset_index(drop=True) for name, v in covariates.items()}
    return covariates


def one_row_each(frame: pd.DataFrame, customers: int) -> pd.DataFrame:
    if len(frame) != customers:
        raise InvalidArgument(f"covariates has {len(frame)} rows, for {customers} customers.")
    return frame


def find_terms(frame: pd.DataFrame) -> tuple[Term, ...]:
    terms: list[Term] = []
    for name, column in frame.items():
        refuse(column.isna().to_numpy(), f"covariates: {name} is missing")
        if column.dtype.kind in "mM":
            raise InvalidArgument(f"covariates: {name} holds dates. Give it as a number or a band.")
        if (column == column.iloc[0]).all():
            raise NotEnoughData(f"covariates: {name} is the same for everyone. Leave it out.")
        if pd.api.types.is_numeric_dtype(column):
            # α at a birth year of 0 could overflow, so such a covariate counts from its mean.
            values = _numbers(column)
            is_far = abs(values.mean()) > FAR_FROM_ZERO * values.std()
            terms.append(Term(str(name), origin=float(values.mean()) if is_far else 0.0))
        else:
            sizes = column.astype(str).value_counts().sort_index()
            reference = str(sizes.idxmax())
            terms += [Term(str(name), level, reference) for level in sizes.index.drop(reference)]
        if len(terms) > MAX_TERMS:
            raise InvalidArgument(
                f"covariates: with {name} there are {len(terms):,} terms, and the limit is "
                f"{MAX_TERMS}. Merge rare levels or leave a covariate out."
            )
    return tuple(terms)


def design(terms: tuple[Term, ...], frame: pd.DataFrame) -> Floats:
    """Terms × customers, each measured from its origin."""
    matrix = np.empty((len(terms), len(frame)))
    for name in dict.fromkeys(term.covariate for term in terms):
        if name not in frame:
            raise InvalidArgument(f"covariates lacks {name}, which the model was fitted with.")
        rows = [row for row, term in enumerate(terms) if term.covariate == name]
        first = terms[rows[0]]
        if first.level is None:
            matrix[rows[0]] = _numbers(frame[name]) - first.origin
            continue
        levels = pd.Index([first.reference, *(terms[row].level for row in rows)])
        codes = levels.get_indexer(frame[name].astype(str))
        refuse(codes < 0, f"covariates: {name} is missing, or has a level that the fit never saw,")
        for code, row in enumerate(rows, start=1):
            matrix[row] = codes == code
    return matrix


def _numbers(column: pd.Series) -> Floats:
    values = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    refuse(~np.isfinite(values), f"covariates: {column.name} is not a finite number")
    return values


def first_redundant(matrix: Floats) -> int | None:
    """The first row of a design matrix that the rows before it determine."""
    remainder = np.atleast_2d(np.corrcoef(matrix))
    for row in range(len(remainder)):
        if remainder[row, row] < 1e-9:
            return row
        remainder = remainder - np.outer(remainder[row], remainder[row]) / remainder[row, row]
    return None
