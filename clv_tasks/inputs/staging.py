"""Reads one sheet into a staging table, in which each row is either usable or has a `reason`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from unicodedata import normalize

import duckdb

from clv_tasks.config.inputs import Source
from clv_tasks.errors import ClvError
from clv_tasks.inputs import cells, problems
from clv_tasks.inputs.columns import plain
from clv_tasks.inputs.fields import Field, Kind, settle_spellings
from clv_tasks.inputs.regular_copy import write_regular_copy
from clv_tasks.inputs.sheets import Sheet
from clv_tasks.inputs.sql import identifier, literal

UNREADABLE = "unreadable_"
_SAMPLE_ROWS = 5_000
_TOTAL = r"(?i)\W*(?:grand |sub ?)?(?:totals?|sum|summe)\W*"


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

    def unify_labels(self, column: str) -> None:
        """Garden and GARDEN are one category, under its commonest spelling."""
        name, changes = identifier(column), {}
        commonest: dict[str, str] = {}
        for (label,) in self.rows(
            f"""select {name} from {self.table} where {name} is not null
            group by 1 order by count(*) desc, 1"""
        ):
            usual = commonest.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
            if usual != label:
                changes[label] = usual
        if changes:
            self.con.execute(
                f"""update {self.table} set {name} = new_label
                from (select unnest(?) as old_label, unnest(?) as new_label)
                where {name} = old_label""",
                [list(changes), list(changes.values())],
            )

    def add(self, sheet: Sheet, plan: Plan, needs_lines: bool = False) -> None:
        """Read the file directly if it is regular, else through a regular copy.

        DuckDB's reader is many times faster than Python's, but it turns down short rows and mixed
        line ends, cannot number lines, and quotes people's data in its errors.
        """
        self.labels.append(sheet.label)
        fields = self._fields(sheet, plan)
        if sheet.rows is None:
            self._add_carefully(sheet, str(sheet.reader), plan, fields)
        elif needs_lines or not self._add_directly(sheet, plan, fields):
            with TemporaryDirectory(prefix="clv-") as folder:
                reader = write_regular_copy(self.name, sheet, fields, Path(folder) / "copy.csv")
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
        if not self._unreadable():
            return True
        self.con.execute(f"delete from {self.table} where sheet = {len(self.labels) - 1}")
        return False

    def _add_carefully(self, sheet: Sheet, reader: str, plan: Plan, fields: list[Field]) -> None:
        try:
            fields = self._settle(reader, fields)
            self._insert(reader, plan, fields)
        except (duckdb.OutOfMemoryException, duckdb.IOException):
            raise
        except duckdb.Error as error:  # whose own words may quote a row
            raise ClvError(
                f"{sheet.label} could not be read ({type(error).__name__}). It may be damaged, or "
                "have a row over the size limit. Export it again."
            ) from None
        for reason, count in self._unreadable():
            at_fault = next(f for f in fields if UNREADABLE + f.name == reason)
            self._refuse(sheet, reader, at_fault, count)

    def _refuse(self, sheet: Sheet, reader: str, at_fault: Field, count: int) -> None:
        """Unreadable rows may be skipped on request, but ambiguous ones never."""
        open_spellings = () if at_fault.spelling else at_fault.possible_spellings
        readings = " or ".join(at_fault.is_read_by_sql(s, self.today) for s in open_spellings)
        line, value, is_ambiguous = self.rows(
            f"""select line, {at_fault.cell}, ({readings or "false"}) is true as ambiguous
            from {reader} where line in (
                select line from {self.table} where sheet = {len(self.labels) - 1}
                    and reason = {literal(UNREADABLE + at_fault.name)})
            order by ambiguous desc, line limit 1"""
        )[0]
        if is_ambiguous or self.source.unreadable == "stop":
            place = f"{sheet.label}, {sheet.line_word} {line}"
            raise problems.unreadable_value(self.name, place, at_fault, value, count, is_ambiguous)

    def _settle(self, rows: str, fields: Sequence[Field]) -> list[Field]:
        return settle_spellings(self.con, rows, fields, self.source, self.today)

    def _unreadable(self) -> list[tuple]:
        """The reason and count for each column at fault in the latest sheet, earliest first."""
        return self.rows(
            f"""select reason, count(*) from {self.table}
            where sheet = {len(self.labels) - 1} and starts_with(reason, '{UNREADABLE}')
            group by reason order by min(line)"""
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


def _not_data_sql(fields: Sequence[Field]) -> str:
    """Empty rows, headers repeated by joining files, and a report's line of totals."""
    empty = " and ".join(cells.is_blank(f.cell) for f in fields)
    header = " and ".join(
        f"lower(trim({f.cell}, ' \ufeff')) = lower({literal(problems.header_words([f.header]))})"
        for f in fields[:3]
    )
    dates = [identifier(f.name) for f in fields if f.required and f.kind == "date"]
    # Where rows have no date to lack, only the id can mark the totals: Total may be a company.
    labels = [f.cell for f in fields if dates or f.kind == "customer"]
    total = " or ".join(f"regexp_full_match({cell}, '{_TOTAL}')" for cell in labels)
    return f"""case when {dates[0] if dates else "null"} is not null then null
        when {header} then 'repeated_header' when {empty} then 'empty_row'
        when {total or "false"} then 'total_row' end"""
