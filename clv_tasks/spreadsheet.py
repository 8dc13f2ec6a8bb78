"""Keeps users' text from running as a formula when a CSV file is opened in a spreadsheet."""

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would evaluate."""
    safe = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        text = table[name].astype("string[pyarrow]")
        safe[name] = text.mask(text.str.startswith(_FORMULA_STARTS, na=False), "'" + text)
    return safe
