select
    customer_id,
    as_of_date,
    x,
    t_x,
    tenure_weeks,
    purchases,
    days_since_last_purchase,
    gross_sales,
    returns,
    net_sales,
    mean_order_value
from {{ ref('purchase_features') }}
where is_test
