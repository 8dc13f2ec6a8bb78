"""Rewrites a worksheet, or a text file that DuckDB will not take, as one that it will."""

import csv
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from clv_tasks.inputs.delimited import has_undecoded_bytes
from clv_tasks.inputs.fields import Field
from clv_tasks.inputs.problems import too_many_cells
from clv_tasks.inputs.sheets import Sheet, csv_reader, wrong_encoding


def write_regular_copy(name: str, sheet: Sheet, fields: Sequence[Field], target: Path) -> str:
    """Write the wanted columns and each row's line number as UTF-8, and return their reader."""
    assert sheet.rows is not None
    positions, width = sorted({field.position for field in fields}), len(sheet.header)
    with target.open("w", encoding="utf-8", newline="") as file, closing(sheet.rows()) as rows:
        writer = csv.writer(file)
        writer.writerow(["line", *positions])
        for line, row in rows:
            if line <= sheet.header_line or not row:
                continue
            if len(row) < width:  # spreadsheets leave off empty cells at a row's end
                row += [""] * (width - len(row))
            elif len(row) > width and "".join(row[width:]).strip():
                raise too_many_cells(sheet, line, len(row))
            try:
                writer.writerow([line, *map(row.__getitem__, positions)])
            except UnicodeEncodeError:
                header = next(f.header for f in fields if has_undecoded_bytes(row[f.position]))
                raise wrong_encoding(name, f"{sheet.label}, line {line}, column {header}") from None
    renamed = ", ".join(f"c{n + 1} as c{position}" for n, position in enumerate(positions))
    return f"(select c0::int as line, {renamed} from {csv_reader(target, ',', len(positions) + 1)})"
