"""A fitted tree as indented rules."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from clv_tasks.classifiers.tree import BinnedTree


def describe_tree(tree: BinnedTree | DecisionTreeClassifier, names: Sequence[str]) -> str:
    branches = tree.branches(names) if isinstance(tree, BinnedTree) else _cart_branches(tree, names)
    lines = [
        f"{'    ' * (depth - 1)}if {condition}: {buyers / customers:.0%} of {customers:,} bought"
        for depth, condition, customers, buyers in branches
    ]
    return "\n".join(lines) or "No split survived, so every customer gets the same score."


def _cart_branches(
    cart: DecisionTreeClassifier, names: Sequence[str], node: int = 0, depth: int = 1
) -> Iterator[tuple[int, str, int, int]]:
    tree = cart.tree_
    if tree.children_left[node] < 0:
        return
    limit = tree.threshold[node]
    # scikit-learn splits the known from the missing with an infinite threshold.
    tests = (
        ("known", "missing") if np.isinf(limit) else (f"at most {limit:,.6g}", f"over {limit:,.6g}")
    )
    for child, test in zip(
        (tree.children_left[node], tree.children_right[node]), tests, strict=True
    ):
        customers = int(tree.n_node_samples[child])
        buyers = round(customers * tree.value[child, 0, 1])
        yield depth, f"{names[tree.feature[node]]} is {test}", customers, buyers
        yield from _cart_branches(cart, names, child, depth + 1)
