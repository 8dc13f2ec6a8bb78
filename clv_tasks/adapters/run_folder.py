"""The files of one run, on a local disk or on S3."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from clv_tasks.findings import Chart, Finding
from clv_tasks.mailing.text import TEXT
from clv_tasks.spreadsheet import as_text_cells


@dataclass(frozen=True)
class RunFolder:
    path: UPath

    def has(self, name: str) -> bool:
        return (self.path / name).exists()

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        """The file appears whole or not at all, so a killed task leaves nothing to misread."""
        target = self.path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{target.name}.partial")
        with partial.open("wb") as file:
            yield file
        target.fs.mv(partial.path, target.path)

    def write_bytes(self, name: str, content: bytes) -> None:
        with self.writing(name) as file:
            file.write(content)

    def read_bytes(self, name: str) -> bytes:
        return (self.path / name).read_bytes()

    def write_json(self, name: str, value: Any) -> None:
        self.write_bytes(name, json.dumps(value, indent=2, default=_plain).encode())

    def read_json(self, name: str) -> Any:
        return json.loads(self.read_bytes(name))

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        with self.writing(name) as file:
            table.to_parquet(file, index=False)

    def arrow_file(self, name: str) -> pa.NativeFile:
        """Not a Python file: Arrow's threads let go of one late, and abort a process that exits."""
        path = self.path / name
        if isinstance(path, Path):
            return pa.OSFile(str(path))
        copy = pa.BufferOutputStream()
        copy.write(path.read_bytes())
        return pa.BufferReader(copy.getvalue())

    def read_table(
        self, name: str, columns: list[str] | None = None, filters: Any = None
    ) -> pd.DataFrame:
        """Dates come back as datetime64, and text as Arrow-backed strings with NaN for null."""
        with self.arrow_file(name) as file:
            table = pq.read_table(file, columns=columns, filters=filters)
        return table.to_pandas(
            date_as_object=False,
            coerce_temporal_nanoseconds=True,
            ignore_metadata=True,
            split_blocks=True,
            types_mapper={pa.string(): TEXT, pa.large_string(): TEXT}.get,
        )

    def write_csv(self, name: str, table: pd.DataFrame) -> None:
        with self.writing(name) as file:
            as_text_cells(table).to_csv(file, index=False)

    def write_finding(self, name: str, finding: Finding) -> None:
        for title, table in (finding.tables | finding.customer_tables).items():
            self.write_csv(f"{name}/{title}.csv", table)
        tables = {title: table.to_dict("list") for title, table in finding.tables.items()}
        shown = vars(finding) | {"tables": tables, "customer_tables": {}}
        self.write_json(
            f"{name}/finding.json", shown | {"charts": list(map(asdict, finding.charts))}
        )

    def read_findings(self) -> dict[str, Finding]:
        findings = {}
        for path in sorted(self.path.glob("*/finding.json")):
            saved = json.loads(path.read_bytes())
            saved["tables"] = {title: pd.DataFrame(t) for title, t in saved["tables"].items()}
            saved["charts"] = [Chart(**chart) for chart in saved["charts"]]
            findings[path.parent.name] = Finding(**saved)
        return findings


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if value is pd.NA or value is pd.NaT:
        return None
    return str(value.date() if isinstance(value, pd.Timestamp) else value)
