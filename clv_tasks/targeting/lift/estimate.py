"""The lift that a list is built on."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Lift:
    """The share of the horizon's expected sales that one piece causes, with a 95% interval."""

    value: float
    low: float
    high: float
    source: Literal["assumed", "measured"]
    evidence_weight: float = 0.0  # the rest of `value` comes from the assumption
    # Empty unless lift is shown to vary. The edges are expected sales, and lie between the values.
    segment_edges: tuple[float, ...] = ()
    segment_values: tuple[float, ...] = ()

    def for_ranked(self, expected_sales: ArrayLike) -> np.ndarray:
        """Each household's lift, from its expected sales.

        Never below zero, which would make a customer with a negative margin look worth a piece.
        """
        segment = np.searchsorted(self.segment_edges, np.asarray(expected_sales), side="right")
        return np.array(self.segment_values or (self.value,)).clip(min=0)[segment]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Lift":
        fields: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in saved.items()
        }
        return cls(**fields)
