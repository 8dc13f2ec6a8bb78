"""The rows of an xlsx workbook, as the text that a CSV file would hold."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from clv_tasks.errors import ClvError
from clv_tasks.inputs.delimited import Rows
from clv_tasks.inputs.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_ROWS, MAX_WORKBOOK_TEXT_BYTES

_CURRENCY_IN_FORMAT = re.compile(r"[€£¥₹]|(?<!\[)\$")


@contextmanager
def open_workbook(path: Path) -> Iterator[Any]:
    import openpyxl

    with _as_clv_error(path), path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles, and quoting cells
        _check_size(path)
        with closing(
            openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        ) as workbook:
            yield workbook


def sheet_rows(path: Path, worksheet: Any, width: int | None = None) -> Rows:
    worksheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    with _as_clv_error(path):
        for number, row in enumerate(worksheet.iter_rows(max_col=width), start=1):
            if number > MAX_WORKBOOK_ROWS:
                raise ClvError(
                    f"{path.name} has more than {MAX_WORKBOOK_ROWS:,} rows. Export it as CSV."
                )
            yield number, [_as_text(cell) for cell in row]


@contextmanager
def _as_clv_error(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, IndexError, SyntaxError):
        raise ClvError(
            f"{path.name} is not a readable xlsx workbook. If it is a zip archive, unpack it. "
            "Otherwise save it again as .xlsx or CSV."
        ) from None


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
    held = sum(part.file_size for part in parts if "/worksheets/" not in part.filename)
    if sum(part.file_size for part in parts) > MAX_WORKBOOK_BYTES or held > MAX_WORKBOOK_TEXT_BYTES:
        raise ClvError(
            f"{path.name} unpacks to more than the limit of {MAX_WORKBOOK_BYTES // 10**6:,} MB, "
            f"or {MAX_WORKBOOK_TEXT_BYTES // 10**6} MB of distinct text. Export it as CSV."
        )


def _as_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    shown = cell.number_format or ""
    text = f"{value:.15g}"  # all the digits that a spreadsheet keeps
    if text.isdigit() and shown.startswith("00") and "." not in shown:
        # The postal code 01234 is stored as 1234, with a format that puts the zero back.
        return text.zfill(shown.split(";")[0].count("0"))
    if text[-4:-3] == "." and "e" not in text:
        text += "0"  # as text, 1.234 could be over a thousand
    currency = _CURRENCY_IN_FORMAT.search(shown)
    return currency[0] + text if currency else text
