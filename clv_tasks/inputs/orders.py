"""The orders input: order lines, each counted once and in one currency."""

import re
from collections.abc import Sequence

from clv_tasks.config.inputs import OrdersSource
from clv_tasks.errors import ClvError
from clv_tasks.inputs import shopify
from clv_tasks.inputs.amounts import currency_code, currency_sql
from clv_tasks.inputs.columns import TABLES
from clv_tasks.inputs.fields import Kind
from clv_tasks.inputs.matching import find_columns, require
from clv_tasks.inputs.overlap import mark_overlap
from clv_tasks.inputs.sheets import Sheet
from clv_tasks.inputs.sql import literal, literals
from clv_tasks.inputs.staging import Plan, Stage

KINDS: dict[str, Kind] = {
    "customer_id": "customer",
    "order_date": "date",
    "amount": "number",
    "quantity": "number",
    "unit_price": "number",
    "order_id": "code",
    "product_id": "code",
    "category": "text",
    "cost": "number",
    "currency": "text",
    "order_status": "text",
}
CANCELLED = ("cancelled", "canceled", "void", "voided", "failed", "wc-cancelled", "wc-failed")
# "Total" may be a line's or the whole order's, so a person confirms these in clv.yml.
NEVER_GUESSED = ("customer_id", "order_date", "amount", "unit_price", "cost", "order_status")
_TELLING_LINES, _TELLING_ORDERS = 50_000, 20


def stage_orders(stage: Stage, sheets: Sequence[Sheet], source: OrdersSource) -> None:
    from_shopify = [sheet for sheet in sheets if shopify.is_orders(sheet.header)]
    extra = shopify.STAGED_COLUMNS if from_shopify else {}
    stage.create({**TABLES["orders"], "currency": "text", **extra})
    for sheet in sheets:
        if sheet in from_shopify:
            shopify.add_orders(stage, sheet)
        else:
            stage.add(sheet, _plan(stage, sheet))
    if source.guest_ids:
        stage.con.execute(
            f"""update {stage.table} set reason = 'no_customer' where reason is null
            and lower(customer_id) in ({literals(map(str.lower, source.guest_ids))})"""
        )
    if not from_shopify and "unit_price" not in stage.given:
        _refuse_repeated_totals(stage)
    stage.unify_labels("category")
    if len(sheets) > 1:
        mark_overlap(stage)
    money = ["amount", "cost", "refund"] if from_shopify else ["amount", "cost"]
    _convert_currencies(stage, source.currency_rates, money)
    stage.notes.append(
        f"Timestamps that state their zone count on their day in {source.time_zone}."
        if source.time_zone
        else "Timestamps count on the day that the export writes, with no change of time zone."
    )


def _plan(stage: Stage, sheet: Sheet) -> Plan:
    found = find_columns(stage, sheet, KINDS, NEVER_GUESSED)
    if "amount" in found:
        found.pop("unit_price", None)
    money = ("quantity", "unit_price") if "unit_price" in found else ("amount",)
    require(stage, sheet, found, "customer_id", "order_date", *money)
    stage.given.update(found)
    stage.given.setdefault("amount", " × ".join(found[column] for column in money))
    amount = " * ".join(money)
    select = f"""select customer_id, order_date, quantity, order_id, product_id, category,
            sheet, line,
            if(quantity < 0, -abs({amount}), {amount}) as amount,
            if(quantity < 0 or {amount} < 0, -abs(cost::double), cost) as cost,
            coalesce(currency, {currency_sql(money[-1] + "_cell")}) as currency,
            coalesce(not_data, {stage.missing_customer_sql}, case
                when lower(order_status::text) in ({literals(CANCELLED)}) then 'cancelled'
                when unreadable is not null then unreadable
                when order_date > '{stage.today}' then 'future_date' end) as reason
        from parsed"""
    return Plan(KINDS, found, select, required=("order_date", *money))


def _refuse_repeated_totals(stage: Stage) -> None:
    """An order's total, repeated on each of its lines, would multiply the sales."""
    header = stage.given["amount"]
    if not re.match("(?i)(?!.*line).*(total|order)", header) or "order_id" not in stage.given:
        return
    totals, varied = stage.rows(
        f"""select count(distinct low), bool_or(low < high) from (
            select min(amount) as low, max(amount) as high from {stage.table}
            where rowid < {_TELLING_LINES} and amount > 0 and order_id is not null
            group by sheet, order_id having count(*) > 1)"""
    )[0]
    if totals >= _TELLING_ORDERS and not varied:
        raise ClvError(
            f"{stage.labels[0]}, column {header} is the same on every line of an order, so it is "
            "the order's total and would count several times. In inputs.orders.columns, name the "
            "line's own amount, or quantity and unit_price."
        )


def _convert_currencies(stage: Stage, given_rates: dict[str, float], money: list[str]) -> None:
    rates = {currency_code(currency): rate for currency, rate in given_rates.items()}
    counts = dict(
        stage.rows(f"select currency, count(*) from {stage.table} where reason is null group by 1")
    )
    unmarked = counts.pop(None, 0)
    codes = {currency_code(written) for written in counts}
    if len(codes) <= 1 and not rates:
        return
    if unrated := sorted(codes - rates.keys()):
        named = [code for code in sorted(codes) if len(code) <= 3][:8]
        example = ", ".join(f"{code}: {rates.get(code, '...')}" for code in named)
        raise ClvError(
            f"The orders in {', '.join(stage.labels[:3])} are in {len(codes)} currencies, and "
            f"{len(unrated)} have no rate. Under inputs.orders, give what one unit of each is "
            f"worth in your own, which is 1: `currency_rates: {{{example}}}`."
        )
    for written in counts:
        rate = rates[currency_code(written)]
        changes = ", ".join(f"{column} = {column} * {rate}" for column in money)
        stage.con.execute(f"update {stage.table} set {changes} where currency = {literal(written)}")
    used = ", ".join(f"{code} {rates[code]:g}" for code in sorted(codes)) or "none applied"
    rest = f" {unmarked:,} rows name no currency and are not converted." if unmarked else ""
    stage.notes.append(f"Amounts are converted at fixed rates: {used}.{rest}")
