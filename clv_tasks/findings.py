"""The result of an analysis, in a form that any report can show."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd


@dataclass(frozen=True)
class Chart:
    """A picture of one of a finding's tables: a series for each `y` column, against `x`."""

    title: str
    sentence: str  # what it shows, computed from the result
    kind: Literal["line", "bar", "interval"]  # an interval's `y` is (estimate, low, high)
    table: str
    x: str
    y: tuple[str, ...]
    x_label: str  # with units
    y_label: str


@dataclass(frozen=True)
class Finding:
    """Aggregates only: reports and MLflow get all of it except `customer_tables`."""

    title: str
    sentences: list[str]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    charts: list[Chart] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)
    curves: dict[str, list[float]] = field(default_factory=dict)  # a metric at each epoch
    listings: dict[str, str] = field(default_factory=dict)  # preformatted, such as a tree's rules
    customer_tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # with `customer_id`


def combine(title: str, parts: list[Finding]) -> Finding:
    """One finding that holds all of the parts, in order."""
    whole = Finding(title, [])
    for part in parts:
        whole.sentences.extend(part.sentences)
        whole.charts.extend(part.charts)
        for name in ("tables", "metrics", "curves", "listings", "customer_tables"):
            getattr(whole, name).update(getattr(part, name))
    return whole
