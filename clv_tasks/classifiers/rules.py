"""A fitted tree as indented rules."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from clv_tasks.classifiers.tree import BinnedTree

MAX_PRINTED_DEPTH = 6


def describe_tree(tree: BinnedTree | DecisionTreeClassifier, inputs: pd.DataFrame) -> str:
    """`inputs` is what it was fitted to, which names the columns and shows which have gaps."""
    names, gaps = list(inputs), inputs.isna().any().tolist()
    walk = BinnedTree.branches if isinstance(tree, BinnedTree) else _cart_branches
    branches = list(walk(tree, names, gaps))
    lines = [
        f"{'    ' * (depth - 1)}if {condition}: {buyers / customers:.0%} of {customers:,} bought"
        for depth, condition, customers, buyers in branches
        if depth <= MAX_PRINTED_DEPTH
    ]
    if deeper := len(branches) - len(lines):
        lines.append(f"({deeper:,} deeper branches are not shown)")
    return "\n".join(lines) or "No split survived, so every customer gets the same score."


def _cart_branches(
    cart: DecisionTreeClassifier, names: list[str], gaps: list[bool], node: int = 0, depth: int = 1
) -> Iterator[tuple[int, str, int, int]]:
    tree = cart.tree_
    if tree.children_left[node] < 0:
        return
    column, limit = tree.feature[node], tree.threshold[node]
    tests = [f"at most {limit:,.6g}", f"over {limit:,.6g}"]
    if np.isinf(limit):  # how scikit-learn splits the known from the missing
        tests = ["known", "missing"]
    elif gaps[column]:
        tests[0 if tree.missing_go_to_left[node] else 1] += ", or missing"
    children = tree.children_left[node], tree.children_right[node]
    for child, test in zip(children, tests, strict=True):
        customers = int(tree.n_node_samples[child])
        buyers = round(customers * tree.value[child, 0, 1])
        yield depth, f"{names[column]} is {test}", customers, buyers
        yield from _cart_branches(cart, names, gaps, child, depth + 1)
