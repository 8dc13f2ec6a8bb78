"""C4.5 (Quinlan 1993, with his 1996 charge for thresholds) for a yes-or-no response."""

from dataclasses import replace

import numpy as np
from scipy.special import betaincinv, entr

from clv_tasks.classifiers.tree import BinnedTree, Node, Split

MAX_DEPTH = 30


class C45(BinnedTree):
    """Splits by gain ratio, then prunes by a pessimistic estimate of the errors.

    Missing values take a branch of their own, where Quinlan shares them out, because here a gap
    has a meaning: a one-time buyer has no time between purchases.
    """

    def __init__(self, bins: int = 32, confidence: float = 0.25, min_leaf: int = 2) -> None:
        self.bins = bins
        self.confidence = confidence
        self.min_leaf = min_leaf

    def _build(self, codes: np.ndarray, bought: np.ndarray) -> Node:
        return prune(self._grow(codes, bought, self._find_split, MAX_DEPTH), self.confidence)[0]

    def _find_split(self, counts: np.ndarray) -> Split | None:
        # Quinlan's floor on each side of a threshold: a tenth of the cases per class, up to 25.
        smallest = max(self.min_leaf, min(25, counts[0].sum() / 20))
        cut, gain, ratio = best_thresholds(counts, smallest)
        useful = gain > 1e-9
        if not useful.any():
            return None
        # The ratio alone favours splitting off a sliver, so the gain must be at least average.
        column = int(np.argmax(np.where(gain >= gain[useful].mean() - 1e-9, ratio, -1)))
        branches = [int(b > cut[column]) for b in range(self.bins)]
        sizes = counts[column].sum(axis=1)
        larger_side = int(sizes[: cut[column] + 1].sum() < sizes.sum() / 2)
        return column, [*branches, 2 if sizes[-1] else larger_side]


def best_thresholds(counts: np.ndarray, smallest: float) -> tuple[np.ndarray, ...]:
    """For each column: the last bin on the left of its best cut, its gain in bits, its ratio."""
    known, missing = counts[:, :-1], counts[:, -1:]
    left = known.cumsum(axis=1)
    sides = np.stack(np.broadcast_arrays(left, left[:, -1:] - left, missing), axis=2)
    sizes, total = sides.sum(axis=3), counts[0].sum()  # by column, cut and side
    gains = _bits(counts[0].sum(axis=0)) - (sizes * _bits(sides)).sum(axis=2) / total
    allowed = (sizes[..., :2].min(axis=2) >= smallest) & known.any(axis=2)
    gains = np.where(allowed, gains, -np.inf)
    best = np.arange(len(counts)), gains.argmax(axis=1)
    # A column with many values wins by chance, so it pays for naming one of its thresholds.
    gain = gains[best] - np.log2(np.maximum(allowed.sum(axis=1), 1)) / total
    return best[1], gain, gain / np.maximum(_bits(sizes[best]), 1e-12)


def _bits(counts: np.ndarray) -> np.ndarray:
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return entr(shares).sum(axis=-1) / np.log(2)


def predicted_errors(customers: int, errors: int, confidence: float) -> float:
    """The customers times the upper binomial limit of their error rate."""
    return customers * float(betaincinv(errors + 1, customers - errors, 1 - confidence))


def prune(node: Node, confidence: float) -> tuple[Node, float]:
    """The tree with a leaf wherever a leaf would err no more, and its predicted errors."""
    minority = min(node.buyers, node.customers - node.buyers)
    as_leaf = predicted_errors(node.customers, minority, confidence)
    pruned = [prune(child, confidence) for child in node.children]
    as_tree = sum(errors for _, errors in pruned)
    if not pruned or as_leaf <= as_tree:
        return node.as_leaf(), as_leaf
    return replace(node, children=tuple(child for child, _ in pruned)), as_tree
