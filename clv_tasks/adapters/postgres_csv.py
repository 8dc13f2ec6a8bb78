"""The text of PostgreSQL's `COPY ... (FORMAT csv, HEADER)`, to and from Arrow.

It makes no Python object for each value, which the driver's own rows would.
"""

from io import BytesIO
from typing import IO

import pyarrow as pa
from pyarrow import csv


def to_copy_text(rows: pa.RecordBatch) -> BytesIO:
    file = BytesIO()
    csv.write_csv(rows, file)
    file.seek(0)
    return file


def from_copy_text(file: IO[bytes], columns: pa.Schema) -> pa.Table:
    """Reads `file` from its start. A bare empty cell is null, and a quoted one is empty text."""
    file.seek(0)
    return csv.read_csv(
        file,
        parse_options=csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        convert_options=csv.ConvertOptions(
            column_types=columns,
            true_values=["t"],
            false_values=["f"],
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
