with order_dates as (
    select distinct order_date from {{ ref('customer_days') }}
),

-- Days between the same two as-of dates are seen by the same rows, so they can be added up now.
periods as (
    select
        order_dates.order_date,
        min(dates.as_of_date) as period_end
    from order_dates
    inner join {{ ref('as_of_dates') }} as dates on order_dates.order_date < dates.as_of_date
    group by order_dates.order_date
)

select
    orders.customer_id,
    orders.category,
    periods.period_end,
    max(orders.order_date) as last_order_date,
    sum(orders.amount) as sales
from {{ ref('stg_orders') }} as orders
inner join periods on orders.order_date = periods.order_date
where orders.amount > 0 and orders.category is not null
group by orders.customer_id, orders.category, periods.period_end
{{ stored_by_customer() }}
