"""Turns callers' array-likes into checked float arrays, or refuses them by name."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clv_tasks.config.models import MIN_CUSTOMERS, MIN_REPEAT_BUYERS
from clv_tasks.errors import ClvError, NotEnoughData

Floats = NDArray[np.float64]

MAX_PURCHASES = 1_000_000


class InvalidArgument(ClvError, ValueError):
    """The message names the argument."""


def columns(**arguments: ArrayLike) -> list[Floats]:
    """Finite, non-negative columns of one length. A single number stands for every customer.

    Values are matched by position, so a pandas index plays no part.
    """
    arrays = {name: _column(name, values) for name, values in arguments.items()}
    lengths = {name: len(array) for name, array in arrays.items() if array.ndim}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise InvalidArgument(f"Give one value per customer in each argument: {found}.")
    return list(np.broadcast_arrays(*map(np.atleast_1d, arrays.values())))


def _column(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "mMc":  # these would convert silently, dates into nanoseconds
            raise TypeError
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise InvalidArgument(f"{name} must hold plain numbers, none of them missing.") from None
    if array.ndim > 1:
        raise InvalidArgument(f"{name} must be one column, not of shape {array.shape}.")
    refuse(~np.isfinite(array), f"{name} is missing (NaN) or infinite")
    refuse(array < 0, f"{name} is negative")
    return array


def refuse(is_wrong: NDArray[np.bool_], fault: str) -> None:
    if is_wrong.any():
        raise InvalidArgument(
            f"{fault} in {is_wrong.sum():,} of {is_wrong.size:,} rows, first at position "
            f"{is_wrong.argmax()}. Correct those rows or leave them out."
        )


def require_positive(**numbers: float) -> None:
    for name, number in numbers.items():
        if not 0 < number < np.inf:
            raise InvalidArgument(f"{name} must be a positive, finite number, not {number}.")


def customer_counts(weights: ArrayLike | None, x: Floats) -> Floats | None:
    if weights is None:
        return None
    counts = columns(weights=weights, x=x)[0]
    refuse((counts != np.floor(counts)) | (counts == 0), "weights is not a count of customers")
    return counts


def shaped_like(result: Floats, *arguments: Any) -> Any:
    """A float for a customer given as plain numbers, else an array."""
    return result if len(result) != 1 or any(map(np.ndim, arguments)) else float(result[0])


@dataclass(frozen=True)
class Histories:
    """Repeat purchases, age at the last purchase, and age at the end of observation."""

    x: Floats
    t_x: Floats
    T: Floats

    def take(self, rows: Any) -> "Histories":
        return Histories(self.x[rows], self.t_x[rows], self.T[rows])

    def rough_rate(self, weights: Floats) -> float:
        """Purchases per unit of time, if customers left midway through their silence."""
        return float((self.x @ weights) / ((self.t_x + self.T) @ weights / 2))

    def require_enough(self, weights: Floats | None) -> None:
        is_repeater = self.t_x > 0
        customers = len(self.x) if weights is None else int(weights.sum())
        repeaters = is_repeater.sum() if weights is None else int(weights @ is_repeater)
        if customers < MIN_CUSTOMERS:
            raise NotEnoughData(
                f"There are {customers} customers, and a purchase model needs at least "
                f"{MIN_CUSTOMERS}. Supply more of the order history."
            )
        if repeaters < MIN_REPEAT_BUYERS:
            raise NotEnoughData(
                f"{repeaters} of {customers:,} customers have made a repeat purchase, and a "
                f"purchase model needs at least {MIN_REPEAT_BUYERS} who have. Supply a longer "
                "history, and check that a customer keeps one id from order to order."
            )


def histories(x: Floats, t_x: Floats, T: Floats) -> Histories:
    """Checks that the columns describe customers who can exist."""
    refuse(x != np.floor(x), "x is not a whole number")
    refuse(x > MAX_PURCHASES, f"x is above the limit of {MAX_PURCHASES:,}")
    refuse(t_x > T * (1 + 1e-12), "t_x is greater than T")  # a change of unit can round t_x up
    refuse((x == 0) & (t_x > 0), "t_x is above 0 although x is 0")
    return Histories(x, np.minimum(t_x, T), T)
