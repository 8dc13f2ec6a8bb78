"""Orders and mailings declared as `table:`. They are cleaned in SQL, and never leave the engine."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import pyarrow as pa

from clv_tasks.adapters.warehouse.base import Warehouse, arrow_type
from clv_tasks.adapters.warehouse.sources import describe
from clv_tasks.config.inputs import COLUMNS, OrdersSource, Source
from clv_tasks.errors import ClvError
from clv_tasks.identity import email_key
from clv_tasks.inputs.columns import TABLES, match_columns
from clv_tasks.inputs.dates import is_real
from clv_tasks.inputs.orders import CANCELLED, NEVER_GUESSED
from clv_tasks.inputs.sql import literals
from clv_tasks.inputs.summary import InputSummary

_DATE = {"orders": "order_date", "mailings": "mail_date"}
_NUMBERS = ("amount", "quantity", "unit_price", "cost")
_IDS, _RATES = "incoming_ids", "incoming_rates"


@dataclass(frozen=True)
class _Table:
    warehouse: Warehouse
    name: str  # orders or mailings
    source: Source
    relation: str
    types: pa.Schema
    matched: Mapping[str, str]  # our name: theirs

    def value(self, column: str) -> str:
        """SQL for one of our columns in our type, or for a null of that type."""
        kind = arrow_type("double" if column in _NUMBERS else TABLES[self.name].get(column, "text"))
        sql_type = self.warehouse.sql_type(kind)
        if column not in self.matched:
            return f"cast(null as {sql_type})"
        theirs = f"theirs.{self.warehouse.quote(self.matched[column])}"
        found = self.types.field(self.matched[column]).type
        is_number = any(
            test(found) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
        )
        if kind == pa.string():
            # An id stored as a float must not become 12346.0.
            whole = f"cast({theirs} as decimal(38, 0))" if is_number else theirs
            return f"nullif(trim(cast({whole} as {sql_type})), '')"
        if kind == pa.bool_() and is_number:
            return f"({theirs} != 0)"
        # Engines read 03/04/2026 or 1.149,00 differently, so text is not converted.
        fits = {"date": pa.types.is_temporal(found), "boolean": pa.types.is_boolean(found)}
        if not fits.get(sql_type, is_number):
            raise ClvError(
                f"{self.source.table}, column {self.matched[column]}, must have the type "
                f"{sql_type if sql_type in fits else 'of a number'}. Name a view that converts it."
            )
        return f"cast({theirs} as {sql_type})"

    def distinct(self, value: str, where: str = "true") -> list[str | None]:
        query = f"select distinct {value} from {self.relation} as theirs where {where}"
        return self.warehouse.fetch(query)[0].to_pylist()


def load_event_table(
    warehouse: Warehouse, name: str, target: str, summary: InputSummary, secret: bytes, today: date
) -> InputSummary:
    """Fill `target` with the usable rows, and return `summary` with this input added."""
    table = _open(warehouse, name)
    zone = table.source.time_zone or "UTC"
    warehouse.use_time_zone(zone)
    try:
        _put_ids(table, secret)
        _put_rates(table)
        rows = _judged_rows(table, today)
        excluded = _excluded(table, rows)
        once = "distinct" if name == "mailings" else ""  # equal order lines are real
        usable = f"from ({rows}) as judged where reason is null"
        warehouse.create(target, f"select {once} {', '.join(TABLES[name])} {usable}")
    finally:
        warehouse.drop(_IDS)
        warehouse.drop(_RATES)
    used, usable_rows = warehouse.count(warehouse.ours(target)), excluded.pop(None, 0)
    if once and usable_rows > used:
        excluded["duplicate"] = usable_rows - used
    read = used + sum(excluded.values())
    counts: dict[str, Any] = {"rows_read": read, "rows_used": used, "excluded": excluded}
    given = [column for column in TABLES[name] if column in table.matched or column == "amount"]
    note = f"The {name} are read from {table.source.table}, with days as they fall in {zone}."
    if name != "orders":
        counts = {"other_inputs": summary.other_inputs | {name: counts}}
    return replace(
        summary,
        **counts,
        columns=summary.columns | {name: given},
        headers=summary.headers | {name: dict(table.matched)},
        notes=[*summary.notes, note],
    )


def _open(warehouse: Warehouse, name: str) -> _Table:
    source = warehouse.workspace.settings.inputs.sources[name]
    relation, types = describe(warehouse, name, str(source.table))
    never_guessed = NEVER_GUESSED if name == "orders" else ()
    matched = match_columns(types.names, COLUMNS[name], source.columns, never_guessed)
    needed = [
        "customer_id",
        _DATE[name],
        *(ours for ours, theirs in source.columns.items() if theirs),
    ]
    if name == "orders" and not {"quantity", "unit_price"} <= matched.keys():
        needed.append("amount")
    if missing := [column for column in needed if column not in matched]:
        raise ClvError(
            f"{source.table} has no column for {missing[0]}. Name one of {', '.join(types.names)} "
            f"in inputs.{name}.columns.{missing[0]}."
        )
    return _Table(warehouse, name, source, relation, types, matched)


def _put_ids(table: _Table, secret: bytes) -> None:
    """The ids that change: an e-mail becomes its keyed hash, and a guest's id becomes none."""
    their_id = table.value("customer_id")
    emails = table.distinct(f"lower({their_id})", f"{their_id} like '%_@_%'")
    guests = table.source.guest_ids if isinstance(table.source, OrdersSource) else ()
    changed: dict[str, str | None] = {e: email_key(secret, e) for e in emails if e}
    changed |= dict.fromkeys(map(str.lower, guests))
    columns = {"their_id": list(changed), "our_id": list(changed.values())}
    table.warehouse.put(_IDS, pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string()))))


