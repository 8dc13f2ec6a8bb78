with totals as (
    select
        customer_id,
        order_date,
        sum(case when amount > 0 then amount else 0 end) as gross_sales,
        sum(amount) as net_sales,
        sum(case when amount > 0 then units else 0 end) as units,
        sum(amount - cost) as known_margin,
        sum(case when cost is null then amount else 0 end) as uncosted_sales
    from {{ ref('stg_orders') }}
    group by customer_id, order_date
)

select
    customer_id,
    order_date,
    {{ as_exact('gross_sales') }} as gross_sales,
    {{ as_exact('net_sales') }} as net_sales,
    {{ as_exact('units') }} as units,
    {{ as_exact('coalesce(known_margin, 0)') }} as known_margin,
    {{ as_exact('uncosted_sales') }} as uncosted_sales,
    gross_sales > 0 as is_purchase
from totals
