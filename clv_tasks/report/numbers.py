"""Table cells as a reader wants them."""

import math

import pandas as pd

_MISSING = "–"


def as_text(column: pd.Series) -> list[str]:
    if pd.api.types.is_bool_dtype(column):
        return ["yes" if value else "no" for value in column]
    if not pd.api.types.is_numeric_dtype(column):
        return [_MISSING if pd.isna(value) else str(value) for value in column]
    finite = column[column.abs() < math.inf]
    if (finite == finite.round()).all():
        return [f"{value:,.0f}" if math.isfinite(value) else _MISSING for value in column]
    # One number of decimals lines a column up, unless that would round some value to nothing.
    sizes = finite[finite != 0].abs()
    decimals = _decimals(sizes.median())
    if (finite == finite.round(2)).all():  # already rounded, like money
        decimals = min(decimals, 2)
    is_uniform = sizes.max() < 1000 * sizes.min()
    return [_number(value, decimals if is_uniform else None) for value in column]


def _decimals(size: float) -> int:
    """Enough for three significant figures."""
    return max(0, 2 - math.floor(math.log10(size)))


def _number(value: float, decimals: int | None) -> str:
    if not math.isfinite(value):
        return _MISSING
    if value == 0:
        return "0"
    if abs(value) < 1e-4:
        return f"{value:.0e}"
    return f"{value:,.{_decimals(abs(value)) if decimals is None else decimals}f}"
