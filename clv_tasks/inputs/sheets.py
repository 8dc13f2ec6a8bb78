"""Finds an input's files, and in each the table: a CSV file, a Parquet file or a worksheet."""

import glob
import re
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

import duckdb
import webencodings

from clv_tasks.config.inputs import COLUMNS, Source
from clv_tasks.errors import ClvError
from clv_tasks.inputs.columns import plain, usual_names
from clv_tasks.inputs.delimited import (
    SEPARATORS,
    Rows,
    has_short_lines,
    is_gzipped,
    open_text,
    text_rows,
)
from clv_tasks.inputs.limits import MAX_COLUMNS, MAX_LINE_CHARACTERS, MAX_TITLE_ROWS
from clv_tasks.inputs.sql import literal
from clv_tasks.inputs.workbook import open_workbook, sheet_rows

_DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".parquet", ".xlsx")


@dataclass(frozen=True)
class Sheet:
    """One table of one file. It can be read through `rows`, through `reader`, or both."""

    label: str
    header: tuple[str, ...]
    header_line: int = 1
    rows: Callable[[], Rows] | None = None  # forgiving, and knows line numbers
    reader: str | None = None  # SQL, and fast: columns c0, c1, ... and line
    line_word: str = "line"
    types: Mapping[str, str] = field(default_factory=dict)  # by header, where not text
    zones: Mapping[str, str] = field(default_factory=dict)  # of Parquet's timestamps


def find_files(name: str, source: Source, root: Path) -> list[Path]:
    files: set[Path] = set()
    for pattern in source.path:
        exact = root / Path(pattern).expanduser()
        if exact.is_dir():
            found = [path for path in exact.iterdir() if path.suffix.lower() in _DATA_SUFFIXES]
        elif exact.exists():
            found = [exact]
        else:
            wanted = str(Path(pattern).expanduser())
            found = [root / p for p in glob.glob(wanted, root_dir=root, recursive=True)]  # noqa: PTH207
        # Excel keeps ~$name.xlsx beside an open workbook, and macOS ._name beside a copied file.
        found = [path for path in found if path.is_file() and path.name[:2] not in ("~$", "._")]
        if not found:
            raise ClvError(
                f"No file matches {pattern} in {root}. Put it there, or correct inputs.{name}.path."
            )
        files.update(found)
    return sorted(files)


def open_sheets(name: str, source: Source, path: Path) -> list[Sheet]:
    known = {usual for column in COLUMNS[name] for usual in usual_names(column)}
    known |= {plain(header) for header in source.columns.values() if header}
    try:
        with path.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        raise ClvError(
            f"Cannot read {path}: {error.strerror}. Close it, or correct its permissions."
        ) from None
    if start == b"PAR1":
        return [_parquet_sheet(path)]
    if start == b"PK\x03\x04":
        return _workbook_sheets(name, source, path, known)
    if start in (b"\xd0\xcf\x11\xe0", b"%PDF"):
        raise ClvError(
            f"{path.name} is an old or password-protected workbook, or a document. "
            "Save it as .xlsx or CSV, without a password."
        )
    return [_text_sheet(name, source, path, known)]


def csv_reader(path: Path, separator: str, width: int) -> str:
    """Nothing is sniffed, so every row is held to the header and ids keep their zeros."""
    columns = ", ".join(f"c{position}: 'text'" for position in range(width))
    return f"""read_csv(
        {literal(glob.escape(str(path)))}, columns = {{{columns}}}, delim = {literal(separator)},
        header = true, auto_detect = false, quote = '"', escape = '"', hive_partitioning = false,
        compression = '{"gzip" if is_gzipped(path) else "none"}',
        max_line_size = {MAX_LINE_CHARACTERS})"""


def _text_sheet(name: str, source: Source, path: Path, known: set[str]) -> Sheet:
    if webencodings.lookup(source.encoding) is None:
        raise ClvError(f"inputs.{name}.encoding is not known. Use a name such as windows-1252.")
    tops = {
        separator: _top(text_rows(path, source.encoding, separator, strict=False))
        for separator in ([source.separator] if source.separator else SEPARATORS)
    }
    separator = max(tops, key=lambda s: max((_fit(r, known) for r in tops[s]), default=(0, 0)))
    line, header = _find_header(path.name, tops[separator], known)
    if "\0" in "".join(header):
        raise wrong_encoding(name, f"{path.name}, line {line}")
    with open_text(path, source.encoding) as (_, encoding):
        reader = None
        if encoding == "utf-8" and line == 1 and has_short_lines(path):
            reader = f"(select *, null as line from {csv_reader(path, separator, len(header))})"
    return Sheet(
        path.name, header, line, partial(text_rows, path, source.encoding, separator), reader
    )


