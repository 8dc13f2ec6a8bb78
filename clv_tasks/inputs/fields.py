"""Ties a column of a file to the SQL that reads it, and settles how the file writes its values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Literal

from duckdb import DuckDBPyConnection

from clv_tasks.config.inputs import Source
from clv_tasks.inputs import amounts, cells, dates
from clv_tasks.inputs.sql import identifier

Kind = Literal["text", "code", "customer", "flag", "date", "number", "share", "band", "card"]

_NUMBERS = ("number", "share", "band")
_DATES = ("date", "card")
_STORED_NUMBERS = ("DOUBLE", "FLOAT", "DECIMAL", "BIGINT", "INTEGER", "SMALLINT", "TINYINT")


@dataclass(frozen=True)
class Field:
    """A `share` may be 35%, a `band` is a number or any text, a `card` is a flag or a date."""

    name: str
    kind: Kind
    header: str
    position: int
    required: bool = False
    stored_as: str = "VARCHAR"
    time_zone: str | None = None
    spelling: str | None = None  # the decimal mark or the date format

    @property
    def cell(self) -> str:
        return f"c{self.position}" + ("" if self.stored_as == "VARCHAR" else "::text")

    @property
    def value_sql(self) -> str:
        if self.kind in _DATES:
            return self._date_sql()
        if self.kind == "band":
            number = self._number_sql()
            if self.name == "income":  # 55,000 or 55.000 is never fifty-five
                whole = rf"regexp_replace({self.cell}, '[.,](\d{{3}})\b', '\1', 'g')"
                number = f"coalesce({number}, {amounts.number_sql(whole, None)})"
            return rf"""coalesce(regexp_replace({number}::text, '\.0$', ''),
                case when not {cells.is_blank(self.cell)} then {cells.text_sql(self.cell)} end)"""
        if self.kind in _NUMBERS:
            return self._number_sql()
        readers = {"code": cells.code_sql, "customer": cells.customer_sql, "flag": cells.flag_sql}
        return readers.get(self.kind, cells.text_sql)(self.cell)

    @property
    def is_unreadable_sql(self) -> str:
        """Over a row that has both the cell and, under the field's name, its value."""
        if self.kind in ("text", "code", "band"):
            return "false"
        at_fault = "true" if self.required else f"not {cells.is_blank(self.cell)}"
        if self.kind == "card":
            at_fault += f" and {cells.flag_sql(self.cell)} is null"
        return f"case when {identifier(self.name)} is null then {at_fault} end"

    def _date_sql(self) -> str:
        if not self.stored_as.startswith(("DATE", "TIMESTAMP")):
            return dates.date_sql(self.cell, self.spelling, self.time_zone)
        day = f"c{self.position}::date"
        if self.stored_as == "TIMESTAMP WITH TIME ZONE":
            day = dates.local_day_sql(f"c{self.position}", self.time_zone or "UTC")
        return f"case when {dates.is_real(day)} then {day} end"

    def _number_sql(self) -> str:
        mark = "." if self.stored_as.startswith(_STORED_NUMBERS) else self.spelling
        if self.kind != "share":
            return amounts.number_sql(self.cell, mark)
        number = amounts.number_sql(f"replace({self.cell}, '%', '')", mark)
        return f"{number} / if(contains({self.cell}, '%'), 100, 1)"

    @property
    def possible_spellings(self) -> tuple[str, ...]:
        if self.stored_as != "VARCHAR":
            return ()
        if self.kind in _DATES:
            return dates.NUMERIC_FORMATS
        return amounts.MARKS if self.kind in _NUMBERS else ()

    def is_read_by_sql(self, spelling: str, today: date) -> str:
        if self.kind in _NUMBERS:
            return f"{amounts.number_sql(f'''rtrim({self.cell}, '%')''', spelling)} is not null"
        # 31/12/25 is not in 2031. A year's grace lets planned mailings count.
        day = dates.formatted_sql(self.cell, spelling)
        latest = today + timedelta(days=366)
        return f"{day} <= '{latest}'"


def settle_spellings(
    con: DuckDBPyConnection, rows: str, fields: Sequence[Field], source: Source, today: date
) -> list[Field]:
    """Give each date and number column the one spelling that reads most of its values.

    A column that cannot tell follows the file's other columns of its kind, if they agree. Otherwise
    it gets none, and its ambiguous values stay unread.
    """
    found: dict[str, str | None] = {}
    for field in (field for field in fields if field.possible_spellings):
        declared = source.date_format if field.kind in _DATES else source.decimal
        found[field.name] = declared or _best_spelling(con, rows, field, today)
    settled = []
    for field in fields:
        others = set(found.values()) & set(field.possible_spellings)
        shared = others.pop() if len(others) == 1 and field.name != "income" else None
        settled.append(replace(field, spelling=found.get(field.name) or shared))
    return settled


def _best_spelling(con: DuckDBPyConnection, rows: str, field: Field, today: date) -> str | None:
    spellings = field.possible_spellings
    counts = ", ".join(f"count(*) filter ({field.is_read_by_sql(s, today)})" for s in spellings)
    telling = r"^\D*\d{1,2}\D+\d{1,2}\D" if field.kind in _DATES else "[.,]"
    values = f"""select distinct {field.cell} from {rows}
        where regexp_matches({field.cell}, '{telling}')"""
    read = con.sql(f"select {counts} from ({values})").fetchall()[0]
    return spellings[read.index(max(read))] if read.count(max(read)) == 1 else None
