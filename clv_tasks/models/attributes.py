"""Makes a customer file's columns, gaps and all, fit to be covariates."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clv_tasks.models.arguments import InvalidArgument
from clv_tasks.models.covariates import design, find_terms, first_redundant

MIN_GROUP = 30  # customers; a smaller group says little, and its label could identify someone
MAX_LEVELS = 12
OTHER, UNKNOWN = "(other)", "(unknown)"


@dataclass(frozen=True)
class Attribute:
    """How to read one column. A category has `levels`; a number has a fill and a range."""

    name: str
    levels: tuple[str, ...] = ()  # the commonest first
    fill: float = 0.0
    low: float = 0.0
    high: float = 0.0
    flags_unknown: bool = False

    def read(self, column: pd.Series) -> dict[str, pd.Series]:
        if self.levels:
            labels = _labels(column)
            rest = OTHER if OTHER in self.levels else self.levels[0]
            return {self.name: labels.where(labels.isin(self.levels), rest)}
        # Effects are exponential, so one extreme income would otherwise get an absurd forecast.
        numbers = _numbers(column)
        read = {self.name: numbers.fillna(self.fill).clip(self.low, self.high)}
        return read | ({f"{self.name} {UNKNOWN}": numbers.isna()} if self.flags_unknown else {})


def learn_attributes(frame: pd.DataFrame) -> tuple[Attribute, ...]:
    """Leaves out a column that is empty, nearly constant, or determined by those before it."""
    kept: list[Attribute] = []
    for name, column in frame.items():
        if attribute := _learn(str(name), column):
            kept.append(attribute)
    while kept:
        read = read_attributes(tuple(kept), frame)
        terms = find_terms(read)
        if (redundant := first_redundant(design(terms, read))) is None:
            break
        kept = _without(kept, terms[redundant].covariate, terms[redundant].level)
    return tuple(kept)


def read_attributes(attributes: tuple[Attribute, ...], frame: pd.DataFrame) -> pd.DataFrame:
    if absent := [attribute.name for attribute in attributes if attribute.name not in frame]:
        raise InvalidArgument(f"covariates lacks {absent[0]}, which the model was fitted with.")
    frame = frame.reset_index(drop=True)
    read = (attribute.read(frame[attribute.name]) for attribute in attributes)
    return pd.DataFrame({name: values for part in read for name, values in part.items()})


def _learn(name: str, column: pd.Series) -> Attribute | None:
    given, numbers = column.dropna(), _numbers(column).dropna()
    is_text = not pd.api.types.is_numeric_dtype(given.infer_objects())
    is_code = is_text and given.astype(str).str.match(r"0\d").any()  # such as a postal code
    # A stray "n/a" among ages does not make them a category.
    if len(numbers) >= 0.95 * len(given) and not is_code:
        if len(numbers) - max(numbers.value_counts(), default=0) < MIN_GROUP:
            return None
        tail = min(0.005, (MIN_GROUP - 1) / len(numbers) / 2)
        low, fill, high = np.quantile(numbers, [tail, 0.5, 1 - tail], method="nearest").tolist()
        return Attribute(name, (), fill, low, high, len(column) - len(numbers) >= MIN_GROUP)
    sizes = _labels(column).value_counts().sort_index().sort_values(ascending=False, kind="stable")
    common = sizes[sizes >= MIN_GROUP].head(MAX_LEVELS)
    levels = [*common.index, *([OTHER] if len(column) - common.sum() >= MIN_GROUP else [])]
    return Attribute(name, tuple(levels)) if len(levels) > 1 else None


def _without(kept: list[Attribute], covariate: str, level: str | None) -> list[Attribute]:
    """Drops one redundant term. Two columns that are blank for the same customers cause these."""
    remaining = []
    for attribute in kept:
        if covariate == f"{attribute.name} {UNKNOWN}":
            remaining.append(replace(attribute, flags_unknown=False))
        elif covariate != attribute.name:
            remaining.append(attribute)
        elif len(attribute.levels) > 2:
            levels = tuple(each for each in attribute.levels if each != level)
            remaining.append(replace(attribute, levels=levels))
    return remaining


def _numbers(column: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(column.astype(object) if column.dtype.kind == "O" else column, "coerce")
    return numbers.astype(np.float64).replace([np.inf, -np.inf], np.nan)


def _labels(column: pd.Series) -> pd.Series:
    return column.astype(str).where(column.notna(), UNKNOWN)
