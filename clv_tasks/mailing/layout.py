"""The list as the bytes of a vendor's file."""

import io
import re
import unicodedata
from typing import Any, get_args

import pandas as pd
import pyarrow.compute as pc
from anyascii import anyascii

from clv_tasks.config.layout import Column, Layout, PostalField
from clv_tasks.errors import ClvError
from clv_tasks.mailing.text import TEXT, concatenated, joined, mapped, to_arrow, to_series
from clv_tasks.spreadsheet import as_text_cells

POSTAL_FIELDS: tuple[str, ...] = get_args(PostalField)
XLSX_MAX_ROWS = 1_048_576
XLSX_MAX_CHARACTERS = 32_767

# Line breaks, tabs and other characters that would split a record or corrupt a workbook.
_CONTROLS = "[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]+"
_CODES = ("customer_id", "key_code", "email")  # matched by machine, so never re-spelled


def render(pieces: pd.DataFrame, layout: Layout) -> bytes:
    """Only the layout's columns are written, whatever else `pieces` holds."""
    if layout.format == "xlsx" and len(pieces) + layout.has_header > XLSX_MAX_ROWS:
        raise ClvError(
            f"The list has {len(pieces):,} pieces, and a workbook holds {XLSX_MAX_ROWS:,} rows. "
            "Set mailing.layout.format to csv."
        )
    columns = _columns(pieces, layout)
    cells = _cells(pieces, columns, layout)
    if len(problems := _problems(cells, columns, layout)):
        raise ClvError(describe_misfits(problems, layout))
    if layout.has_header:
        cells = pd.concat([_header(columns, layout), cells], ignore_index=True)
    if layout.format == "xlsx":
        return _workbook(cells)
    if layout.format == "fixed":
        lines = joined([_padded(cells[c.title], c.max_length or 0, layout) for c in columns], "")
    else:
        lines = joined([_quoted(cells[c.title], layout) for c in columns], layout.delimiter)
    line_end = "\r\n" if layout.line_end == "crlf" else "\n"
    return concatenated(lines + line_end).encode(layout.encoding)


