with snapshots as (
    select
        buyers.customer_id,
        dates.as_of_date,
        dates.month_end,
        dates.horizon_end,
        dates.horizon_end <= run.as_of_date as is_finished,
        dates.month_end <= run.as_of_date
        and dates.mailings_known_from < dates.month_end as knows_mailings
    from {{ ref('buyers') }} as buyers
    inner join {{ source('raw', 'raw_history_dates') }} as history
        on buyers.first_purchase_date < history.as_of_date
    inner join {{ ref('as_of_dates') }} as dates on history.as_of_date = dates.as_of_date
    cross join {{ source('raw', 'raw_run') }} as run
    where buyers.in_sample
),

sold as (
    select
        snapshots.customer_id,
        snapshots.as_of_date,
        {{ from_ticks('sum(later.net_sales)') }} as net_sales,
        {{ from_ticks('sum(later.gross_sales)') }} as gross_sales,
        {{ count_where('later.is_purchase') }} as purchases,
        {{ from_ticks('sum(later.margin)') }} as margin
    from snapshots
    inner join {{ ref('customer_days') }} as later
        on
            snapshots.customer_id = later.customer_id
            and snapshots.as_of_date <= later.order_date
            and snapshots.horizon_end > later.order_date
    group by snapshots.customer_id, snapshots.as_of_date
),

mailed as (
    select distinct
        snapshots.customer_id,
        snapshots.as_of_date
    from snapshots
    inner join {{ ref('mail_events') }} as later
        on
            snapshots.customer_id = later.customer_id
            and snapshots.as_of_date <= later.mail_date
            and snapshots.month_end > later.mail_date
)

select
    snapshots.customer_id,
    snapshots.as_of_date,
    {% for total in ['net_sales', 'gross_sales', 'purchases', 'margin'] %}
        case
            when snapshots.is_finished then coalesce(sold.{{ total }}, 0)
        end as outcome_{{ total }},
    {% endfor %}
    case when snapshots.knows_mailings then mailed.customer_id is not null end as was_mailed
from snapshots
left join sold
    on snapshots.customer_id = sold.customer_id and snapshots.as_of_date = sold.as_of_date
left join mailed
    on snapshots.customer_id = mailed.customer_id and snapshots.as_of_date = mailed.as_of_date
