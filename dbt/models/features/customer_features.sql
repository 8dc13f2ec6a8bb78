{{ config(materialized='view') }}

{% set has_categories = 'true' if var('has_categories') else 'false' %}

with cards as (
    select count(loyalty_start) > 0 as are_dated from {{ source('raw', 'raw_customers') }}
)

select
    bought.*,  -- noqa: AM04
    mailed.last_mail_date,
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
where bought.needs_all_features
