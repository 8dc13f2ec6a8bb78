"""Columns of text, kept in Arrow so that a million rows take a fraction of a second."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pd.StringDtype("pyarrow", na_value=np.nan)  # a fifth of the memory of Python strings


def text_column(frame: pd.DataFrame, name: str) -> pd.Series:
    """Trimmed, with NaN for a blank value or a column that the frame does not have."""
    if name not in frame:
        return to_series(pa.nulls(len(frame), pa.large_string()), frame.index)
    values = frame[name].astype(TEXT).str.strip()
    return values.mask(values == "")


def to_arrow(values: pd.Series) -> pa.Array:
    array = pa.array(values.astype(TEXT), pa.large_string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def to_series(array: pa.Array, index: pd.Index) -> pd.Series:
    return pd.Series(pd.array(array, dtype=TEXT), index=index)


def map_distinct(array: pa.Array, convert: Callable[[str], str | None]) -> pa.Array:
    """Call `convert` once for each distinct value. Nulls stay null."""
    coded = array.dictionary_encode()
    converted = pa.array(map(convert, coded.dictionary.to_pylist()), pa.large_string())
    return converted.take(coded.indices)


def mapped(values: pd.Series, convert: Callable[[str], str | None]) -> pd.Series:
    return to_series(map_distinct(to_arrow(values), convert), values.index)


def positions(values: pd.Series, among: pd.Series) -> np.ndarray:
    """Where each value first appears in `among`, or -1. A missing value matches nothing."""
    found = pc.index_in(to_arrow(values), value_set=to_arrow(among), skip_nulls=True)
    return found.fill_null(-1).to_numpy()


def is_among(values: pd.Series, among: pd.Series) -> np.ndarray:
    return positions(values, among) >= 0


def coalesced(values: pd.Series, fallback: pd.Series) -> pd.Series:
    """`fillna`, without its detour through Python strings."""
    return to_series(pc.coalesce(to_arrow(values), to_arrow(fallback)), values.index)


def joined(columns: list[pd.Series], separator: str) -> pd.Series:
    """Each row's values end to end; missing if any of them is."""
    rows = pc.binary_join_element_wise(
        *map(to_arrow, columns), pa.scalar(separator, pa.large_string())
    )
    return to_series(rows, columns[0].index)


def concatenated(values: pd.Series) -> str:
    array = to_arrow(values)
    whole = pa.LargeListArray.from_arrays([0, len(array)], array)
    return str(pc.binary_join(whole, pa.scalar("", pa.large_string()))[0].as_py())
