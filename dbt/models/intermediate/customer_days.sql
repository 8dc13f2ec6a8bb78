select
    customer_id,
    order_date,
    sum(case when amount > 0 then amount else 0 end) as gross_sales,
    sum(amount) as net_sales,
    sum(margin) as margin,
    sum(case when amount > 0 then units else 0 end) as units,
    max(amount) > 0 as is_purchase
from {{ ref('stg_orders') }}
group by customer_id, order_date
{{ stored_by_customer() }}
