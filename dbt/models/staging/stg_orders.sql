select
    customer_id,
    order_date,
    category,
    {{ as_exact('amount') }} as amount,
    {{ as_exact('coalesce(abs(quantity), 1)') }} as units,
    -- Exports differ on the sign of a returned line's cost. A return always gives it back.
    {{ as_exact('case when amount < 0 then -abs(cost) else cost end') }} as cost
from {{ source('raw', 'raw_orders') }}
