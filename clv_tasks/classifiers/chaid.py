"""CHAID (Kass 1980) for ordered predictors and a yes-or-no response."""

from dataclasses import dataclass
from itertools import pairwise
from math import comb, log, sqrt

import numpy as np
from scipy.special import chdtri, gammaln, log_ndtr

from clv_tasks.classifiers.tree import BinnedTree, Node, Split


@dataclass(frozen=True)
class Group:
    """Neighbouring bins that respond alike."""

    bins: tuple[int, ...]
    customers: int
    buyers: int


class Chaid(BinnedTree):
    """Merges the bins that respond alike, then splits on the most significant column."""

    def __init__(
        self, bins: int = 10, alpha: float = 0.05, max_depth: int = 4, min_leaf: int = 50
    ) -> None:
        self.bins = bins
        self.alpha = alpha
        self.max_depth = max_depth
        self.min_leaf = min_leaf

    def _build(self, codes: np.ndarray, bought: np.ndarray) -> Node:
        return self._grow(codes, bought, self._find_split, self.max_depth)

    def _find_split(self, counts: np.ndarray) -> Split | None:
        merged = [merge_bins(table, self.alpha, self.min_leaf) for table in counts]
        log_p = [adjusted_log_p(groups, self.bins) for groups in merged]
        column = int(np.argmin(log_p))
        if log_p[column] > log(self.alpha):
            return None
        return column, _branch_of_bin(merged[column], self.bins)


def merge_bins(table: np.ndarray, alpha: float, min_leaf: int) -> list[Group]:
    """Join the most alike neighbours until every pair differs and every group is large enough.

    The last row of `table`, the missing values, floats: it may join any group.
    """
    groups = [Group((b,), no + yes, yes) for b, (no, yes) in enumerate(table.tolist()) if no + yes]
    missing, critical = (len(table) - 1,), chdtri(1, alpha)
    while len(groups) > 1:
        last = len(groups) - 1
        pairs = set(pairwise(range(len(groups))))
        if groups[last].bins == missing:
            pairs |= {(i, last) for i in range(last)}
        ranked = sorted((chi_square([groups[i], groups[j]]), i, j) for i, j in pairs)
        if ranked[0][0] > critical:
            small = {i for i, group in enumerate(groups) if group.customers < min_leaf}
            ranked = [(statistic, i, j) for statistic, i, j in ranked if {i, j} & small]
        if not ranked:
            break
        _, i, j = ranked[0]
        a, b = groups[i], groups.pop(j)
        groups[i] = Group(a.bins + b.bins, a.customers + b.customers, a.buyers + b.buyers)
    return groups


def chi_square(groups: list[Group]) -> float:
    """Pearson's statistic for equal response in all the groups."""
    rate = sum(g.buyers for g in groups) / sum(g.customers for g in groups)
    if rate in (0, 1):
        return 0.0
    spread = sum((g.buyers - rate * g.customers) ** 2 / g.customers for g in groups)
    return spread / (rate * (1 - rate))


def adjusted_log_p(groups: list[Group], missing_bin: int) -> float:
    """Bonferroni: the p-value times the number of ways to merge c bins into r groups."""
    bins = [b for group in groups for b in group.bins]
    c, r = len(bins), len(groups)
    if r < 2:
        return 0.0
    floating = missing_bin in bins
    ways = comb(c - 2, r - 2) + r * comb(c - 2, r - 1) if floating else comb(c - 1, r - 1)
    return _log_chi_square_tail(chi_square(groups), r - 1) + log(ways)


def _log_chi_square_tail(statistic: float, degrees: int) -> float:
    """The finite series, in logs. SciPy's tail underflows near 1,400, where strong columns tie."""
    half = statistic / 2
    powers = np.arange(degrees % 2 / 2, degrees / 2 - 0.75)
    terms = list(powers * log(half) - half - gammaln(powers + 1))
    if degrees % 2:
        terms.append(log(2) + log_ndtr(-sqrt(statistic)))
    return float(np.logaddexp.reduce(terms))


def _branch_of_bin(groups: list[Group], missing_bin: int) -> list[int]:
    """A bin that was empty here follows the one below it; unseen missing values, the majority."""
    seen = {b: i for i, group in enumerate(groups) for b in group.bins}
    branches = [seen.get(0, 0)]
    for b in range(1, missing_bin):
        branches.append(seen.get(b, branches[-1]))
    largest = max(range(len(groups)), key=lambda i: groups[i].customers)
    return [*branches, seen.get(missing_bin, largest)]
