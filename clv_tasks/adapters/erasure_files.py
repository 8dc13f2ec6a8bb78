"""The files in run folders that have a row for each customer."""

import csv
from collections.abc import Collection, Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clv_tasks.adapters.run_folder import RunFolder
from clv_tasks.spreadsheet import as_text_cells
from clv_tasks.workspace import Workspace

KEY = "customer_id"


def run_folders(workspace: Workspace) -> list[RunFolder]:
    workspace.runs.fs.invalidate_cache()  # s3fs remembers listings for the life of the process
    return [RunFolder(path.parent) for path in sorted(workspace.runs.glob("*/run.json"))]


def customer_files(folder: RunFolder) -> list[str]:
    """Found by their columns, not their names, so that no new kind of file is ever missed."""
    return [name for name in _names(folder) if KEY in _columns(folder, name)]


def unfinished_files(folder: RunFolder) -> list[str]:
    """What killed tasks left half written. It cannot be read, so it may name anyone."""
    return [name for name in _names(folder) if name.endswith(".partial")]


def remove_rows(folder: RunFolder, name: str, ids: Collection[str]) -> bool:
    """True if the file had any row of these customers. Other rows keep their exact values."""
    remove = _remove_from_csv if name.endswith(".csv") else _remove_from_parquet
    return remove(folder, name, ids)


def _names(folder: RunFolder) -> list[str]:
    root = folder.path.path
    return [path.removeprefix(root).lstrip("/") for path in folder.path.fs.find(root)]


def _columns(folder: RunFolder, name: str) -> list[str]:
    if not name.endswith((".parquet", ".csv")):
        return []
    with (folder.path / name).open("rb") as file:
        if name.endswith(".parquet"):
            return pq.read_schema(file).names
        return next(csv.reader([file.readline().decode("utf-8-sig", "replace")]), [])


def _remove_from_parquet(folder: RunFolder, name: str, ids: Collection[str]) -> bool:
    def is_theirs(rows: pa.Table | pa.RecordBatch) -> pa.Array:
        return pc.is_in(rows[KEY].cast(pa.string()), pa.array(list(ids), pa.string()))

    with folder.arrow_file(name) as file:
        source = pq.ParquetFile(file)
        if not pc.any(is_theirs(source.read([KEY]))).as_py():
            return False
        with (
            folder.writing(name) as target,
            pq.ParquetWriter(target, source.schema_arrow) as writer,
        ):
            for batch in source.iter_batches():
                writer.write_batch(batch.filter(pc.invert(is_theirs(batch))))
    return True


def _remove_from_csv(folder: RunFolder, name: str, ids: Collection[str]) -> bool:
    spellings = {*ids, *as_text_cells(pd.DataFrame({KEY: list(ids)}))[KEY]}
    content = folder.read_bytes(name)
    if not any(spelling.replace('"', '""').encode() in content for spelling in spellings):
        return False
    position = _columns(folder, name).index(KEY)
    kept = b"".join(
        raw
        for cells, raw in _records(content)
        if spellings.isdisjoint(cells[position : position + 1])
    )
    if kept != content:
        folder.write_bytes(name, kept)
    return kept != content


def _records(content: bytes) -> Iterator[tuple[list[str], bytes]]:
    """Each record's cells, and the bytes that it was read from."""
    lines = content.splitlines(keepends=True)
    # A spreadsheet may have saved the file again, with names in another encoding.
    reader, start = csv.reader(line.decode(errors="replace") for line in lines), 0
    for cells in reader:
        yield cells, b"".join(lines[start : reader.line_num])
        start = reader.line_num
