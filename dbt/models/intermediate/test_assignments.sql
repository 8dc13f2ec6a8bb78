with tests as (
    select
        mailings.recorded_in,
        mailings.campaign
    from {{ ref('mail_events') }} as mailings
    cross join {{ source('raw', 'raw_run') }} as run
    group by mailings.recorded_in, mailings.campaign, run.as_of_date
    having
        {{ count_where('mailings.holdout') }} > 0
        and {{ count_where('not mailings.holdout') }} > 0
        and {{ add_days('max(mailings.mail_date)', var('response_days')) }} <= run.as_of_date
)

select
    mailings.recorded_in,
    mailings.campaign,
    mailings.customer_id,
    min(mailings.mail_date) as mail_date,
    {{ count_where('not mailings.holdout') }} = 0 as holdout,
    {{ total_where('mailings.cost', 'not mailings.holdout') }} as cost
from {{ ref('mail_events') }} as mailings
inner join tests
    on mailings.recorded_in = tests.recorded_in and mailings.campaign = tests.campaign
group by mailings.recorded_in, mailings.campaign, mailings.customer_id
