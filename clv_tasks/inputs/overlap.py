"""Counts an order once when it is in several exports."""

from clv_tasks.errors import ClvError
from clv_tasks.inputs.staging import Stage


def mark_overlap(stage: Stage) -> None:
    """An order's lines all come from one file: of those that have it, the one that ends last.

    The date and the sign are part of the key, because a refund often has its sale's order id.
    Lines are never compared, so identical lines within a file all count.
    """
    # `newness` orders the files; of two that end on one day, the later name wins.
    spans = f"""spans as (
        select sheet, min(order_date) as first, max(order_date) as last,
            row_number() over (order by last, sheet) as newness
        from {stage.table} where order_date <= '{stage.today}' group by sheet),
    shared_days as (
        select day::date as order_date
        from (select unnest(generate_series(first, last, interval 1 day)) as day from spans)
        group by day having count(*) > 1)"""
    _refuse_without_ids(stage, spans)
    [(repeated,)] = stage.rows(
        f"""with {spans},
        winners as (
            select order_id, order_date, sign(amount) as sign, arg_max(sheet, newness) as sheet
            from {stage.table} semi join shared_days using (order_date) join spans using (sheet)
            group by all having min(sheet) < max(sheet))
        update {stage.table} as line set reason = 'in_newer_export' from winners
        where line.order_id = winners.order_id and line.order_date = winners.order_date
            and sign(line.amount) = winners.sign and line.sheet <> winners.sheet"""
    )
    [(days,)] = stage.rows(f"with {spans} select count(*) from shared_days")
    if days > 1 and not repeated:
        stage.notes.append(
            f"The order files overlap on {days:,} days but have no order in common, so every line "
            "counts. If they are exports of one shop, check that they write order ids alike."
        )


def _refuse_without_ids(stage: Stage, spans: str) -> None:
    for one, other, first, last in stage.rows(
        f"""with {spans},
        days as (
            select distinct sheet, order_date from {stage.table}
            where order_id is null and reason is null)
        select days.sheet, spans.sheet, min(order_date), max(order_date)
        from days join spans on days.sheet <> spans.sheet and order_date between first and last
        group by all order by all limit 1"""
    ):
        raise ClvError(
            f"{stage.labels[one]} and {stage.labels[other]} overlap from {first} to {last}, and "
            "without an order id there is no telling which lines are in both. Name the column "
            "under inputs.orders, as in `columns: {order_id: NAME}`, or export dates that do not "
            "overlap."
        )
