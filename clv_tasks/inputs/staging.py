"""Reads one sheet into a staging table, in which each row is either usable or has a `reason`."""

import csv
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from clv_tasks.config.inputs import Source
from clv_tasks.errors import ClvError
from clv_tasks.inputs import cells, problems
from clv_tasks.inputs.columns import plain
from clv_tasks.inputs.fields import Field, Kind, settle_spellings
from clv_tasks.inputs.sheets import Sheet, csv_reader, wrong_encoding
from clv_tasks.inputs.sql import identifier, literal

UNREADABLE = "unreadable_"
_SAMPLE_ROWS = 5_000


@dataclass(frozen=True)
class Plan:
    """How to read a sheet.

    `select` is a query on `parsed`, which has each of `kinds` as a value, each that the sheet has
    as `NAME_cell` too, and `sheet`, `line`, `not_data` and `unreadable` (two reasons, or null).
    """

    kinds: Mapping[str, Kind]
    headers: Mapping[str, str]
    select: str
    required: Collection[str] = ()


@dataclass
class Stage:
    """The rows of one input, from all its files, on their way to the clean table."""

    con: duckdb.DuckDBPyConnection
    name: str
    source: Source
    table: str
    today: date
    labels: list[str] = field(default_factory=list)  # by the table's `sheet` number
    given: dict[str, str] = field(default_factory=dict)  # our column: the header it came from
    notes: list[str] = field(default_factory=list)

    def create(self, columns: Mapping[str, str]) -> None:
        listed = ", ".join(f"{identifier(name)} {kind}" for name, kind in columns.items())
        self.con.execute(
            f"create or replace table {self.table} ({listed}, sheet int, line int, reason text)"
        )

    @property
    def missing_customer_sql(self) -> str:
        """A row that belongs to nobody is left out, whatever else is wrong with it."""
        return f"""case when customer_id is null
            and unreadable is distinct from '{UNREADABLE}customer_id' then 'no_customer' end"""

    def rows(self, query: str) -> list[tuple]:
        return self.con.execute(query).fetchall()

    def add(self, sheet: Sheet, plan: Plan, needs_lines: bool = False) -> None:
        """Read the file directly if it is regular, else through a regular copy.

        DuckDB's reader is many times faster than Python's, but it turns down short rows and mixed
        line ends, cannot number lines, and quotes people's data in its errors.
        """
        self.labels.append(sheet.label)
        fields = self._fields(sheet, plan)
        if sheet.rows is None:
            self._add_parquet(sheet, plan, fields)
        elif needs_lines or not self._add_directly(sheet, plan, fields):
            with TemporaryDirectory(prefix="clv-") as folder:
                reader = self._copy(sheet, fields, Path(folder) / "copy.csv")
                self._add_carefully(sheet, reader, plan, fields)
        if sheet.header_line > 1:
            self.notes.append(
                f"{sheet.label}: the header is on {sheet.line_word} {sheet.header_line}, "
                "and what is above it is left out."
            )

    def _fields(self, sheet: Sheet, plan: Plan) -> list[Field]:
        fields = []
        for name, header in plan.headers.items():
            if sheet.header.count(header) > 1 or (
                header not in self.source.columns.values()
                and sum(plain(other) == plain(header) for other in sheet.header) > 1
            ):
                raise ClvError(f"{sheet.label} has two columns named {header}. Rename one.")
            fields.append(
                Field(
                    *(name, plan.kinds[name], header, sheet.header.index(header)),
                    required=name in plan.required,
                    stored_as=sheet.types.get(header, "VARCHAR"),
                    time_zone=self.source.time_zone or sheet.zones.get(header),
                )
            )
        return fields

    def _add_directly(self, sheet: Sheet, plan: Plan, fields: list[Field]) -> bool:
        if sheet.reader is None:
            return False
        try:
            sample = f"(from {sheet.reader} limit {_SAMPLE_ROWS})"
            self._insert(sheet.reader, plan, self._settle(sample, fields))
        except (duckdb.InvalidInputException, duckdb.IOException):
            return False
        if not self._first_unreadable():
            return True
        self.con.execute(f"delete from {self.table} where sheet = {len(self.labels) - 1}")
        return False

    def _add_parquet(self, sheet: Sheet, plan: Plan, fields: list[Field]) -> None:
        try:
            self._add_carefully(sheet, str(sheet.reader), plan, fields)
        except duckdb.Error as error:
            raise ClvError(
                f"{sheet.label} could not be read ({type(error).__name__}). Export it again."
            ) from None

    def _add_carefully(self, sheet: Sheet, reader: str, plan: Plan, fields: list[Field]) -> None:
        fields = self._settle(reader, fields)
        self._insert(reader, plan, fields)
        for reason, line, count in self._first_unreadable():
            at_fault = next(f for f in fields if UNREADABLE + f.name == reason)
            readings = [at_fault.is_read_by_sql(s, self.today) for s in at_fault.possible_spellings]
            value, can_be_read = self.rows(
                f"""select {at_fault.cell}, {" or ".join(readings) or "false"}
                from {reader} where line = {line}"""
            )[0]
            is_ambiguous = bool(can_be_read) and at_fault.spelling is None
            if is_ambiguous or self.source.unreadable == "stop":
                place = f"{sheet.label}, {sheet.line_word} {line}"
                raise problems.unreadable_value(
                    self.name, place, at_fault, value, count, is_ambiguous
                )

    def _settle(self, rows: str, fields: Sequence[Field]) -> list[Field]:
        return settle_spellings(self.con, rows, fields, self.source, self.today)

    def _first_unreadable(self) -> list[tuple]:
        """For each column at fault: the reason, its first line, and the sheet's count in all."""
        return self.rows(
            f"""select reason, min(line) as first, sum(count(*)) over () from {self.table}
            where sheet = {len(self.labels) - 1} and starts_with(reason, '{UNREADABLE}')
            group by reason order by first"""
        )

    def _insert(self, reader: str, plan: Plan, fields: Sequence[Field]) -> None:
        values = [f"{f.value_sql} as {identifier(f.name)}" for f in fields]
        values += [f"{f.cell} as {identifier(f.name + '_cell')}" for f in fields]
        values += [f"null as {identifier(name)}" for name in plan.kinds if name not in plan.headers]
        faults = " ".join(
            f"when {f.is_unreadable_sql} then {literal(UNREADABLE + f.name)}" for f in fields
        )
        self.con.execute(
            f"""insert into {self.table} by name
            with read as (select *, {", ".join(values)} from {reader}),
            parsed as (
                select *, {len(self.labels) - 1} as sheet, case {faults} end as unreadable,
                    {_not_data_sql(fields)} as not_data
                from read)
            {plan.select}"""
        )

    def _copy(self, sheet: Sheet, fields: Sequence[Field], target: Path) -> str:
        """Write the wanted columns and each row's line as plain UTF-8, and return its reader."""
        assert sheet.rows is not None
        positions, width = sorted({f.position for f in fields}), len(sheet.header)
        with target.open("w", encoding="utf-8", newline="") as file, closing(sheet.rows()) as rows:
            writer = csv.writer(file)
            writer.writerow(["line", *positions])
            for line, row in rows:
                if line <= sheet.header_line or not row:
                    continue
                if len(row) > width and "".join(row[width:]).strip():
                    raise problems.too_many_cells(sheet, line, len(row))
                row += [""] * (width - len(row))
                try:
                    writer.writerow([line, *(row[position] for position in positions)])
                except UnicodeEncodeError:
                    header = next(f.header for f in fields if not _is_text(row[f.position]))
                    place = f"{sheet.label}, line {line}, column {header}"
                    raise wrong_encoding(self.name, place) from None
        renamed = ", ".join(f"c{n + 1} as c{position}" for n, position in enumerate(positions))
        reader = csv_reader(target, ",", len(positions) + 1)
        return f"(select c0::int as line, {renamed} from {reader})"


def _is_text(cell: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in cell)


def _not_data_sql(fields: Sequence[Field]) -> str:
    """Empty rows, headers repeated by joining files, and a report's line of totals."""
    empty = " and ".join(cells.is_blank(f.cell) for f in fields)
    header = " and ".join(
        f"lower({cells.tidy(f.cell)}) = lower({literal(f.header.encode(errors='replace').decode())})"
        for f in fields[:3]
    )
    total = " or ".join(
        rf"regexp_matches({f.cell}, '(?i)^\W*(grand |sub ?)?(totals?|sum|summe)\b')" for f in fields
    )
    required = [identifier(f.name) for f in fields if f.required and f.kind == "date"]
    dated = f"{required[0]} is not null" if required else "false"
    return f"""case when {dated} then null
        when {header} then 'repeated_header' when {empty} then 'empty_row'
        when {bool(required)} and ({total}) then 'total_row' end"""