def _put_rates(table: _Table) -> None:
    given = table.source.currency_rates if isinstance(table.source, OrdersSource) else {}
    rates = {code.upper(): rate for code, rate in given.items()}
    found = table.distinct(table.value("currency")) if "currency" in table.matched else []
    codes = {code.upper() for code in found if code}
    if (rates or len(codes) > 1) and (codes - rates.keys() or None in found):
        raise ClvError(
            f"{table.source.table} has orders in {', '.join(sorted(codes)[:10])}. Give every row a "
            "currency, and every currency a rate in inputs.orders.currency_rates."
        )
    columns = pa.schema({"code": pa.string(), "rate": pa.float64()})
    table.warehouse.put(_RATES, pa.table([list(rates), list(rates.values())], schema=columns))


def _judged_rows(table: _Table, today: date) -> str:
    """Every row in our columns, with the reason for leaving it out, if there is one."""
    values = {column: table.value(column) for column in TABLES[table.name]}
    their_id, day = values["customer_id"], _DATE[table.name]
    values["customer_id"] = f"case when ids.their_id is null then {their_id} else ids.our_id end"
    reasons = {
        "no_customer": "customer_id is null",
        f"unreadable_{day}": f"{day} is null or not ({is_real(day)})",
    }
    if table.name == "orders":
        if "amount" not in table.matched:
            values["amount"] = f"{values['quantity']} * {table.value('unit_price')}"
        for money in ("amount", "cost"):
            as_given, is_return = values[money], f"{values['quantity']} < 0"
            signed = f"case when {is_return} then -abs({as_given}) else {as_given} end"
            values[money] = f"{signed} * coalesce(rates.rate, 1)"
        values["order_status"] = table.value("order_status")
        reasons["cancelled"] = f"lower(order_status) in ({literals(CANCELLED)})"
        # NaN is larger than every number on all three engines.
        reasons["unreadable_amount"] = "amount is null or abs(amount) >= 1e13"
        reasons["future_date"] = f"order_date > date '{today}'"
    return f"""
        select typed.*,
            case {" ".join(f"when {test} then '{reason}'" for reason, test in reasons.items())}
            end as reason
        from (
            select {", ".join(f"{sql} as {column}" for column, sql in values.items())}
            from {table.relation} as theirs
            left join {table.warehouse.ours(_IDS)} as ids on ids.their_id = lower({their_id})
            left join {table.warehouse.ours(_RATES)} as rates
                on rates.code = upper({table.value("currency")})
        ) as typed"""


def _excluded(table: _Table, rows: str) -> dict[str | None, int]:
    """The number of rows for each reason, and for None the number of usable ones."""
    counts = table.warehouse.fetch(
        f"select reason, count(*) from ({rows}) as judged group by reason"
    )
    excluded = dict(zip(*(column.to_pylist() for column in counts.columns), strict=True))
    for reason, count in excluded.items():
        if reason and reason.startswith("unreadable_") and table.source.unreadable == "stop":
            raise ClvError(
                f"{count:,} rows of {table.source.table} have no usable "
                f"{reason.removeprefix('unreadable_')}. Correct them, or set "
                f"inputs.{table.name}.unreadable: skip to count them and leave them out."
            )
    return excluded
