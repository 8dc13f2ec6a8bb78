{{ config(materialized='view') }}

{% set active_days =
    as_float(days_between('bought.first_purchase_date', 'bought.last_purchase_date')) %}
{% set age_days = as_float(days_between('bought.first_purchase_date', 'bought.as_of_date')) %}
{% set has_categories = 'true' if var('has_categories') else 'false' %}

with cards as (
    select count(loyalty_start) > 0 as are_dated from {{ source('raw', 'raw_customers') }}
)

select
    bought.customer_id,
    bought.as_of_date,
    bought.first_purchase_date,
    bought.last_purchase_date,
    bought.purchases,
    bought.gross_sales,
    bought.returns,
    bought.net_sales,
    bought.gross_margin,
    bought.units,
    {% for months in [3, 6, 12] %}
        bought.purchases_{{ months }}m,
        bought.net_sales_{{ months }}m,
    {% endfor %}
    bought.purchases_year_ago,
    bought.net_sales_year_ago,
    bought.net_sales_two_years_ago,
    mailed.last_mail_date,
    bought.purchases - 1 as x,
    {{ active_days }} / 7 as t_x,
    -- Observation ends on the day before the as-of date.
    ({{ age_days }} - 1) / 7 as tenure_weeks,
    {{ days_between('bought.last_purchase_date', 'bought.as_of_date') }}
        as days_since_last_purchase,
    {{ active_days }} / nullif(bought.purchases - 1, 0) as mean_interpurchase_days,
    bought.gross_sales / bought.purchases as mean_order_value,
    -- Goods bought before the log began can be returned within it.
    least(bought.returns / bought.gross_sales, 1) as return_share,
    case when {{ has_categories }} then coalesce(crossed.categories, 0) end as categories,
    case when {{ has_categories }} then coalesce(crossed.categories_6m, 0) end as categories_6m,
    case when {{ has_categories }} then coalesce(crossed.categories = 1, false) end as is_focused,
    case when {{ has_categories }} then coalesce(crossed.in_main_group, false) end as in_main_group,
    case
        when dates.mailings_known_from < bought.as_of_date then coalesce(mailed.mailing_cost, 0)
    end as mailing_cost,
    case
        when dates.mailings_known_from < bought.as_of_date
            then coalesce(mailed.mailings_decayed, 0)
    end as mailings_decayed,
    case
        when cards.are_dated then coalesce(customers.loyalty_start < bought.as_of_date, false)
    end as has_loyalty_card
from {{ ref('purchase_features') }} as bought
cross join cards
inner join {{ ref('as_of_dates') }} as dates on bought.as_of_date = dates.as_of_date
left join {{ ref('category_features') }} as crossed
    on bought.customer_id = crossed.customer_id and bought.as_of_date = crossed.as_of_date
left join {{ ref('mailing_features') }} as mailed
    on bought.customer_id = mailed.customer_id and bought.as_of_date = mailed.as_of_date
left join {{ source('raw', 'raw_customers') }} as customers
    on bought.customer_id = customers.customer_id
