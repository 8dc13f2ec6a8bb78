select
    sold.customer_id,
    sold.order_date,
    {{ from_ticks('sold.gross_sales') }} as gross_sales,
    {{ from_ticks('sold.gross_sales - sold.net_sales') }} as returns,
    {{ from_ticks('sold.margin') }} as gross_margin
from {{ ref('customer_days') }} as sold
inner join {{ ref('buyers') }} as buyers on sold.customer_id = buyers.customer_id
inner join {{ source('raw', 'raw_run') }} as run on sold.order_date < run.as_of_date
where buyers.in_sample
