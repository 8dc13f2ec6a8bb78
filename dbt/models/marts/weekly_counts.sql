with events as (
    select
        customer_id,
        order_date as event_date,
        is_purchase,
        net_sales,
        false as is_mailing
    from {{ ref('customer_days') }}

    union all

    select
        customer_id,
        mail_date as event_date,
        false as is_purchase,
        0 as net_sales,
        true as is_mailing
    from {{ ref('mail_events') }}
),

-- Weeks are counted back from the as-of date, so the last one is whole.
dated as (
    select
        events.*,
        run.as_of_date,
        cast(
            -7 * ceil({{ days_between('events.event_date', 'run.as_of_date') }} / 7.0) as int
        ) as week_offset_days
    from events
    inner join {{ ref('buyers') }} as buyers on events.customer_id = buyers.customer_id
    inner join {{ source('raw', 'raw_run') }} as run on events.event_date < run.as_of_date
    where buyers.{{ 'is_scored' if var('weeks_for_everyone') else 'in_sample' }}
)

select
    customer_id,
    {{ add_days('as_of_date', 'week_offset_days') }} as week_start,
    {{ count_where('is_purchase') }} as purchases,
    {{ from_ticks('sum(net_sales)') }} as net_sales,
    {{ count_where('is_mailing') }} as mailings
from dated
group by customer_id, as_of_date, week_offset_days
