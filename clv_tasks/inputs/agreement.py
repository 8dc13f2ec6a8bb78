"""Checks that the files mean the same customers by the same ids.

007 and 7 may be two customers. But where one file has only 007 and another only 7, a spreadsheet
has dropped the zeros, and going on would split histories or mail someone who opted out.
"""

from collections.abc import Mapping

from clv_tasks.errors import ClvError
from clv_tasks.inputs.staging import Stage

LOOSE_ID = "trim(leading '0' from lower(replace(replace(customer_id, ',', ''), ' ', '')))"
_REMEDY = (
    "They differ only in leading zeros, letter case, commas or spaces. "
    "Export both with the ids as text, written the same way."
)


def check_ids(stages: Mapping[str, Stage]) -> None:
    orders = stages.get("orders")
    if orders and len(orders.labels) > 1:
        _check_order_files(orders)
    if orders and "customers" in stages and stages["customers"].labels:
        _check_against(stages["customers"], [orders], must_meet=True)
    known = [stages[name] for name in ("orders", "customers") if name in stages]
    if known and "mailings" in stages:
        _check_against(stages["mailings"], known, must_meet=orders is not None)
    if known and "suppressions" in stages:
        _check_against(stages["suppressions"], known, must_meet=False)
    if orders and "suppressions" in stages and "customers" not in stages:
        _note_unmatchable(stages["suppressions"])


def _note_unmatchable(suppressions: Stage) -> None:
    query = (
        f"select count(*) from {suppressions.table} where reason is null and customer_id is null"
    )
    if count := suppressions.rows(query)[0][0]:
        suppressions.notes.append(
            f"{count:,} suppressions have no customer id. Without a customers input they apply "
            "only where the orders' id is that e-mail, so apply them when you add addresses."
        )


def _check_order_files(orders: Stage) -> None:
    for one, other in orders.rows(
        f"""with ids as (
            select sheet, customer_id, {LOOSE_ID} as loose
            from (select distinct sheet, customer_id from {orders.table})),
        alike as (
            select arg_min(sheet, customer_id) as one, arg_max(sheet, customer_id) as other,
                count(*) > count(distinct sheet) as in_one_file
            from ids group by loose having min(customer_id) < max(customer_id))
        select one, other from alike qualify not bool_or(in_one_file) over ()
        order by all limit 1"""
    ):
        raise ClvError(
            f"Customer ids in {orders.labels[one]} and {orders.labels[other]} do not match. "
            + _REMEDY
        )


def _check_against(stage: Stage, others: list[Stage], must_meet: bool) -> None:
    known = " union all ".join(f"select customer_id from {other.table}" for other in others)
    listed, unknown, alike, sheet = stage.rows(
        f"""with known as (select distinct customer_id from ({known})),
        listed as (
            select customer_id, min(sheet) as sheet from {stage.table}
            where reason is null and customer_id is not null and sheet is not null group by 1),
        unknown as (from listed anti join known using (customer_id)),
        unlisted as (select {LOOSE_ID} from known anti join listed using (customer_id))
        select (select count(*) from listed), (select count(*) from unknown), count(*), min(sheet)
        from unknown where {LOOSE_ID} in (from unlisted)"""
    )[0]
    if alike:
        raise ClvError(
            f"{alike:,} customer ids in {stage.labels[sheet]} nearly match those in "
            f"{others[0].labels[0]}. {_REMEDY}"
        )
    if must_meet and unknown == listed > 0:
        raise ClvError(
            f"No customer id in {stage.labels[0]} is in the orders. Under inputs.{stage.name}, "
            "name the column that has the orders' ids, as in `columns: {customer_id: NAME}`."
        )
    if unknown and stage.name != "customers":
        stage.notes.append(
            f"{unknown:,} of the {listed:,} customer ids in the {stage.name} are in no other input."
        )
