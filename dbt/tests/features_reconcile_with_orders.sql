-- A join that drops or repeats a customer or an order shows up in these totals.
with built as (
    select
        count(*) as customers,
        coalesce(sum(net_sales), 0) as net_sales,
        coalesce(sum(gross_sales), 0) as gross_sales
    from {{ ref('features') }}
),

scored as (
    select count(*) as customers from {{ ref('buyers') }}
    where is_scored
),

ordered as (
    select {{ from_ticks('coalesce(sum(orders.amount), 0)') }} as net_sales
    from {{ ref('stg_orders') }} as orders
    inner join {{ ref('buyers') }} as buyers on orders.customer_id = buyers.customer_id
    inner join {{ source('raw', 'raw_run') }} as run on orders.order_date < run.as_of_date
    where buyers.is_scored
)

select built.customers
from built
cross join scored
cross join ordered
where
    built.customers != scored.customers
    or abs(built.net_sales - ordered.net_sales) > 1e-9 * built.gross_sales