def find_misfits(pieces: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """A `column` and a `problem` for each value that cannot be written, under the pieces' index."""
    columns = _columns(pieces, layout)
    holds_anything = layout.format == "csv" and layout.encoding == "utf-8"
    if holds_anything and not any(column.max_length for column in columns):
        pieces = pieces.iloc[:0]
    return _problems(_cells(pieces, columns, layout), columns, layout)


def describe_misfits(misfits: pd.DataFrame, layout: Layout) -> str:
    counts = misfits.groupby(["column", "problem"]).size().reset_index()
    found = "; ".join(f"{n:,} in {column} ({problem})" for column, problem, n in counts.to_numpy())
    remedy = "Correct them or change the layout."
    if layout.misfits == "stop":
        remedy += " Setting mailing.layout.misfits to skip leaves such customers out."
    return f"Some values do not fit mailing.layout: {found}. {remedy}"


def _columns(pieces: pd.DataFrame, layout: Layout) -> tuple[Column, ...]:
    if layout.columns is None:
        fields = ("customer_id", "key_code", *POSTAL_FIELDS)
        return tuple(Column.model_validate(field) for field in fields if field in pieces)
    if absent := [c.field for c in layout.columns if c.field and c.field not in pieces]:
        raise ClvError(
            f"mailing.layout prints {', '.join(absent)}, but the list has no addresses. "
            "Declare inputs.customers with an address1 column, or remove those columns."
        )
    return layout.columns


def _cells(pieces: pd.DataFrame, columns: tuple[Column, ...], layout: Layout) -> pd.DataFrame:
    cells = pd.DataFrame(index=pieces.index)
    for column in columns:
        source = pieces[column.field] if column.field else pd.Series(column.value, pieces.index)
        values = source.astype(TEXT).fillna("")
        values = values.str.replace(_CONTROLS, " ", regex=True).str.strip()
        if column.field and column.field not in _CODES:
            values = _respelled(values, layout)
        cells[column.title] = values
    return as_text_cells(cells).astype(TEXT) if layout.format == "csv" else cells


def _header(columns: tuple[Column, ...], layout: Layout) -> pd.DataFrame:
    # A header line is not data: only in a fixed-width file must it keep to the column's length.
    is_fixed = layout.format == "fixed"
    titles = tuple(
        Column(header=c.title, value=c.title, max_length=c.max_length if is_fixed else None)
        for c in columns
    )
    header = _cells(pd.DataFrame(index=[0]), titles, layout)
    for title, problem in _problems(header, titles, layout).to_numpy():
        raise ClvError(f"The header {title} in mailing.layout does not fit ({problem}). Change it.")
    return header


def _beyond_ascii(values: pd.Series) -> Any:
    return ~pc.string_is_ascii(to_arrow(values)).to_numpy(zero_copy_only=False)


def _respelled(values: pd.Series, layout: Layout) -> pd.Series:
    def respell(value: str) -> str:
        # An e followed by a combining accent becomes the é that 8-bit encodings have.
        value = unicodedata.normalize("NFC", value.upper() if layout.uppercase else value)
        if layout.transliterate:
            return "".join(c if _encodes(c, layout.encoding) else anyascii(c) for c in value)
        return value

    special = _beyond_ascii(values)
    if special.any():
        values = values.mask(special, mapped(values.where(special), respell))
    if layout.uppercase:
        values = to_series(pc.ascii_upper(to_arrow(values)), values.index)
    return values


def _encodes(value: str, encoding: str) -> bool:
    try:
        value.encode(encoding)
    except UnicodeEncodeError:
        return False
    return True


def _lengths(values: pd.Series, layout: Layout) -> Any:
    """Characters, but bytes in a fixed-width file, whose readers count positions in bytes."""
    lengths = values.str.len().to_numpy(dtype=int, copy=True)
    if layout.format == "fixed":
        special = _beyond_ascii(values)
        lengths[special] = [len(v.encode(layout.encoding, "replace")) for v in values[special]]
    return lengths


def _problems(cells: pd.DataFrame, columns: tuple[Column, ...], layout: Layout) -> pd.DataFrame:
    found = []
    for column in columns:
        values, failures = cells[column.title], {}
        if limit := column.max_length or (layout.format == "xlsx" and XLSX_MAX_CHARACTERS):
            failures[f"longer than {limit}"] = values.index[_lengths(values, layout) > limit]
        special = values[_beyond_ascii(values)]
        unwritable = [value for value in special.unique() if not _encodes(value, layout.encoding)]
        failures[f"not writable in {layout.encoding}"] = special.index[special.isin(unwritable)]
        found += [
            pd.DataFrame({"column": column.title, "problem": problem}, index=rows)
            for problem, rows in failures.items()
        ]
    return pd.concat(found)


def _padded(values: pd.Series, width: int, layout: Layout) -> pd.Series:
    spaces = pd.array([" " * count for count in range(width + 1)], dtype=TEXT)
    return joined([values, pd.Series(spaces[width - _lengths(values, layout)], values.index)], "")


def _quoted(values: pd.Series, layout: Layout) -> pd.Series:
    # A spreadsheet may split on a comma or semicolon whatever the delimiter is, and so start a
    # cell, and a formula, in the middle of a value.
    special = values.str.contains(f'[",;{re.escape(layout.delimiter)}]') | layout.quote_all
    if not special.any():
        return values
    return values.mask(special, '"' + values.str.replace('"', '""') + '"')


def _workbook(cells: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("mail_list")

    def text_cell(value: str) -> Any:
        # openpyxl takes =1+1 for a formula and #N/A for an error, unless told the type.
        if not value.startswith(("=", "#")):
            return value or None
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"
        return cell

    for row in cells.itertuples(index=False, name=None):
        sheet.append([text_cell(value) for value in row])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
