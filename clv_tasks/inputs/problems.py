"""Messages about a file's header and cells. They quote no value that could name a person."""

import difflib
import re
from collections.abc import Sequence

from clv_tasks.config.inputs import COLUMNS
from clv_tasks.errors import ClvError
from clv_tasks.inputs.columns import match_columns
from clv_tasks.inputs.delimited import has_undecoded_bytes
from clv_tasks.inputs.fields import Field
from clv_tasks.inputs.sheets import Sheet, wrong_encoding

_ALL_COLUMNS = [column for columns in COLUMNS.values() for column in columns]
_EXPECTED = {
    "date": "a date such as 2026-01-31",
    "number": "a number such as 1149.00",
    "share": "a share such as 0.35 or 35%",
    "flag": "yes or no",
    "card": "yes, no or a start date",
}


def is_header(cells: Sequence[str]) -> bool:
    """False for a row that may be a person's data, and so must not be printed."""
    data = sum(bool(re.search(r"^\W*\d|\d{3}$|@", cell)) for cell in cells)
    return data == 0 or len(match_columns(cells, _ALL_COLUMNS, {})) >= 2


def header_words(header: Sequence[str]) -> str:
    names = ", ".join(name[:40] for name in header[:40] if name)
    return names.encode(errors="replace").decode()


def missing_column(name: str, sheet: Sheet, column: str, declared: str | None) -> ClvError:
    place = f"{sheet.line_word} {sheet.header_line}"
    if has_undecoded_bytes("".join(sheet.header)):
        return wrong_encoding(name, f"{sheet.label}, {place}")
    if not is_header(sheet.header):
        return ClvError(
            f"{sheet.label} has no {column} column: {place} looks "
            "like data, not a header. Add a first row that names the columns."
        )
    close = difflib.get_close_matches(declared or column, sheet.header, n=1, cutoff=0.8)
    likely = match_columns(sheet.header, [column], {}).get(column) or next(iter(close), "NAME")
    remedy = f"`columns: {{{column}: {header_words([likely])}}}`"
    if len(sheet.header) == 1 and sheet.line_word == "line":
        remedy += ", or set `separator` if that is several columns"
    elif column == "amount":
        remedy += ", or name quantity and unit_price there"
    found = f"No name on {place} is a usual one."  # so it may be a person's row after all
    if match_columns(sheet.header, _ALL_COLUMNS, {}):
        found = f"Its columns are: {header_words(sheet.header)}."
    return ClvError(
        f"{sheet.label} has no column {declared or column}. {found} "
        f"Say which it is under inputs.{name}, as in {remedy}."
    )


def unreadable_value(
    name: str, place: str, field: Field, value: str | None, count: int, is_ambiguous: bool
) -> ClvError:
    place = f"{place}, column {field.header}"
    shown = repr(value) if re.fullmatch(r"[\d\W]{1,30}", value or "") else "the value"
    is_date = field.kind in ("date", "card")
    if is_ambiguous:
        choices = (
            '`date_format: "%d/%m/%Y"` for day first, or "%m/%d/%Y" for month first'
            if is_date
            else '`decimal: "."` or `decimal: ","`'
        )
        return ClvError(
            f"{place}: {shown} is ambiguous, and no other value settles the "
            f"{'date format' if is_date else 'decimal mark'}. Under inputs.{name}, set {choices}."
        )
    if field.kind == "customer":
        return ClvError(
            f"{place}: a spreadsheet has rounded the id to scientific notation. "
            "Export the file again, with that column as text."
        )
    fault = f"{shown} is not {_EXPECTED[field.kind]}" if value else "the cell is empty"
    if value and field.spelling:
        fault += f' (the column is read with "{field.spelling}" as its '
        fault += "date_format)" if is_date else "decimal mark)"
    remedies = ["Correct it"]
    if not field.required and (name == "customers" or field.name in COLUMNS[name]):
        remedies.append(f"leave the column unread with `columns: {{{field.name}: null}}`")
    if name != "suppressions":
        remedies.append("leave such rows out with `unreadable: skip`")
    tally = f" {count:,} rows cannot be read." if count > 1 else ""
    return ClvError(f"{place}: {fault}.{tally} {', or '.join(remedies)} under inputs.{name}.")


def too_many_cells(sheet: Sheet, line: int, count: int) -> ClvError:
    return ClvError(
        f"{sheet.label}, line {line} has {count} values, but the header has {len(sheet.header)}. "
        'Put quotes around any value that holds the separator, as in "1,149.00".'
    )
