{# Exports differ on the sign of a returned line's cost. A return always gives it back. #}
{% set cost = 'case when amount < 0 then -abs(cost) else cost end' %}
{% set stated_margin = 'amount * ' ~ as_float(var('margin')) %}

select
    customer_id,
    order_date,
    category,
    {{ to_ticks('amount') }} as amount,
    {{ to_ticks('coalesce(abs(quantity), 1)') }} as units,
    {{ to_ticks('coalesce(amount - ' ~ cost ~ ', ' ~ stated_margin ~ ')') }} as margin
from {{ source('raw', 'raw_orders') }}
