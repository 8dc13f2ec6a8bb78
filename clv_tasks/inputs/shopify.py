"""Shopify's orders and customers exports. In both, the e-mail is the customer's key."""

from collections.abc import Sequence

from clv_tasks.inputs.columns import match_columns, plain
from clv_tasks.inputs.fields import Kind
from clv_tasks.inputs.matching import require
from clv_tasks.inputs.sheets import Sheet
from clv_tasks.inputs.staging import Plan, Stage

_BILLING = {
    "name": "Billing Name",
    "company": "Billing Company",
    "address1": "Billing Address1",
    "address2": "Billing Address2",
    "city": "Billing City",
    "region": "Billing Province",
    "postal_code": "Billing Zip",
    "country": "Billing Country",
    "email": "Email",
}
_ORDER_COLUMNS: dict[str, tuple[str, Kind]] = {
    "order_id": ("Name", "code"),
    "order_date": ("Created at", "date"),
    "customer_id": ("Email", "customer"),
    "status": ("Financial Status", "text"),
    "cancelled_at": ("Cancelled at", "text"),
    "currency": ("Currency", "text"),
    "subtotal": ("Subtotal", "number"),
    "shipping": ("Shipping", "number"),
    "taxes": ("Taxes", "number"),
    "total": ("Total", "number"),
    "refunded": ("Refunded Amount", "number"),
    "quantity": ("Lineitem quantity", "number"),
    "unit_price": ("Lineitem price", "number"),
    "discount": ("Lineitem discount", "number"),
    "product_id": ("Lineitem sku", "code"),
    "category": ("Category", "text"),  # Shopify has none, but `columns` may name Vendor
    **{
        ours: (name, "code" if ours == "postal_code" else "text") for ours, name in _BILLING.items()
    },
}
STAGED_COLUMNS = {"refund": "double", **dict.fromkeys(_BILLING, "text")}

# An order's own values are on its first line alone. Subtotal is after discounts and before
# shipping; it holds tax only where prices do, and then Total is Subtotal plus Shipping.
_ORDER_LINES = """, lines as (
    select *, max(customer_id) over whole as buyer, max(currency) over whole as paid_in,
        bool_or(cancelled_at is not null or lower(status::text) = 'voided') over whole as cancelled,
        greatest(quantity * unit_price - coalesce(discount, 0), 0) as worth,
        coalesce(worth / nullif(sum(worth) over whole, 0), 1 / count(*) over whole) as share,
        coalesce(max(1 - taxes / nullif(total, 0)) over whole, 1) as untaxed,
        max(subtotal) over whole * if(
            bool_or(abs(total - subtotal - shipping) < 0.005) over whole, untaxed, 1) as sales,
        least(coalesce(max(refunded) over whole, 0) * untaxed, sales) as refunds
    from parsed window whole as (partition by order_id, order_date))
select buyer as customer_id, order_date, sales * share as amount, refunds * share as refund,
    quantity, order_id, product_id, category, paid_in as currency, sheet, line, {billing},
    coalesce(not_data, unreadable, case
        when cancelled then 'cancelled' when buyer is null then 'no_customer'
        when sales is null then 'unreadable_subtotal'
        when order_date > '{today}' then 'future_date' end) as reason
from lines"""


def is_orders(header: Sequence[str]) -> bool:
    return {"financialstatus", "lineitemquantity", "lineitemprice"} <= set(map(plain, header))


def is_customers(header: Sequence[str]) -> bool:
    names = set(map(plain, header))
    marketing = {"acceptsemailmarketing", "acceptsmarketing"}
    return {"email", "totalspent", "totalorders"} <= names and bool(marketing & names)


def add_orders(stage: Stage, sheet: Sheet) -> None:
    headers: dict[str, str | None] = {ours: name for ours, (name, _) in _ORDER_COLUMNS.items()}
    headers |= {ours: name for ours, name in stage.source.columns.items() if ours in headers}
    found = match_columns(sheet.header, (), headers)
    required = ("order_date", "quantity", "unit_price")
    require(stage, sheet, found, *required, "order_id", "customer_id", "subtotal")
    kinds = {ours: kind for ours, (_, kind) in _ORDER_COLUMNS.items()}
    select = _ORDER_LINES.format(billing=", ".join(_BILLING), today=stage.today)
    stage.add(sheet, Plan(kinds, found, select, required), needs_lines=True)
    shown = ("customer_id", "order_date", "quantity", "order_id", "product_id", "category")
    stage.given |= {ours: found[ours] for ours in shown if ours in found}
    stage.given["amount"] = found["subtotal"]


def add_refunds(stage: Stage, refund_days: int) -> None:
    """The export has no refund dates. Dated with its order, a refund would leak into backtests.

    All of them on the export's last day would instead put years of refunds into the latest window,
    and sink every forecast calibrated on it. So each counts late, after the usual return period.
    """
    stage.con.execute(
        f"""insert into {stage.table} by name
        select customer_id, order_id, product_id, category, -refund as amount,
            least(order_date + {refund_days},
                (select max(order_date) from {stage.table} where reason is null)) as order_date
        from {stage.table} where reason is null and refund > 0"""
    )
    refunds = stage.rows(f"select sum(refund) from {stage.table} where reason is null")[0][0]
    stage.notes.append(
        f"Shopify's export gives no refund dates. Refunds of {refunds or 0:,.2f} are dated "
        f"{refund_days} days after their orders, or on the export's last day if that is sooner. "
        "Backtests see a refund too early if it took longer than that "
        "(inputs.orders.refund_days). Sales are after discounts, without shipping or tax."
    )


def add_billing_addresses(customers: Stage, orders: Stage) -> None:
    """Each buyer's latest billing address, from an order that has one."""
    columns = ", ".join(_BILLING)
    customers.con.execute(
        f"""insert into {customers.table} by name
        select distinct on (customer_id) customer_id, {columns}
        from {orders.table} where reason is null and email is not null
        order by customer_id, address1 is null, order_date desc, length(order_id) desc,
            order_id desc, {columns}"""
    )
    customers.given |= {"customer_id": "Email", **_BILLING}
    customers.notes.append("Names and addresses come from each buyer's latest billing address.")
