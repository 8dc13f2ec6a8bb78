-- Running a campaign again must not rest the very people it chose.
with dated as (
    select
        mailings.customer_id,
        mailings.mail_date
    from {{ ref('mail_events') }} as mailings
    cross join {{ source('raw', 'raw_run') }} as run
    where mailings.recorded_in = 'mailings' or mailings.campaign != run.campaign

    union all

    -- The vendor may have posted later than the ledger says.
    select
        echoes.customer_id,
        echoes.mail_date
    from {{ ref('mailing_echoes') }} as echoes
    inner join {{ source('raw', 'raw_run') }} as run on echoes.ledger_campaign != run.campaign
)

-- A mailing planned for months ahead must not hide a recent one.
select
    dated.customer_id,
    max(dated.mail_date) as last_mail_date
from dated
inner join {{ source('raw', 'raw_run') }} as run on dated.mail_date < run.rest_end
group by dated.customer_id