def wrong_encoding(name: str, place: str) -> ClvError:
    return ClvError(
        f"{place}: the text is not in the expected encoding. Save the file as CSV UTF-8, or name "
        f"its encoding under inputs.{name}. For Excel's plain CSV in the Americas and western "
        "Europe that is `encoding: windows-1252`."
    )


def _workbook_sheets(name: str, source: Source, path: Path, known: set[str]) -> list[Sheet]:
    with open_workbook(path) as workbook:
        titles = [sheet.title for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        if source.sheet:
            titles = [title for title in workbook.sheetnames if plain(title) == plain(source.sheet)]
        tops = {title: _top(sheet_rows(path, workbook[title])) for title in titles}
        choices = f"Set inputs.{name}.sheet to one of: {', '.join(workbook.sheetnames)}."
    if not tops:
        raise ClvError(f"{path.name} has no such sheet. {choices}")
    fits = {title: max((_fit(r, known)[0] for r in tops[title]), default=0) for title in titles}
    # A cover page or a pivot table has at most a stray column name in common with the data.
    fewest = min(max(fits.values()), 3 if name == "orders" else 1)
    sheets = []
    for title in (title for title in titles if fits[title] >= fewest):
        label = f"{path.name}, sheet {title}"
        line, header = _find_header(label, tops[title], known)
        rows = partial(_worksheet_rows, path, title, len(header))
        sheets.append(Sheet(label, header, line, rows, line_word="row"))
    if len({frozenset(map(plain, sheet.header)) for sheet in sheets}) > 1:
        raise ClvError(f"{path.name} has several sheets that could hold {name}. {choices}")
    return sheets


def _worksheet_rows(path: Path, title: str, width: int) -> Rows:
    with open_workbook(path) as workbook:
        yield from sheet_rows(path, workbook[title], width)


def _parquet_sheet(path: Path) -> Sheet:
    import pyarrow
    import pyarrow.parquet

    file = f"read_parquet({literal(glob.escape(str(path)))}, hive_partitioning = false)"
    try:
        schema = pyarrow.parquet.read_schema(path)
        with duckdb.connect() as con:
            types = [row[1] for row in con.sql(f"describe from {file}").fetchall()]
    except (duckdb.Error, pyarrow.ArrowException, OSError):
        raise ClvError(f"{path.name} is damaged or cut short. Export it again.") from None
    _check_width(path.name, len(types))
    names = ", ".join(f"c{position}" for position in range(len(types)))
    return Sheet(
        path.name,
        tuple(schema.names),
        reader=f"(select *, file_row_number + 1 as line from {file} as file({names}))",
        line_word="row",
        types=dict(zip(schema.names, types, strict=True)),
        zones={column.name: column.type.tz for column in schema if getattr(column.type, "tz", "")},
    )


def _top(rows: Rows) -> list[tuple[int, list[str]]]:
    with closing(rows):
        return [row for row in islice(rows, MAX_TITLE_ROWS + 1) if "".join(row[1]).strip()]


def _fit(row: tuple[int, list[str]], known: set[str]) -> tuple[int, int]:
    """A header has the most known names or, where no row has any, the most cells."""
    cells = row[1][: MAX_COLUMNS + 1]
    names = len(known.intersection(map(plain, cells)))
    return names, 0 if names else sum(map(bool, cells))


def _find_header(
    label: str, top: list[tuple[int, list[str]]], known: set[str]
) -> tuple[int, tuple[str, ...]]:
    if not top:
        raise ClvError(f"{label} is empty. Export it again, with its header row.")
    line, header = max(top, key=lambda row: _fit(row, known))
    _check_width(label, len(header))
    for above, cells in top:
        looks_like_data = re.fullmatch(r"\S*[\d@]\S*", cells[0])
        if above < line and looks_like_data and sum(map(bool, cells)) >= sum(map(bool, header)):
            raise ClvError(
                f"{label}: line {above} looks like data, but the header is on line {line}. "
                "Move the header to the top."
            )
    return line, tuple(cell.strip() for cell in header)


def _check_width(label: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise ClvError(
            f"{label} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Export fewer."
        )
