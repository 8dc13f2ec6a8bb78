{% set net = 'events.net_sales' %}
{% set year_ago =
    'events.order_date >= dates.back_12m and events.order_date < dates.year_ago_end' %}
{% set two_years_ago =
    'events.order_date >= dates.back_24m and events.order_date < dates.two_years_ago_end' %}
{% set active_days = as_float(days_between('first_purchase_date', 'last_purchase_date')) %}

with totals as (
    select
        spine.customer_id,
        spine.as_of_date,
        spine.is_test,
        spine.needs_all_features,
        min(case when events.is_purchase then events.order_date end) as first_purchase_date,
        max(case when events.is_purchase then events.order_date end) as last_purchase_date,
        {{ count_where('events.is_purchase') }} as purchases,
        {{ from_ticks('sum(events.gross_sales)') }} as gross_sales,
        {{ from_ticks('sum(events.gross_sales) - sum(events.net_sales)') }} as returns,
        {{ from_ticks('sum(events.net_sales)') }} as net_sales,
        {{ from_ticks('sum(events.margin)') }} as gross_margin,
        {{ from_ticks('sum(events.units)') }} as units,
        {% for months in [3, 6, 12] %}
            {% set recent = 'events.order_date >= dates.back_' ~ months ~ 'm' %}
            {{ count_where('events.is_purchase and ' ~ recent) }} as purchases_{{ months }}m,
            {{ total_where(net, recent) }} as net_sales_{{ months }}m,
        {% endfor %}
        {{ count_where('events.is_purchase and ' ~ year_ago) }} as purchases_year_ago,
        {{ total_where(net, year_ago) }} as net_sales_year_ago,
        {{ total_where(net, two_years_ago) }} as net_sales_two_years_ago
    from {{ events_before_each_date(ref('customer_days'), 'order_date') }}
    group by spine.customer_id, spine.as_of_date, spine.is_test, spine.needs_all_features
)

select
    *,
    purchases - 1 as x,
    {{ active_days }} / 7 as t_x,
    -- Observation ends on the day before the as-of date.
    ({{ as_float(days_between('first_purchase_date', 'as_of_date')) }} - 1) / 7 as tenure_weeks,
    {{ days_between('last_purchase_date', 'as_of_date') }} as days_since_last_purchase,
    {{ active_days }} / nullif(purchases - 1, 0) as mean_interpurchase_days,
    gross_sales / purchases as mean_order_value,
    -- Goods bought before the log began can be returned within it.
    least(returns / gross_sales, 1) as return_share
from totals
