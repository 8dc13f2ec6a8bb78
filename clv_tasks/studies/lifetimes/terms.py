"""Which customer-months and which variables a Cox model can use."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clv_tasks.errors import NotEnoughData
from clv_tasks.studies.lifetimes.variables import VARIABLES

MIN_ENDINGS = 50
MIN_ENDINGS_PER_LEVEL = 5
MIN_SHARE_OF_ENDINGS = 0.25  # that must remain when customers with a gap in a variable go
DERIVED = {"ait_squared": ("ait",), "returns_x_spend": ("returns", "spend")}


@dataclass(frozen=True)
class Term:
    """A column of the design: a variable, or one of its bands against the lowest."""

    variable: str
    band: str | None = None

    @property
    def label(self) -> str:
        label = VARIABLES[self.variable].label
        return label if self.band is None else f"{label}: {self.band}"


@dataclass(frozen=True)
class Decisive:
    """Lifetimes end at one value only, such as a spend of zero, so the effect is infinite.

    In that limit the other rows carry no risk, and the likelihood is that of the rest.
    """

    value: float
    sign: int  # 1 when higher values are the safe ones


@dataclass(frozen=True)
class Plan:
    spells: pd.DataFrame  # the rows used: customer_id, month, ended
    values: pd.DataFrame  # their variables
    terms: list[Term]  # in the order of the nested models
    decisive: dict[str, Decisive]
    left_out: dict[str, str]  # why each other variable is absent
    customers_lost: int  # to gaps in their variables

    @classmethod
    def of(cls, spells: pd.DataFrame, values: pd.DataFrame) -> "Plan":
        spells = spells[["customer_id", "month", "ended"]]
        if spells["ended"].sum() < MIN_ENDINGS:
            raise NotEnoughData(f"A Cox model needs {MIN_ENDINGS} lifetimes that have ended.")
        complete, left_out = _complete_rows(values, spells["ended"].to_numpy())
        lost = spells["customer_id"].nunique() - spells["customer_id"][complete].nunique()
        spells, values = spells[complete], values[complete].drop(columns=list(left_out))
        plan = cls(spells, values, [], _find_decisive(spells, values), left_out, lost)
        can_end = plan.can_end(values)
        terms = _estimable_terms(spells[can_end], values[can_end])
        if not terms and not plan.decisive:
            raise NotEnoughData(
                "No variable differs between the lifetimes that ended and the rest."
            )
        held = {*plan.decisive, *(term.variable for term in terms)}
        why = "it varies too little, or only in step with other variables"
        left_out |= {name: why for name in values if name not in held}
        kept = can_end | ~spells["ended"].to_numpy()  # the few exceptions go from every model
        return replace(plan, spells=spells[kept], values=values[kept], terms=terms)

    @property
    def profile_terms(self) -> list[Term]:
        return [term for term in self.terms if VARIABLES[term.variable].is_profile]

    def can_end(self, values: pd.DataFrame, step: int = 3) -> np.ndarray:
        """The rows that no decisive variable of that model rules out."""
        rows = np.ones(len(values), bool)
        for name, decisive in self.decisive.items():
            if VARIABLES[name].step <= step:
                rows &= ~(decisive.sign * (values[name].to_numpy() - decisive.value) > 0)
        return rows

    def positions(self, variable: str) -> list[int]:
        return [i for i, term in enumerate(self.terms) if term.variable == variable]


def design(values: pd.DataFrame, terms: list[Term]) -> np.ndarray:
    matrix = np.empty((len(values), len(terms)))
    for i, term in enumerate(terms):
        column = values[term.variable]
        matrix[:, i] = column if term.band is None else column == term.band
    return matrix


def _complete_rows(values: pd.DataFrame, ended: np.ndarray) -> tuple[np.ndarray, dict[str, str]]:
    """Rows with a gap go, as in the paper, unless so many would that the variable should."""
    needed = max(MIN_ENDINGS, MIN_SHARE_OF_ENDINGS * ended.sum())
    complete, left_out = np.ones(len(values), bool), {}
    for name in values:
        known = values[name].notna().to_numpy()
        if not known.any():
            left_out[name] = f"it needs {VARIABLES[name].needs}"
        elif ended[complete & known].sum() < needed:
            left_out[name] = "it is known for too few of the lifetimes that ended"
        else:
            complete &= known
    return complete, left_out


def _find_decisive(spells: pd.DataFrame, values: pd.DataFrame) -> dict[str, Decisive]:
    found, rows = {}, pd.Series(True, spells.index)
    for name, column in values.select_dtypes("number").items():
        ended = spells["ended"] & rows
        usual = column[ended].mode().iloc[0]
        differs = (column != usual) & rows
        if name in DERIVED or (differs & ended).sum() >= MIN_ENDINGS_PER_LEVEL:
            continue
        # How many endings would have had another value, were the variable of no account.
        expected = differs[rows].groupby(spells["month"][rows]).transform("mean")[ended[rows]].sum()
        signs = np.sign(column[differs] - usual).unique()
        if expected >= 3 * MIN_ENDINGS_PER_LEVEL and len(signs) == 1:
            found[name] = Decisive(float(usual), int(signs[0]))
            rows &= ~differs
    return found


def _estimable_terms(spells: pd.DataFrame, values: pd.DataFrame) -> list[Term]:
    terms: list[Term] = []
    for name, column in values[spells["ended"]].items():
        counts = column.value_counts(sort=False)
        if isinstance(column.dtype, pd.CategoricalDtype):
            # Bands in which hardly anyone ended join the baseline.
            terms += [
                Term(name, band) for band in counts.index[counts >= MIN_ENDINGS_PER_LEVEL][1:]
            ]
        elif len(column) - counts.max() >= MIN_ENDINGS_PER_LEVEL:
            terms.append(Term(name))
    terms = _independent(terms, spells, values)
    held = {term.variable for term in terms}
    return [term for term in terms if held.issuperset(DERIVED.get(term.variable, ()))]


def _independent(terms: list[Term], spells: pd.DataFrame, values: pd.DataFrame) -> list[Term]:
    """Drop a term that the month and the terms before it already determine."""
    matrix = design(values, terms)
    by_month = pd.DataFrame(matrix).groupby(spells["month"].to_numpy()).transform("mean")
    within = (matrix - by_month.to_numpy()) / np.linalg.norm(matrix, axis=0)
    products = within.T @ within
    kept: list[int] = []
    for i in range(len(terms)):
        if np.linalg.eigvalsh(products[np.ix_([*kept, i], [*kept, i])])[0] > 1e-9:
            kept.append(i)
    return [terms[i] for i in kept]
