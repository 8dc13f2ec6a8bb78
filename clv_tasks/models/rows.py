"""Ways to do less work on many rows, none of which depends on the rows' order."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from clv_tasks.models.arguments import Floats

Positions = NDArray[np.intp]

BLOCK_ROWS = 8192  # a block's temporary arrays stay in the processor's cache


def blocks(count: int, size: int = BLOCK_ROWS) -> Iterator[slice]:
    """Nearly equal slices. NumPy sums a lone column in another order, which would break ties."""
    parts = -(-count // size)
    return (slice(count * part // parts, count * (part + 1) // parts) for part in range(parts))


def sorted_groups(columns: Sequence[Floats]) -> tuple[Positions, Positions]:
    """An order that puts equal rows together, and where each run of equal rows starts in it.

    One float key sorts several times faster than the columns in turn. Rows whose keys collide are
    still compared in full, so at worst a duplicate goes unnoticed.
    """
    key = columns[0].copy()
    for place, column in enumerate(columns[1:]):
        weight = 0.5 if place == 0 else 1e-4 / np.sqrt(place + np.pi)
        key += column * (weight / (np.abs(column).max(initial=0) or 1))
    order = np.argsort(key)
    is_new = np.zeros(len(key), dtype=bool)
    is_new[:1] = True
    for column in columns:
        ordered = column[order]
        is_new[1:] |= ordered[1:] != ordered[:-1]
    return order, np.flatnonzero(is_new)


def distinct(columns: Sequence[Floats], weights: Floats | None = None) -> tuple[Positions, Floats]:
    """One position for each distinct row, and how many customers it stands for."""
    order, starts = sorted_groups(columns)
    if weights is not None:
        return order[starts], np.add.reduceat(weights[order], starts)
    return order[starts], np.diff(starts, append=len(order)).astype(np.float64)


def thin(counts: Floats, size: int) -> tuple[Positions, Floats]:
    """Every n-th customer of sorted, grouped rows: a stratified sample, weighted to the whole."""
    if len(counts) <= size:
        return np.arange(len(counts)), counts
    stride = counts.sum() / size
    hits = np.diff(np.floor(np.cumsum(counts) / stride + 0.5), prepend=0)
    rows = np.flatnonzero(hits)
    return rows, hits[rows] * stride
