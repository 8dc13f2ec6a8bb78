"""Decides which of a sheet's columns are read, and refuses a sheet that lacks a needed one."""

from collections.abc import Iterable

from clv_tasks.inputs.columns import match_columns
from clv_tasks.inputs.problems import missing_column
from clv_tasks.inputs.sheets import Sheet
from clv_tasks.inputs.staging import Stage


def find_columns(
    stage: Stage, sheet: Sheet, columns: Iterable[str], never_guessed: Iterable[str] = ()
) -> dict[str, str]:
    """Our name to the header's."""
    columns = list(columns)
    declared = {ours: name for ours, name in stage.source.columns.items() if ours in columns}
    found = match_columns(sheet.header, columns, declared, never_guessed)
    for column, name in declared.items():
        if name and column not in found:
            raise missing_column(stage.name, sheet, column, name)
    return {column: found[column] for column in columns if column in found}


def require(stage: Stage, sheet: Sheet, found: dict[str, str], *columns: str) -> None:
    for column in columns:
        if column not in found:
            raise missing_column(stage.name, sheet, column, None)
