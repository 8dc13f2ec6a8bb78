{% set is_repeat = 'sold.order_date > buyers.first_purchase_date' %}

select
    sold.order_date,
    {{ count_where('sold.is_purchase') }} as purchases,
    {{ count_where('sold.is_purchase and ' ~ is_repeat) }} as repeat_purchases,
    {{ count_where('sold.order_date = buyers.first_purchase_date') }} as new_customers,
    {{ from_ticks('sum(sold.net_sales)') }} as net_sales,
    {{ total_where('sold.net_sales', is_repeat) }} as repeat_net_sales
from {{ ref('customer_days') }} as sold
inner join {{ ref('buyers') }} as buyers on sold.customer_id = buyers.customer_id
inner join {{ source('raw', 'raw_run') }} as run on sold.order_date < run.as_of_date
where buyers.is_scored
group by sold.order_date
