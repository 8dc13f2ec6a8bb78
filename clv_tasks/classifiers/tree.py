"""What CHAID and C4.5 share: a multiway tree grown on counts of binned columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import validate_data

from clv_tasks.errors import NotEnoughData

# From counts[column, bin, class], the column to split and the branch that each of its bins takes.
# The last bin holds the missing values.
Split = tuple[int, list[int]]
SplitFinder = Callable[[np.ndarray], Split | None]


@dataclass(frozen=True)
class Node:
    customers: int
    buyers: int
    column: int = -1
    branch_of_bin: tuple[int, ...] = ()
    children: tuple["Node", ...] = ()

    def as_leaf(self) -> "Node":
        return Node(self.customers, self.buyers)


class BinnedTree(ClassifierMixin, BaseEstimator):
    """A subclass supplies `bins` and `_build`."""

    bins: int

    def _build(self, codes: np.ndarray, bought: np.ndarray) -> Node:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        values, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        self.classes_, bought = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise NotEnoughData("A response model needs both buyers and non-buyers.")
        self.edges_ = [_upper_edges(column, self.bins) for column in values.T]
        self.root_ = self._build(self._codes(values), bought)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        values = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        codes, chance = self._codes(values), np.empty(len(values))
        pending = [(self.root_, np.arange(len(values)))]
        while pending:
            node, rows = pending.pop()
            if node.children:
                branch = np.take(node.branch_of_bin, codes[rows, node.column])
                pending += [(child, rows[branch == i]) for i, child in enumerate(node.children)]
            else:
                chance[rows] = (node.buyers + 1) / (node.customers + 2)  # no leaf is certain
        return np.column_stack([1 - chance, chance])

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _codes(self, values: np.ndarray) -> np.ndarray:
        codes = [
            np.searchsorted(e, column) for e, column in zip(self.edges_, values.T, strict=True)
        ]
        return np.where(np.isnan(values), self.bins, np.column_stack(codes)).astype(np.int16)

    def _grow(self, codes: np.ndarray, bought: np.ndarray, find: SplitFinder, depth: int) -> Node:
        leaf = Node(len(bought), int(bought.sum()))
        if depth == 0 or leaf.buyers in (0, leaf.customers):
            return leaf
        shape = (codes.shape[1], self.bins + 1, 2)
        cells = (np.arange(shape[0]) * shape[1] + codes) * 2 + bought[:, None]
        split = find(np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape))
        if split is None:
            return leaf
        column, branch_of_bin = split
        branch = np.take(branch_of_bin, codes[:, column])
        children = tuple(
            self._grow(codes[branch == i], bought[branch == i], find, depth - 1)
            for i in range(max(branch_of_bin) + 1)
        )
        return replace(leaf, column=column, branch_of_bin=tuple(branch_of_bin), children=children)

    def branches(self, names: list[str], gaps: list[bool]) -> Iterator[tuple[int, str, int, int]]:
        """The depth, condition, customers and buyers of every branch, in reading order."""

        def below(node: Node, depth: int) -> Iterator[tuple[int, str, int, int]]:
            for i, child in enumerate(node.children):
                condition = self._condition(node, i, names[node.column], gaps[node.column])
                yield depth, condition, child.customers, child.buyers
                yield from below(child, depth + 1)

        return below(self.root_, 1)

    def _condition(self, node: Node, branch: int, name: str, has_gaps: bool) -> str:
        edges = self.edges_[node.column]
        bins = [b for b in range(len(edges) + 1) if node.branch_of_bin[b] == branch]
        if not bins:
            return f"{name} is missing"
        limits = [f"over {edges[bins[0] - 1]:,.6g}"] if bins[0] > 0 else []
        limits += [f"at most {edges[bins[-1]]:,.6g}"] if bins[-1] < len(edges) else []
        missing = has_gaps and node.branch_of_bin[-1] == branch
        return f"{name} is {' and '.join(limits) or 'known'}{', or missing' if missing else ''}"


def _upper_edges(values: np.ndarray, bins: int) -> np.ndarray:
    """Bin i holds the values up to edge i. Equal values always share a bin."""
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    if len(distinct) <= bins:
        return distinct[:-1]
    edges = np.unique(np.quantile(known, np.arange(1, bins) / bins, method="inverted_cdf"))
    return edges[edges < distinct[-1]]
